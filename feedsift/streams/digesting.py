"""Writes a worker's digests. Commits do not wait for them, so a failure here delays no verdict."""

import asyncio
import logging

from feedsift.errors import FeedsiftError
from feedsift.pipeline.digests import Digests
from feedsift.pipeline.outputs import Outputs
from feedsift.settings import Settings
from feedsift.text.keys import name_keys
from feedsift.times import now_ms
from feedsift.transport.publisher import Publisher
from feedsift.transport.topics import KEY_ROOM, batch_limit, ensure_topics

log = logging.getLogger(__name__)

WRITE_S, RETRY_S = 0.5, 10


class Digesting:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._digests: Digests | None = None
        self._trouble: str | None = None
        if settings.learning.waves_per_day:
            name_keys([""])  # loads its compiled code
            self._begin()

    def add(self, outputs: Outputs) -> None:
        if self._digests:
            for verdicts in outputs.verdicts:
                self._digests.add(verdicts, outputs.chunks)

    async def run(self) -> None:
        while self._settings.learning.waves_per_day:
            try:
                if self._digests:
                    await self._write(self._digests)
            except FeedsiftError as error:
                self._give_up(error)
            await asyncio.sleep(RETRY_S)
            await asyncio.to_thread(self._begin)

    def _begin(self) -> None:
        try:
            ensure_topics(self._settings, ("digests",))
            limit = batch_limit(self._settings, ("digests",)) - KEY_ROOM
            self._digests = Digests(self._settings.prefix, limit)
        except FeedsiftError as error:
            self._give_up(error)

    async def _write(self, digests: Digests) -> None:
        """Uses a producer of its own, so that a failed write cannot affect the verdicts'
        producer."""
        async with Publisher(self._settings, batch_bytes=digests.record_limit + KEY_ROOM) as kafka:
            while True:
                await asyncio.sleep(WRITE_S)
                records = list(digests.take(now_ms()))
                await kafka.publish("digests", [None] * len(records), records)

    def _give_up(self, error: FeedsiftError) -> None:
        if str(error) != self._trouble:
            log.warning("waves are off for this worker: %s", error)
        self._digests, self._trouble = None, str(error)
