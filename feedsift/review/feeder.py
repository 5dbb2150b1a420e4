"""The loop that copies Kafka's records into the review store. Labels and erasures have priority."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

from feedsift.errors import FeedsiftError, Unavailable
from feedsift.labels.erased import read_erased
from feedsift.registry.watch_feed import WatchWriter
from feedsift.review import upkeep
from feedsift.review.corrections import Corrections, Learnt
from feedsift.review.erasure import Erasures
from feedsift.review.intake import ROLES, STEP, Ends, Intake
from feedsift.review.projection import Projection, TakenOver
from feedsift.review.services import STORE_DETAIL, Services
from feedsift.review.settling import Settling
from feedsift.review.standing import Rulebook
from feedsift.review.store import set_counters
from feedsift.review.upgrade import drop_pool_in_redis
from feedsift.settings import Settings
from feedsift.times import now_ms
from feedsift.transport.leader import LeaderLock

log = logging.getLogger(__name__)

POLL_S = 0.15
RETRY_S = 1.0
GATHER_S = 0.25
UPKEEP_S = 2.0


@dataclass
class Host:
    """What the feeder needs of the process that runs it."""

    lock: LeaderLock
    stop: threading.Event
    learnt: Callable[[], Learnt]
    details: dict[str, Any]  # of its presence
    tick: Callable[[], None] = lambda: None
    on_change: Callable[[], None] = lambda: None  # of the labels or the control topic


def run_feeder(settings: Settings, host: Host) -> None:
    """Run until `stop` is set. It needs the leader lock to start, and keeps going while Redis is
    down."""
    with closing(Services(settings)) as services, closing(WatchWriter(settings)) as watch:
        trouble, leads = None, False
        while not host.stop.is_set():
            host.tick()
            leads = host.lock.held or (leads and not host.lock.taken)
            try:
                if leads:
                    feeder = Feeder(services, watch, host)
                    trouble = host.details["feeder_trouble"] = None
                    feeder.run()
                host.details.pop(STORE_DETAIL, None)
            except TakenOver:
                log.warning("the review store was emptied, or another feeder took it over")
                leads = False
            except FeedsiftError as error:
                if str(error) != trouble:
                    log.warning("the feeder waits: %s", error)
                trouble = host.details["feeder_trouble"] = str(error)
            host.stop.wait(RETRY_S if trouble else POLL_S)


class Feeder:
    def __init__(self, services: Services, watch: WatchWriter, host: Host) -> None:
        self._services, self._host, self._limits = services, host, services.settings.learning
        with suppress(Unavailable):
            if drop_pool_in_redis(watch, services.settings):
                watch.purge()
        self._projection = Projection(services)
        host.details[STORE_DETAIL] = services.describe_store()
        self._settling, self._intake = Settling(self._projection, watch), Intake(self._projection)
        self._corrections, self._erasures = Corrections(self._projection), Erasures(services)
        self._first_ends = services.broker.ends_of(ROLES)
        self._seen: dict[str, Any] = {}
        self._steps: Iterator[bool] = iter(())
        self._upkeep_at = self._fetch_at = 0.0
        self._has_written = self._has_labels = self._may_be_due = True
        self._counters: dict[str, int] = {}

    def run(self) -> None:
        host = self._host
        while not (host.stop.is_set() or host.lock.taken):
            host.tick()
            if not self.step():
                host.stop.wait(POLL_S)

    def step(self) -> bool:
        """False if there is nothing more to do just now."""
        ends = self._services.broker.ends_of(("labels", "control", *ROLES))
        self._follow_control(ends)
        is_busy = self._follow_labels(ends)
        if time.monotonic() >= self._upkeep_at:
            is_busy |= self._keep_up(ends)
        # A new store must first read the earlier corrections, or it would publish them again.
        if self._counters.get("built") or self._is_built():
            is_busy |= self._correct()
        is_busy |= not self._has_labels and self._take_in(ends)
        self._settling.send()
        return is_busy

    def _follow_control(self, ends: Ends) -> None:
        if self._seen.get("control") != ends["control"]:
            settings, control = self._services.settings, self._services.control
            self._projection.rulebook = Rulebook(settings, self._services.policy())
            self._projection.erased = read_erased(settings.prefix, control)
            self._erasures.follow()
            self._seen["control"] = ends["control"]
            self._host.on_change()

    def _follow_labels(self, ends: Ends) -> bool:
        state = ends["labels"], self._services.label_topic.id()
        if self._seen.get("labels") != state:
            self._services.label_index.catch_up()
            self._seen["labels"], self._has_labels = state, True
            self._host.on_change()
        if self._has_labels:
            self._has_labels = self._settling.step()
            self._has_written = self._may_be_due = True
        return self._has_labels

    def _correct(self) -> bool:
        learnt = self._host.learnt()
        if not (self._may_be_due or self._seen.get("learnt") != learnt.position):
            return False
        self._seen["learnt"], self._may_be_due = learnt.position, self._corrections.step(learnt)
        self._has_written |= self._may_be_due
        return self._may_be_due

    def _take_in(self, ends: Ends) -> bool:
        """Store one batch of verdicts. False if too few are waiting: small batches are left to
        grow, since each transaction has a fixed cost."""
        if upkeep.is_full(self._counters, self._limits):
            return False
        if not next(self._steps, False):
            if time.monotonic() < self._fetch_at and self._intake.lag(ends) < STEP:
                return False
            self._steps, self._fetch_at = self._intake.steps(ends), time.monotonic() + GATHER_S
            if not next(self._steps, False):
                return False
        self._has_written = self._may_be_due = True
        return True

    def _is_built(self) -> bool:
        is_built = self._intake.has_reached(self._first_ends)
        is_built |= upkeep.is_full(self._counters, self._limits)
        if is_built:
            with self._projection.writing() as db:
                set_counters(db, built=1)
            self._counters["built"] = 1
        return is_built

    def _keep_up(self, ends: Ends) -> bool:
        jobs = [upkeep.expire, upkeep.make_space]
        jobs += [upkeep.trim_pool, upkeep.trim_reservoir] * self._has_written
        more = False
        for job in jobs:
            with self._projection.writing() as db:
                more |= job(db, self._limits)
        if (closed := self._projection.close_old_waves()).waves:
            with self._projection.writing() as db:
                self._projection.write(db, closed)
            self._may_be_due = True
        lag = self._intake.lag(ends)
        behind = {
            "lag": lag,
            "lag_ms": now_ms() - self._intake.newest_at if lag and self._intake.newest_at else 0,
        }
        with self._projection.writing() as db:
            self._counters = self._projection.check(db)
            if not behind.items() <= self._counters.items():
                set_counters(db, **behind)
        self._settling.keep_watch()
        self._erasures.keep_up()
        self._has_written = more
        self._upkeep_at = time.monotonic() + (0 if more else UPKEEP_S)
        return more
