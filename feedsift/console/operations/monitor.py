"""Polls the deployment from a thread, so that pages and scrapes never wait for a server."""

import logging
import threading
import time
from collections import deque
from contextlib import closing, suppress
from typing import NamedTuple, Self

from feedsift.errors import FeedsiftError, Unavailable
from feedsift.health.counts import Counts
from feedsift.operations.history import Drift, History
from feedsift.operations.overview import Observer, Overview, throughput
from feedsift.registry.publishing import Registry
from feedsift.registry.versions import State
from feedsift.settings import Settings

log = logging.getLogger(__name__)

POLL_S = 2.0
SLOW_POLL_S = 10.0  # for the models and the drift
POINTS = 450  # of each chart: a quarter of an hour
FIRST_POLL_S = 15  # the longest that a request waits for it
STALE_S = 60


class Point(NamedTuple):
    at: float
    lag: int | None
    posts_per_second: float | None


class Snapshot(NamedTuple):
    overview: Overview
    counts: Counts
    points: list[Point]
    drift: list[Drift]
    models: State | None


class Monitor:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._history = History(time.time())
        self._points: deque[Point] = deque(maxlen=POINTS)
        self._drift: list[Drift] = []
        self._models: State | None = None
        self._slow_poll_at = 0.0
        self._snapshot: Snapshot | None = None
        self._polled, self._stop = threading.Event(), threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._watch, name="monitor", daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self._stop.set()

    def snapshot(self) -> Snapshot:
        """The latest figures. Raises rather than give stale ones, which could hide an outage."""
        self._polled.wait(FIRST_POLL_S)
        if self._snapshot is None or time.time() - self._snapshot.overview.at > STALE_S:
            raise Unavailable("the console has no recent view of the deployment; see its log")
        return self._snapshot

    def _watch(self) -> None:
        with closing(Observer(self._settings)) as observer, Registry(self._settings) as registry:
            while not self._stop.is_set():
                try:
                    self._poll(observer, registry)
                except Exception:
                    log.exception("cannot poll the deployment, and will try again")
                self._stop.wait(POLL_S)

    def _poll(self, observer: Observer, registry: Registry) -> None:
        overview = observer.observe()
        workers, known = overview.named("worker"), overview.parts is not None
        if known:
            self._history.see(workers, overview.at)
        self._points.append(
            Point(overview.at, overview.lag, throughput(workers) if known else None)
        )
        self._publish(overview)
        if time.monotonic() >= self._slow_poll_at:
            self._slow_poll_at = time.monotonic() + SLOW_POLL_S
            self._drift = self._history.drift(overview.at)
            with suppress(FeedsiftError):
                self._models = None if "kafka" in overview.outages else registry.state()
            self._publish(overview)

    def _publish(self, overview: Overview) -> None:
        facts = (self._history.total, list(self._points), self._drift, self._models)
        self._snapshot = Snapshot(overview, *facts)
        self._polled.set()
