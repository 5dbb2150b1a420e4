"""Prometheus metrics: the families that every part shares, and their text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from prometheus_client import Metric, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

from feedsift.health.counts import KINDS, LATENCY_EDGES_S, SCORE_BINS, Counts

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"
Samples = float | Mapping[Any, float]  # one value, or one for each tuple of label values


class _Collected(NamedTuple):
    families: Iterable[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.families


def exposition(families: Iterable[Metric]) -> bytes:
    """The text format, with this process's CPU time, memory and open files added."""
    collected: Any = _Collected([*families, *ProcessCollector(registry=None).collect()])
    return generate_latest(collected)


def gauge(name: str, description: str, samples: Samples, labels: Sequence[str] = ()) -> Metric:
    return _filled(GaugeMetricFamily(f"feedsift_{name}", description, labels=labels), samples)


def counter(name: str, description: str, samples: Samples, labels: Sequence[str] = ()) -> Metric:
    return _filled(CounterMetricFamily(f"feedsift_{name}", description, labels=labels), samples)


def _filled(family: GaugeMetricFamily | CounterMetricFamily, samples: Samples) -> Metric:
    for values, value in (samples if isinstance(samples, Mapping) else {(): samples}).items():
        family.add_metric(values, value)
    return family


def count_families(counts: Counts, prefix: str = "") -> Iterator[Metric]:
    """A single worker's metrics get a prefix, so that summing does not count posts twice."""
    rows = counts.sources.items()
    posts = {
        (source, action): count
        for source, row in rows
        for action, count in zip(KINDS[:-1], row, strict=False)
    }
    yield counter(f"{prefix}posts", "Posts given a verdict.", posts, ["source", "action"])
    shadow = {(source,): row[-1] for source, row in rows}
    yield counter(f"{prefix}shadow_flags", "Flags held back by shadow mode.", shadow, ["source"])
    yield counter(f"{prefix}dead_letters", "Input records that were no post.", counts.dead)
    latency = HistogramMetricFamily(
        f"feedsift_{prefix}latency_seconds", "From a post's timestamp until Kafka has its verdict."
    )
    latency.add_metric([], _buckets(LATENCY_EDGES_S, counts.latency), counts.latency_sum_s)
    yield latency
    scores = HistogramMetricFamily(f"feedsift_{prefix}score", "Scores.", labels=["detector"])
    edges = [edge / SCORE_BINS for edge in range(1, SCORE_BINS)]
    for detector, bins in counts.scores.items():
        midpoints = sum(count * (at + 0.5) / SCORE_BINS for at, count in enumerate(bins))
        scores.add_metric([detector], _buckets(edges, bins), midpoints)
    yield scores


def _buckets(edges: Sequence[float], counts: Sequence[int]) -> list[tuple[str, float]]:
    return list(
        zip([*(str(float(edge)) for edge in edges), "+Inf"], accumulate(counts), strict=True)
    )
