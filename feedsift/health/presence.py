"""Which parts are running, as they report to Redis each second."""

import os
import socket
import threading
import time
from contextlib import ExitStack, suppress
from secrets import token_hex
from typing import Any, Self

import msgspec
from redis import Redis, RedisError

from feedsift.errors import Unavailable
from feedsift.health.parts import Part
from feedsift.settings import Settings
from feedsift.transport.redis import connect_redis

__all__ = ["Part", "Presence", "roster"]

BEAT_S = 1.0
SILENCE_S = 5  # a part that has not reported for this long is gone


class Presence:
    """Reports a part from a thread of its own, so that Redis being down never holds it up."""

    def __init__(self, settings: Settings, part: str) -> None:
        self.part = part
        self.ready = False
        self.model: str | None = None
        self.details: dict[str, Any] = {}
        self._settings = settings
        self._name = token_hex(8)
        self._started_at = time.time()
        self._due: dict[str, float] = {}  # when each loop should next have turned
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
        """Each of a part's own loops calls this as it turns: this thread outlives a stuck one.

        One whose turns may be long is not taken to stand still for `allowed_s`.
        """
        self._due[loop] = time.monotonic() + allowed_s

    def describe(self) -> Part:
        now = time.monotonic()
        stalled_s = now - min([now, *self._due.values()])
        state = (self.ready, self.model, dict(self.details), self._started_at, round(stalled_s, 1))
        return Part(self.part, socket.gethostname(), os.getpid(), *state)

    def _report(self) -> None:
        redis = None
        while not self._stop.is_set():
            try:
                redis = redis or connect_redis(self._settings)
                self._beat(redis)
            except (RedisError, Unavailable):
                redis = None  # a private server may come back on another port
            self._stop.wait(BEAT_S if self.ready else BEAT_S / 5)
        if redis:
            with suppress(RedisError):
                redis.delete(self._settings.key("part", self._name))

    def _beat(self, redis: Redis) -> None:
        report = self.describe()
        with redis.pipeline() as pipe:
            pipe.set(self._settings.key("part", self._name), msgspec.json.encode(report), SILENCE_S)
            pipe.sadd(self._settings.key("parts"), self._name)
            pipe.execute()


def roster(settings: Settings) -> list[Part]:
    """Every part that reported in the last few seconds."""
    try:
        with connect_redis(settings) as redis:
            names = [name.decode() for name in redis.smembers(settings.key("parts"))]
            reports = redis.mget([settings.key("part", name) for name in names]) if names else []
            if gone := [name for name, report in zip(names, reports, strict=True) if not report]:
                redis.srem(settings.key("parts"), *gone)
    except RedisError as error:
        raise Unavailable(f"Redis: {error}") from error
    parts = [msgspec.json.decode(report, type=Part) for report in reports if report]
    return sorted(parts, key=lambda part: (part.part, part.host, part.pid))
