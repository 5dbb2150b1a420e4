"""Notices a stream that stays open, and answers pings, but sends nothing."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import NoReturn

from feedsift.connectors.health import Health
from feedsift.connectors.outbox import Outbox
from feedsift.errors import Unavailable


class Silence:
    """Lives across reconnects: the fault is cleared by a new event, not by a new connection."""

    def __init__(self, limit_s: float, outbox: Outbox, health: Health) -> None:
        self._limit_s = limit_s
        self._outbox = outbox
        self._health = health
        self._since = 0.0
        self._is_reported = False

    def end(self) -> None:
        """The stream has brought something new."""
        self._since = time.monotonic()
        if self._is_reported:
            self._is_reported = False
            self._health.fault("silence", None)

    async def watch(self, has_no_news: Callable[[], Awaitable[bool]] | None = None) -> NoReturn:
        """Raises Unavailable after a silence, unless the service confirms that it `has_no_news`."""
        self._since = time.monotonic()
        while True:
            since = self._since
            await asyncio.sleep(since + self._limit_s - time.monotonic())
            if self._since != since:
                continue
            if self._outbox.full:  # backpressure: we stopped reading
                self._since = time.monotonic()
            elif has_no_news and await has_no_news():
                self.end()
            elif self._since == since:
                self._is_reported = True
                self._health.fault("silence", "the stream answers, but sends nothing new")
                raise Unavailable(f"silent for {self._limit_s:g} s")
