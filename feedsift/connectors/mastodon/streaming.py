"""Follows a Mastodon stream. It has no cursor, so the timeline fills in what it missed."""

import asyncio
from collections import OrderedDict
from contextlib import suppress
from http import HTTPStatus

import aiohttp
import msgspec

from feedsift.connectors.changes import Change, Threads
from feedsift.connectors.cursor import Cursor, open_cursor
from feedsift.connectors.health import Health
from feedsift.connectors.mastodon.statuses import (
    SOURCE,
    change_of,
    change_of_status,
    read_event,
    read_status,
)
from feedsift.connectors.mastodon.timeline import Closed, Server
from feedsift.connectors.outbox import Outbox
from feedsift.connectors.retrying import until_one_ends
from feedsift.connectors.web_client import Socket, events, open_socket, server_of, web_session
from feedsift.errors import FeedsiftError
from feedsift.settings import Settings
from feedsift.settings.connectors import Mastodon

SUBSCRIBING_S = 0.5  # the server subscribes after the handshake, and does not say when
REMEMBERED = 20_000
# An id is a time in milliseconds and 16 more bits. Statuses reach the stream through a job queue,
# so a lower id can follow a higher one: look back this far.
OVERLAP = 30_000 << 16


class _Complaint(msgspec.Struct):
    error: str


async def run(settings: Settings, options: Mastodon, outbox: Outbox, health: Health) -> None:
    where = server_of(options.url or "")
    async with web_session() as session:
        server = Server(session, options, health)
        with open_cursor(settings, SOURCE, f"{where}/{server.timeline}") as cursor:
            if cursor.from_another_feed:
                cursor.position = None
            feed = _Stream(session, server, cursor, outbox, health)
            await cursor.follow(where, outbox, health, feed.connect)


class _Stream:
    def __init__(
        self,
        session: aiohttp.ClientSession,
        server: Server,
        cursor: Cursor,
        outbox: Outbox,
        health: Health,
    ) -> None:
        self._session = session
        self._server = server
        self._cursor = cursor
        self._outbox = outbox
        self._health = health
        self._threads = Threads()
        self._sent: OrderedDict[object, None] = OrderedDict()
        self._first_live = self._newest_live = ""  # ids on this connection
        self._has_gap = True

    async def connect(self) -> None:
        url, server = await self._server.streaming_url(), self._server
        self._first_live = self._newest_live = ""
        self._has_gap = True
        try:
            async with open_socket(
                self._session, url, params=server.subscription, headers=server.authorization
            ) as socket:
                self._health.connected(f"following {server_of(url)}")
                await until_one_ends(self._listen(socket), self._catch_up())
        except aiohttp.WSServerHandshakeError as error:
            if error.status != HTTPStatus.UNAUTHORIZED:
                raise
            raise FeedsiftError(
                f"{server_of(url)} refuses the token; it must be a user's, with the scope `read`"
            ) from None

    async def _listen(self, socket: Socket) -> None:
        async for raw in events(socket):
            try:
                event = read_event(raw)
                if event.event == "update":
                    status_id = self._take_status(str(event.payload))
                    self._first_live = self._first_live or status_id
                    self._newest_live = max(self._newest_live, status_id, key=_order)
                else:
                    self._apply(change_of(event))
            except ValueError as error:
                _raise_complaint(raw)
                self._outbox.refuse(raw, f"not a Mastodon event: {error}")
            if not self._has_gap:
                self._advance(self._newest_live)
            await self._outbox.wait_for_space()

    async def _catch_up(self) -> None:
        """Until the gap is filled, the cursor stays in it, whatever the stream brings."""
        try:
            if self._cursor.position is None:
                newest = await self._newest_on_timeline()
                self._cursor.begin(min(newest, self._first_live or newest, key=_order))
            else:
                await asyncio.sleep(SUBSCRIBING_S)
                await self._fill_gap(
                    _before(self._cursor.position), await self._newest_on_timeline()
                )
        except Closed as error:
            self._health.warn("closed", f"{error}, so what the stream misses cannot be fetched")
        self._has_gap = False
        self._advance(self._newest_live)
        await asyncio.Future()  # the stream goes on

    async def _newest_on_timeline(self) -> str:
        return _last_id(await self._server.page(None)) or "0"

    async def _fill_gap(self, after: str, until: str) -> None:
        # A page can be short before the end, and a busy timeline is never empty.
        while _order(after) < _order(until):
            page = await self._server.page(after)
            for raw in page:
                try:
                    self._take_status(raw)
                except ValueError as error:
                    self._outbox.refuse(bytes(raw), f"not a Mastodon status: {error}")
            if _order(last := _last_id(page)) <= _order(after):
                return
            after = last
            self._advance(after)
            await self._outbox.wait_for_space()

    def _take_status(self, raw: str | msgspec.Raw) -> str:
        status = read_status(raw)
        self._apply(change_of_status(status))
        return str(status.id)

    def _apply(self, change: Change) -> None:
        if post := change.post:
            # The timeline and the stream overlap, and a boost repeats a status.
            version = (post["id"], post.get("revision"))
            if version in self._sent:
                return
            self._sent[version] = None
            if len(self._sent) > REMEMBERED:
                self._sent.popitem(last=False)
        self._threads.follow(change)
        self._outbox.apply(change)

    def _advance(self, status_id: str) -> None:
        self._cursor.position = max(self._cursor.position or "", status_id, key=_order) or None


class _Numbered(msgspec.Struct):
    id: str | int


def _last_id(page: list[msgspec.Raw]) -> str:
    """The highest id, also of statuses that are otherwise unreadable."""
    ids = [""]
    for raw in page:
        with suppress(ValueError, RecursionError):
            ids.append(str(msgspec.json.decode(raw, type=_Numbered).id))
    return max(ids, key=_order)


def _order(status_id: str) -> tuple[int, str]:
    """Ids are not numbers on every kind of server, but they all sort this way."""
    return len(status_id), status_id


def _before(status_id: str) -> str:
    is_timestamp = status_id.isdecimal() and int(status_id) > 1 << 48
    return str(int(status_id) - OVERLAP) if is_timestamp else status_id


def _raise_complaint(raw: bytes) -> None:
    """A server that refuses the subscription says so, and leaves the connection open."""
    with suppress(ValueError, RecursionError):
        complaint = msgspec.json.decode(raw, type=_Complaint)
        raise FeedsiftError(f"the Mastodon server refuses the stream: {complaint.error[:200]}")
