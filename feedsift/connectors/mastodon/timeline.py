"""Fetches what a stream missed, from the timeline that holds the same items."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

import msgspec

from feedsift.connectors.cursor import Cursor
from feedsift.connectors.health import Health
from feedsift.connectors.mastodon.server import Closed, Server
from feedsift.connectors.outbox import Outbox
from feedsift.connectors.retrying import TRANSIENT

SUBSCRIBING_S = 0.5  # the server subscribes us some time after the handshake, unannounced
# A status's id is a time in milliseconds and 16 more bits. Statuses reach the stream through a job
# queue, so a lower id can follow a higher one: look back this far.
OVERLAP = 30_000 << 16


class Timeline:
    """Backfills the gap before each connection. Until that is done, live items move no cursor."""

    def __init__(
        self, server: Server, path: str, cursor: Cursor, outbox: Outbox, health: Health
    ) -> None:
        self.is_closed = False
        self._server = server
        self._path = path
        self._cursor = cursor
        self._outbox = outbox
        self._health = health
        if cursor.from_another_feed:
            cursor.position = None
        self.open_gap()

    def open_gap(self) -> None:
        """A new connection begins."""
        self._first_live = self._newest_live = ""
        self._has_gap = True

    def note_live(self, item_id: str) -> None:
        """The stream has put this item in the outbox."""
        self._first_live = self._first_live or item_id
        self._newest_live = max(self._newest_live, item_id, key=_order)
        if not self._has_gap:
            self._advance(item_id)

    async def catch_up(self, take: Callable[[bytes], object]) -> None:
        """`take` puts an item in the outbox, or raises ValueError."""
        self.is_closed = False
        try:
            if self._cursor.position is None:
                newest = await self._newest()
                self._cursor.begin(min(newest, self._first_live or newest, key=_order))
            else:
                await asyncio.sleep(SUBSCRIBING_S)
                await self._fill_gap(_before(self._cursor.position), await self._newest(), take)
        except Closed as error:
            self.is_closed = True
            self._health.warn(self._path, f"{error}, so what the stream misses cannot be fetched")
        self._has_gap = False
        self._advance(self._newest_live)

    async def has_no_news(self) -> bool:
        """Whether the server confirms that it has nothing after the cursor."""
        try:
            newest = _last_id(await self._server.fetch(self._path, None))
        except (Closed, *TRANSIENT):
            return False
        return _order(newest) <= _order(self._cursor.position or "")

    async def _newest(self) -> str:
        return _last_id(await self._server.page(self._path, None)) or "0"

    async def _fill_gap(self, after: str, until: str, take: Callable[[bytes], object]) -> None:
        # A page can be short before the end, and a busy timeline is never empty.
        while _order(after) < _order(until):
            page = await self._server.page(self._path, after)
            for raw in map(bytes, page):
                try:
                    take(raw)
                except ValueError as error:
                    self._outbox.refuse(raw, f"not an item of a Mastodon timeline: {error}")
            if _order(last := _last_id(page)) <= _order(after):
                return
            after = last
            self._advance(after)
            await self._outbox.wait_for_space()

    def _advance(self, item_id: str) -> None:
        self._cursor.position = max(self._cursor.position or "", item_id, key=_order) or None


class _Numbered(msgspec.Struct):
    id: str | int


def _last_id(page: list[msgspec.Raw]) -> str:
    """The highest id, also of items that are otherwise unreadable."""
    ids = [""]
    for raw in page:
        with suppress(ValueError, RecursionError):
            ids.append(str(msgspec.json.decode(raw, type=_Numbered).id))
    return max(ids, key=_order)


def _order(item_id: str) -> tuple[int, str]:
    """Ids are not numbers on every kind of server, but they all sort this way."""
    return len(item_id), item_id


def _before(item_id: str) -> str:
    is_timestamp = item_id.isdecimal() and int(item_id) > 1 << 48
    return str(int(item_id) - OVERLAP) if is_timestamp else item_id
