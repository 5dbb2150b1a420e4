"""Which parts are running, as they report to Redis each second."""

import os
import socket
import threading
import time
from contextlib import ExitStack, closing, suppress
from secrets import token_hex
from typing import Any, Self

import msgspec

from feedsift.errors import Unavailable
from feedsift.health.parts import Part
from feedsift.settings import Settings
from feedsift.transport.redis import RedisConnection

__all__ = ["Part", "Presence", "roster"]

BEAT_S = 1.0
SILENCE_S = 5  # a heartbeat expires after this long


class Presence:
    """Sends a part's heartbeat from a thread, so that a Redis outage never blocks the part."""

    def __init__(self, settings: Settings, part: str) -> None:
        self.part = part
        self.ready = False
        self.model: str | None = None
        self.details: dict[str, Any] = {}
        self._settings = settings
        self._name = token_hex(8)
        self._started_at = time.time()
        self._due: dict[str, float] = {}  # when each loop's next tick is due
        self._probes = ExitStack()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._report, name="presence", daemon=True)

    def __enter__(self) -> Self:
        if self._settings.metrics_port is not None:
            from feedsift.health.probes import serve_probes

            self._probes.enter_context(serve_probes(self._settings, self.describe))
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._stop.set()
        self._probes.close()
        self._thread.join(timeout=1)

    def tick(self, loop: str = "main", allowed_s: float = 0) -> None:
        """Each of a part's loops calls this once an iteration, so that a stalled one is noticed.

        The next `allowed_s` seconds do not count as a stall.
        """
        self._due[loop] = time.monotonic() + allowed_s

    def describe(self) -> Part:
        now = time.monotonic()
        stalled_s = now - min([now, *self._due.values()])
        state = (self.ready, self.model, dict(self.details), self._started_at, round(stalled_s, 1))
        return Part(self.part, socket.gethostname(), os.getpid(), *state)

    def _report(self) -> None:
        with closing(RedisConnection(self._settings)) as connection:
            while not self._stop.is_set():
                with suppress(Unavailable):
                    self._beat(connection)
                self._stop.wait(BEAT_S if self.ready else BEAT_S / 5)
            with suppress(Unavailable), connection.connected() as redis:
                redis.delete(self._settings.key("part", self._name))

    def _beat(self, connection: RedisConnection) -> None:
        report = self.describe()
        with connection.connected() as redis, redis.pipeline() as pipe:
            pipe.set(self._settings.key("part", self._name), msgspec.json.encode(report), SILENCE_S)
            pipe.sadd(self._settings.key("parts"), self._name)
            pipe.execute()


def roster(settings: Settings) -> list[Part]:
    """Every part that reported in the last few seconds."""
    with closing(RedisConnection(settings)) as connection, connection.connected() as redis:
        members: Any = redis.smembers(settings.key("parts"))
        names = [name.decode() for name in members]
        reports = redis.mget([settings.key("part", name) for name in names]) if names else []
        if gone := [name for name, report in zip(names, reports, strict=True) if not report]:
            redis.srem(settings.key("parts"), *gone)
    parts = [msgspec.json.decode(report, type=Part) for report in reports if report]
    return sorted(parts, key=lambda part: (part.part, part.host, part.pid))
