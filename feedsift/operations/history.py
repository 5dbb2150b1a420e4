"""What the workers have served while this process has watched, and how their scores drift."""

from collections import deque
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from feedsift.health.counts import MAX_SOURCES, OTHER_SOURCES, Counts, Served
from feedsift.health.parts import Part

SLOT_S = 300
RECENT_S = 900
KEPT_S = 86_400
FORGET_S = 3600  # until then, a worker that reappears is not counted from zero again
LEAST_SCORES = 200  # on each side, for a comparison


class Drift(Struct):
    """`index` is the population stability index: under 0.1 is steady, over 0.25 is a shift."""

    detector: str
    recent: list[int]
    earlier: list[int]
    index: float | None


class History:
    """`total` starts at zero and never falls, whichever workers come and go."""

    def __init__(self, now: float) -> None:
        self.total = Counts()
        self._began: float | None = None
        self._known: dict[tuple[str, int, float], tuple[float, Counts]] = {}
        self._slots: deque[tuple[float, Counts]] = deque([(now - RECENT_S - SLOT_S, Counts())])

    def see(self, workers: Sequence[Part], now: float) -> None:
        self._began = self._began or now
        if now - self._slots[-1][0] >= SLOT_S:
            self._slots.append((now, Counts()))
        while self._slots[0][0] < now - KEPT_S:
            self._slots.popleft()
        for part in workers:
            name, served = (part.host, part.pid, part.started_at), Served.within(part.details)
            if name not in self._known and part.started_at < self._began:
                # Served before this process started: they count for drift, but not in `total`.
                self._note(0, served.total.minus(served.minute))
                self._note(-1, served.minute)
            else:
                added = served.total.minus(self._known.get(name, (0, Counts()))[1])
                self._note(-1, added)
                self.total = self.total.plus(self._bounded(added))
            self._known[name] = now, served.total
        self._known = {name: one for name, one in self._known.items() if one[0] > now - FORGET_S}

    def drift(self, now: float) -> list[Drift]:
        recent = Counts.total(counts for at, counts in self._slots if at > now - RECENT_S)
        earlier = Counts.total(counts for at, counts in self._slots if at <= now - RECENT_S)
        pairs = {name: (bins, earlier.scores.get(name, [])) for name, bins in recent.scores.items()}
        return [Drift(name, *pair, stability_index(*pair)) for name, pair in pairs.items()]

    def _note(self, slot: int, counts: Counts) -> None:
        at, before = self._slots[slot]
        self._slots[slot] = at, before.plus(Counts(scores=counts.scores))

    def _bounded(self, counts: Counts) -> Counts:
        """Limits the sources in `total`. Each worker limits its own, but their names differ."""
        named = set(self.total.sources)
        for name in list(counts.sources):
            if name in named or name == OTHER_SOURCES or len(named) < MAX_SOURCES:
                named.add(name)
            else:
                counts = counts.plus(Counts(sources={OTHER_SOURCES: counts.sources[name]}))
                del counts.sources[name]
        return counts


def stability_index(recent: Sequence[int], earlier: Sequence[int]) -> float | None:
    if min(sum(recent), sum(earlier)) < LEAST_SCORES:
        return None
    # One floor for both sides, or a bin that is empty in each would count as a difference.
    floor = 0.5 / min(sum(recent), sum(earlier))
    now, before = (np.maximum(np.divide(bins, sum(bins)), floor) for bins in (recent, earlier))
    return float(((now - before) * np.log(now / before)).sum())
