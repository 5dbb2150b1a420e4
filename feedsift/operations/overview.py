"""How a deployment is doing now: what `feedsift status`, the page and the metrics all show."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from msgspec import Struct, field

from feedsift.errors import FeedsiftError
from feedsift.health.counts import DETAIL, LATEST, Counts, Served
from feedsift.health.expiry import Expiry
from feedsift.health.lag import Lag, PartitionLag
from feedsift.health.parts import Part
from feedsift.health.presence import BEAT_S, roster
from feedsift.operations.replayed import Replayed
from feedsift.registry.publishing import read_pointer
from feedsift.registry.versions import EARLIER_STARTERS
from feedsift.review.entities import WAVES_DETAIL
from feedsift.review.pool import Pool, Stats
from feedsift.settings import Settings
from feedsift.transport.scanner import Scanner, Stretch

KAFKA_TIMEOUT_S = 5
HEAD_BYTES = 128 * 1024
TRAILING_S = 2  # a worker that keeps up still commits this late
TREND_S = 20  # the time to catch up is extrapolated from this much history


class Overview(Struct):
    """A figure is None, never zero, when its server does not answer."""

    at: float
    outages: dict[str, str] = field(default_factory=dict)  # by server
    partitions: list[PartitionLag] | None = None
    dead_letters: int | None = None  # all that the topic holds
    dead_letters_left: int | None = None  # those of them that were not replayed
    dead_letters_written: int | None = None
    catch_up_seconds: float | None = None  # None while lag is not shrinking
    parts: list[Part] | None = None
    pool: Stats | None = None
    model: str | None = None
    held: bool | None = None  # whether a rollback holds that model
    newer_starter: bool = False  # the base is an earlier release's starter

    @property
    def lag(self) -> int | None:
        return None if self.partitions is None else sum(each.posts for each in self.partitions)

    @property
    def lag_seconds(self) -> float | None:
        if self.partitions is None:
            return None
        return max((each.seconds for each in self.partitions), default=0)

    @property
    def waves(self) -> str | None:
        """The state of wave detection, as the trainer reports it: "on", or why it is not."""
        states = (part.details.get(WAVES_DETAIL) for part in self.named("trainer"))
        return next(filter(None, states), None)

    def named(self, name: str) -> list[Part]:
        return [part for part in self.parts or () if part.part == name]

    def serving(self, name: str) -> int:
        return sum(part.serving for part in self.named(name))


class Observer:
    """Asks Redis and the broker, and reads no more of a topic than its first waiting posts."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._scanner = Scanner(settings, KAFKA_TIMEOUT_S, HEAD_BYTES)
        self._lag = Lag(settings, self._scanner)
        self._expiry = Expiry(settings, self._scanner)
        self._pool = Pool(settings)
        self._replayed = Replayed(self._pool.services.broker)
        self._dead: list[Stretch] = []
        self._trend: deque[tuple[float, int]] = deque()
        self._redis_was_down = False

    def close(self) -> None:
        self._scanner.close()
        self._replayed.close()
        self._pool.close()

    def observe(self) -> Overview:
        overview = Overview(time.time())
        asks: dict[str, Callable[[Overview], None]] = {
            "kafka": self._ask_kafka,
            "redis": self._ask_redis,
            "database": self._ask_store,
        }
        for server, ask in asks.items():
            try:
                ask(overview)
            except FeedsiftError as error:
                overview.outages[server] = str(error)
        self._redis_was_down = "redis" in overview.outages
        if not overview.outages.keys() & {"kafka", "redis"}:
            with suppress(FeedsiftError):  # the next call reports the outage
                overview.dead_letters_left = sum(map(self._replayed.left, self._dead))
        return overview

    def _ask_kafka(self, overview: Overview) -> None:
        overview.partitions = self._lag.measure()
        self._expiry.mark(overview.partitions)
        overview.catch_up_seconds = self._catch_up(overview.lag or 0, overview.lag_seconds or 0)
        self._dead = dead = self._scanner.stored([self._settings.topic("dead")])
        overview.dead_letters = sum(each.end - each.start for each in dead)
        overview.dead_letters_written = sum(each.end for each in dead)

    def _ask_redis(self, overview: Overview) -> None:
        parts = roster(self._settings)
        if self._redis_was_down:  # a part would seem gone until its next heartbeat
            time.sleep(1.5 * BEAT_S)
            parts = roster(self._settings)
        pointer = read_pointer(self._settings)
        overview.parts, overview.held, live = parts, pointer.held, pointer.model
        served = (part.model for part in overview.named("worker") + overview.parts if part.model)
        overview.model = live.version if live else next(served, None)
        overview.newer_starter = live is not None and live.base in EARLIER_STARTERS

    def _ask_store(self, overview: Overview) -> None:
        """From another machine than the trainer's, an SQLite store cannot be seen."""
        is_elsewhere = self._pool.services.other_store(overview.parts or ())
        if self._pool.services.store.exists() and not is_elsewhere:
            overview.pool = self._pool.stats()

    def _catch_up(self, lag: int, lag_seconds: float) -> float | None:
        now = time.monotonic()
        while len(self._trend) > 1 and self._trend[1][0] <= now - TREND_S:
            self._trend.popleft()
        self._trend.append((now, lag))
        if lag == 0 or lag_seconds < TRAILING_S:
            return 0
        then, before = self._trend[0]
        return round(lag * (now - then) / (before - lag), 1) if before > lag else None


def last_minute(overview: Overview) -> Counts:
    return Counts.total(Served.within(part.details).minute for part in overview.named("worker"))


def recent_inputs(overview: Overview) -> dict[str, list[int]]:
    """Each input's served and dead records: the last minute's, or if those are few, the latest."""
    minute = last_minute(overview).inputs
    latest = Counts.total(Served.within(part.details).latest for part in overview.named("worker"))
    return latest.inputs | {topic: row for topic, row in minute.items() if sum(row) >= LATEST}


def throughput(parts: list[Part]) -> float:
    rates = (Served.within(each.details).posts_per_second for each in parts if each.serving)
    return round(sum(rates), 1)


def plain_details(part: Part) -> dict[str, object]:
    return {name: value for name, value in part.details.items() if name != DETAIL}
