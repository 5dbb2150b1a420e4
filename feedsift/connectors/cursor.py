"""The position from which a feed resumes after a restart."""

import asyncio
import sqlite3
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from feedsift.connectors.health import Health
from feedsift.connectors.outbox import SHUTDOWN_S, Outbox
from feedsift.connectors.retrying import keep_connected, until_one_ends
from feedsift.connectors.state import flush, open_state
from feedsift.settings import Settings

SAVE_S = 1.0
_SCHEMA = "CREATE TABLE cursor (only INTEGER PRIMARY KEY, feed TEXT, position)"


class Cursor:
    """The feed moves `position` as it fills the outbox. It is saved once Kafka has caught up."""

    def __init__(self, state: sqlite3.Connection, feed: str) -> None:
        self._state = state
        self._feed = feed
        stored = state.execute("SELECT feed, position FROM cursor").fetchone()
        saved_feed, position = stored or (feed, None)
        self.position: Any = position  # of the feed's own kind, or None before the first event
        self._saved = self.position
        self.from_another_feed: bool = saved_feed != feed

    def begin(self, position: int | str) -> None:
        """Save a first position at once. It must lie before everything that is in the outbox."""
        self.position = position
        self.save(position)

    def save(self, position: int | str | None) -> None:
        if position is not None and position != self._saved:
            with self._state:
                self._state.execute("REPLACE INTO cursor VALUES (1, ?, ?)", (self._feed, position))
            flush(self._state)
            self._saved = position


@contextmanager
def open_cursor(settings: Settings, name: str, feed: str) -> Iterator[Cursor]:
    with open_state(settings, name, _SCHEMA) as state:
        yield Cursor(state, feed)


async def follow(
    cursors: Sequence[Cursor],
    where: str,
    outbox: Outbox,
    health: Health,
    connection: Callable[[], Awaitable[None]],
) -> None:
    """Keep the feed connected and its positions saved, until cancelled."""
    saving = (_keep_saved(cursor, outbox) for cursor in cursors)
    try:
        await until_one_ends(keep_connected(where, health, connection), *saving)
    finally:
        if await outbox.delivered_within(SHUTDOWN_S):
            for cursor in cursors:
                cursor.save(cursor.position)


async def _keep_saved(cursor: Cursor, outbox: Outbox) -> None:
    while True:
        await asyncio.sleep(SAVE_S)
        reached = cursor.position
        await outbox.delivered()
        cursor.save(reached)
