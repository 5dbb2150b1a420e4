"""The order in which the pool's campaigns go to moderators, and who holds which."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from feedsift.learning.bursts import Burst
from feedsift.learning.scripts import run_script
from feedsift.learning.services import Services
from feedsift.learning.shelves import ranked
from feedsift.schema import Why
from feedsift.times import now_ms

SKIP_MS = 3_600_000


class Lease(NamedTuple):
    why: Why
    moderator: str


class Leases:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._prefix = services.settings.key("pool", "")
        self._limits = services.settings.learning
        self._ms = max(1, round(self._limits.lease_seconds * 1000))

    def take(self, moderator: str, count: int) -> dict[str, Why]:
        given = {"moderator": moderator, "count": count, "ms": self._ms}
        return _reasons(self._run("lease", given | {"sample_every": self._limits.sample_every}))

    def peek(self, limit: int, offset: int) -> dict[str, Why]:
        return _reasons(self._run("peek", {"limit": limit, "offset": offset}))

    def renew(self, campaigns: Sequence[str], moderator: str) -> list[str]:
        given = {"campaigns": campaigns, "moderator": moderator, "ms": self._ms}
        return list(map(bytes.decode, self._run("renew", given)))

    def reclaim(self, campaign: str, moderator: str, why: Why) -> bool:
        given = {"campaign": campaign, "moderator": moderator, "why": why, "ms": self._ms}
        return bool(self._run("reclaim", given))

    def release(self, campaign: str, moderator: str, skip: bool) -> bool:
        given: dict[str, Any] = {"campaign": campaign, "moderator": moderator}
        return bool(self._run("release", given | ({"skip_ms": SKIP_MS} if skip else {})))

    def held(self, campaigns: Sequence[str]) -> dict[str, Lease]:
        with self._services.redis() as redis:
            values: Any = redis.mget([f"{self._prefix}lease:{name}" for name in campaigns])
        found = zip(campaigns, values, strict=True)
        return {
            name: Lease(*raw.decode().split(" ", 1)) for name, raw in found if raw and b" " in raw
        }

    def hold(self, campaigns: Collection[str]) -> None:
        """Keep answered campaigns from everyone until the feeder has settled them."""
        self._run("hold", {"campaigns": list(campaigns), "ms": max(self._ms, 60_000)})

    def unhold(self, campaigns: Collection[str]) -> None:
        self._run("unhold", list(campaigns))

    def rerank(self, usefulness: Mapping[str, float]) -> None:
        self._run("rerank", {name: repr(float(ranked(use))) for name, use in usefulness.items()})

    def promote(self, bursts: Collection[Burst]) -> None:
        """Put these first, and end the bursts whose time is over."""
        described = [{name: str(value) for name, value in one._asdict().items()} for one in bursts]
        self._run("burst", {"bursts": described, "priority": repr(ranked(1)), "now": str(now_ms())})

    def _run(self, operation: str, given: object) -> Any:
        return run_script(self._services, "leases", self._prefix, operation, given)


def _reasons(pairs: Any) -> dict[str, Why]:
    return {campaign.decode(): why.decode() for campaign, why in pairs}
