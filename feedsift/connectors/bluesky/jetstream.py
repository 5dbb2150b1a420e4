"""Follows a Jetstream from the stored cursor."""

import time
from http import HTTPStatus
from urllib.parse import urlsplit

import aiohttp

from feedsift.connectors.bluesky.events import COLLECTION, SOURCE, change_of, read_event
from feedsift.connectors.changes import Recent, Threads
from feedsift.connectors.cursor import Cursor, follow, open_cursor
from feedsift.connectors.health import Health
from feedsift.connectors.outbox import Outbox
from feedsift.connectors.retrying import until_one_ends
from feedsift.connectors.silence import Silence
from feedsift.connectors.web_client import (
    MAX_EVENT_BYTES,
    Socket,
    events,
    open_socket,
    server_of,
    web_session,
)
from feedsift.settings import Settings
from feedsift.settings.connectors import Bluesky

SECOND = 1_000_000
OVERLAP = 10 * SECOND  # events can come out of order, and each server has its own clock
GAP = 600 * SECOND  # a first event this far past the cursor means that the server dropped some
MIN_RETENTION = 24 * 3600 * SECOND


async def run(settings: Settings, options: Bluesky, outbox: Outbox, health: Health) -> None:
    server = server_of(options.url)
    with open_cursor(settings, SOURCE, server) as cursor:
        async with web_session() as session:
            feed = _Jetstream(session, options, cursor, outbox, health)
            await follow([cursor], server, outbox, health, feed.connect)


class _Jetstream:
    def __init__(
        self,
        session: aiohttp.ClientSession,
        options: Bluesky,
        cursor: Cursor,
        outbox: Outbox,
        health: Health,
    ) -> None:
        address = urlsplit(options.url)
        self._url = address._replace(path=address.path.rstrip("/") or "/subscribe").geturl()
        self._session = session
        self._cursor = cursor
        self._outbox = outbox
        self._health = health
        self._threads = Threads()
        self._seen = Recent()
        self._silence = Silence(options.silence_s, outbox, health)
        self._resuming = True

    async def connect(self) -> None:
        position = self._cursor.position
        try:
            await self._read(position)
        except aiohttp.WSServerHandshakeError as error:
            # Most servers answer too old a cursor with their oldest event; some refuse it.
            too_old = position is not None and time.time() * SECOND - position > MIN_RETENTION
            if not (too_old and error.status == HTTPStatus.BAD_REQUEST):
                raise
            await self._read(None)

    async def _read(self, position: int | None) -> None:
        # An event past our size limit would end the connection on every replay.
        query = {"wantedCollections": COLLECTION, "maxMessageSizeBytes": MAX_EVENT_BYTES}
        if position is not None:
            query["cursor"] = max(position - OVERLAP, 0)
        async with open_socket(self._session, self._url, params=query) as socket:
            self._health.connected(f"following {server_of(self._url)}")
            self._resuming, connected_at = True, time.time_ns() // 1000
            try:
                await until_one_ends(self._listen(socket), self._silence.watch())
            finally:
                if self._cursor.position is None:  # no event came; replay from here next time
                    self._cursor.begin(connected_at)

    async def _listen(self, socket: Socket) -> None:
        async for raw in events(socket):
            # By its bytes and not its id, since a record can be deleted and written anew.
            if self._seen.add(hash(raw)):
                self._silence.end()
                self._take(raw)
            else:
                self._resuming = False
            if self._outbox.full:
                await self._outbox.wait_for_space()

    def _take(self, raw: bytes) -> None:
        try:
            event = read_event(raw)
            if self._resuming:
                self._resume_at(event.time_us)
            self._cursor.position = event.time_us
            change = change_of(event)
        except ValueError as error:
            self._outbox.refuse(raw, f"not a Jetstream post: {error}")
        else:
            self._threads.follow(change)
            self._outbox.apply(change)

    def _resume_at(self, first: int) -> None:
        self._resuming = False
        if self._cursor.position is None:
            self._cursor.begin(first)
        elif (gap := first - self._cursor.position) > GAP:
            span = f"the {gap // (60 * SECOND):,} minutes after the cursor"
            self._health.warn("gap", f"the server has no events of {span}; they are not scored")
