"""What workers have served, as they report it in their presence."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, zip_longest
from typing import Any, Self

import msgspec
from msgspec import Struct, field

KINDS = ("pass", "review", "flag", "shadow")  # a shadow flag is counted as a pass as well
LATENCY_EDGES_S = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 3600)
SCORE_BINS = 20
MAX_SOURCES = 50  # bounds the metrics' cardinality, since senders choose the source
OTHER_SOURCES = "(other)"
NO_SOURCE = "(none)"
DETAIL = "served"
LATEST = 20  # an input with fewer records in the last minute is judged by its latest so many


class Counts(Struct):
    sources: dict[str, list[int]] = field(default_factory=dict)  # a count for each of KINDS
    scores: dict[str, list[int]] = field(default_factory=dict)  # a histogram for each detector
    latency: list[int] = field(default_factory=lambda: [0] * (len(LATENCY_EDGES_S) + 1))
    latency_sum_s: float = 0
    dead: int = 0
    unfamiliar: float = 0  # posts in text that the model hardly knows, estimated from a sample
    inputs: dict[str, list[int]] = field(default_factory=dict)  # by topic: served, dead

    @classmethod
    def total(cls, several: Iterable[Self]) -> Self:
        total = cls()
        for counts in several:
            total = total.plus(counts)
        return total

    def plus(self, other: Self, sign: int = 1) -> Self:
        """A new object that shares nothing with either."""
        return type(self)(
            _add_tables(self.sources, other.sources, sign),
            _add_tables(self.scores, other.scores, sign),
            _add(self.latency, other.latency, sign),
            self.latency_sum_s + sign * other.latency_sum_s,
            self.dead + sign * other.dead,
            self.unfamiliar + sign * other.unfamiliar,
            _add_tables(self.inputs, other.inputs, sign),
        )

    def minus(self, other: Self) -> Self:
        return self.plus(other, -1)

    def of(self, kind: str) -> int:
        return sum(row[KINDS.index(kind)] for row in self.sources.values())

    @property
    def posts(self) -> int:
        return self.of("pass") + self.of("review") + self.of("flag")

    def latency_s(self, quantile: float) -> float | None:
        """Interpolated within its bucket. Beyond the last edge, that edge."""
        wanted = quantile * sum(self.latency)
        edges = (0, *LATENCY_EDGES_S, LATENCY_EDGES_S[-1])
        for bucket, through in enumerate(accumulate(self.latency)):
            if wanted and through >= wanted:
                above = (through - wanted) / self.latency[bucket]
                return edges[bucket + 1] - above * (edges[bucket + 1] - edges[bucket])
        return None


class Served(Struct):
    """One worker's counts since it started, and over the last minute."""

    total: Counts = field(default_factory=Counts)
    minute: Counts = field(default_factory=Counts)
    posts_per_second: float = 0
    latest: Counts = field(default_factory=Counts)  # `inputs` alone, for about LATEST records

    @classmethod
    def within(cls, details: Mapping[str, Any]) -> Self:
        return msgspec.convert(details.get(DETAIL, {}), cls)


def _add(first: Sequence[int], second: Sequence[int], sign: int) -> list[int]:
    return [one + sign * other for one, other in zip_longest(first, second, fillvalue=0)]


def _add_tables(
    first: Mapping[str, list[int]], second: Mapping[str, list[int]], sign: int
) -> dict[str, list[int]]:
    names = {**first, **second}
    return {name: _add(first.get(name, ()), second.get(name, ()), sign) for name in names}
