"""Seeks in Kafka the posts of answered campaigns that did not all fit in Redis."""

from collections.abc import Collection, Iterator
from typing import Any

from feedsift.learning.arrivals import read_arrivals
from feedsift.learning.intake import Intake
from feedsift.learning.services import Services
from feedsift.learning.settlement import Settler
from feedsift.settings.stream import TopicRole
from feedsift.times import now_ms

SKEW_MS = 60_000  # between a verdict's time and its record's
STEP = 2000


class Sweeps:
    """Goes a step at a time, so that the feeder keeps up meanwhile. Redis lists what is due."""

    def __init__(self, services: Services, intake: Intake, settler: Settler) -> None:
        self._services = services
        self._intake = intake
        self._settler = settler
        self._spilled = services.settings.key("spilled")
        self._due = services.settings.key("sweeps")
        self._again: set[str] = set()
        self._steps: Iterator[bool] = iter(())

    def order(self, campaigns: Collection[str]) -> None:
        """Sweep for those of these campaigns that have spilled."""
        names = list(campaigns)
        with self._services.redis() as redis:
            times: Any = redis.zmscore(self._spilled, names) if names else []
            due: Any = {name: int(at) for name, at in zip(names, times, strict=True) if at}
            if due:
                redis.hset(self._due, mapping=due)
        self._again.update(due)

    def step(self) -> bool:
        """False if there is nothing to do."""
        if next(self._steps, False):
            return True
        with self._services.redis() as redis:
            due: Any = redis.hgetall(self._due)
        if due:
            self._again.clear()
            self._steps = self._sweep({name.decode() for name in due}, min(map(int, due.values())))
        return bool(due)

    def trim(self) -> None:
        limits = self._services.settings.learning
        with self._services.redis() as redis:
            redis.zremrangebyrank(self._spilled, 0, -1 - 2 * limits.pool_size)
            redis.zremrangebyscore(self._spilled, "-inf", now_ms() - 10 * limits.keep_ms)

    def _sweep(self, campaigns: set[str], since: int) -> Iterator[bool]:
        roles: tuple[TopicRole, ...] = ("review", "flagged")
        # Taken first, so that the verdicts which this sweep writes are not swept in turn.
        ends = {role: self._services.broker.ends(role) for role in roles}
        for role in roles:
            end = ends[role]
            positions = self._services.broker.starts(role, since - SKEW_MS)
            while positions := {at: one for at, one in positions.items() if one < end.get(at, 0)}:
                records, positions = self._services.broker.read(role, positions, STEP)
                self._settle(records, campaigns)
                yield True
        if done := campaigns - self._again:
            with self._services.redis() as redis:
                redis.hdel(self._due, *done)

    def _settle(self, records: list[Any], campaigns: set[str]) -> None:
        verdicts = [fields for fields, _ in read_arrivals(records, {}).verdicts]
        wanted = [one for one in verdicts if one.get("why") != "edit"]
        entries = self._intake.entries([one for one in wanted if one["by"] != "moderator"])
        self._settler.settle([entry for entry in entries if entry.campaign in campaigns])
