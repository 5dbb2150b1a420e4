"""Counts what a worker serves, a batch at a time."""

from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Sequence

import numpy as np

from feedsift.health.counts import (
    KINDS,
    LATENCY_EDGES_S,
    LATEST,
    MAX_SOURCES,
    NO_SOURCE,
    OTHER_SOURCES,
    SCORE_BINS,
    Counts,
    Served,
)
from feedsift.models.fast import FastModel
from feedsift.pipeline.outputs import Outputs
from feedsift.pipeline.policy import PASS
from feedsift.pipeline.verdicts import Verdicts

SHADOW = KINDS.index("shadow")
SCORES_SEEN = 128  # about this many scores of a batch are sampled for the histograms
TEXTS_SEEN = 16  # sampled for each report, to estimate the share of unfamiliar text
NAME_LENGTH = 64
MINUTE_S = 60
RATE_S = 5  # throughput is averaged over this long


class Tally:
    def __init__(self, now: float) -> None:
        self._counts = Counts()
        self._histograms: dict[tuple[str, ...], np.ndarray] = {}
        self._lately: dict[str, tuple[float, float]] = {}
        self._history = deque([(now, Counts())])
        self._latest: tuple[FastModel, Sequence[str]] | None = None

    def count(self, outputs: Outputs) -> None:
        served, dead = (len(outputs.records[role].values) for role in ("verdicts", "dead"))
        self._count_input(outputs.chunks[0].topic, served, dead)
        for verdicts in outputs.verdicts:
            if len(verdicts.batch):
                self._count_sources(verdicts)
                self._count_scores(verdicts)
                texts = verdicts.batch.texts
                self._latest = verdicts.bundle.fast, texts[:: 1 + len(texts) // TEXTS_SEEN]

    def delivered(self, records: int, seconds: float) -> None:
        """Kafka has the outputs of these records, this long after the oldest was written."""
        self._counts.latency[bisect_left(LATENCY_EDGES_S, seconds)] += records
        self._counts.latency_sum_s += records * max(seconds, 0)

    def report(self, now: float) -> Served:
        if self._latest:
            (model, texts), self._latest = self._latest, None
            new = self._counts.posts - self._history[-1][1].posts
            self._counts.unfamiliar += new * float(model.unfamiliar(texts).mean())
        histograms = self._histograms.items()
        scores = (dict(zip(names, table.tolist(), strict=True)) for names, table in histograms)
        total = Counts.total([self._counts, *(Counts(scores=each) for each in scores)])
        while len(self._history) > 1 and self._history[1][0] <= now - MINUTE_S:
            self._history.popleft()
        older = (entry for entry in reversed(self._history) if entry[0] <= now - RATE_S)
        then, before = next(older, self._history[0])
        rate = (total.posts - before.posts) / max(now - then, 1)
        self._history.append((now, total))
        lately = {topic: list(map(round, row)) for topic, row in self._lately.items()}
        return Served(total, total.minus(self._history[0][1]), rate, Counts(inputs=lately))

    def _count_input(self, topic: str, served: int, dead: int) -> None:
        row = self._counts.inputs.setdefault(topic, [0, 0])
        row[0] += served
        row[1] += dead
        self._counts.dead += dead
        # Approximate a sliding window of the last LATEST records.
        before = self._lately.get(topic, (0, 0))
        new = min(1, LATEST / max(served + dead, 1))
        old = min(1, (LATEST - new * (served + dead)) / max(sum(before), 1))
        self._lately[topic] = old * before[0] + new * served, old * before[1] + new * dead

    def _count_sources(self, verdicts: Verdicts) -> None:
        sources, actions = verdicts.batch.column("source"), verdicts.actions
        if sources[0] == sources[-1] and sources.count(sources[0]) == len(sources):
            row = self._row(sources[0])
            for action, count in enumerate(np.bincount(actions).tolist()):
                row[action] += count
        else:
            for source, count in Counter(sources).items():
                self._row(source)[PASS] += count
            stopped = np.flatnonzero(actions)
            pairs = zip(
                map(sources.__getitem__, stopped.tolist()), actions[stopped].tolist(), strict=True
            )
            for (source, action), count in Counter(pairs).items():
                self._row(source)[PASS] -= count
                self._row(source)[action] += count
        for shadowed in verdicts.decisions.shadowed:
            self._row(sources[shadowed])[SHADOW] += 1

    def _row(self, source: str | None) -> list[int]:
        name, rows = (source or NO_SOURCE)[:NAME_LENGTH], self._counts.sources
        if name not in rows and len(rows) >= MAX_SOURCES:
            name = OTHER_SOURCES
        return rows.setdefault(name, [0] * len(KINDS))

    def _count_scores(self, verdicts: Verdicts) -> None:
        names, step = verdicts.detectors, max(1, len(verdicts.batch) // SCORES_SEEN)
        if names not in self._histograms:
            self._histograms[names] = np.zeros((len(names), SCORE_BINS), np.int64)
        table = self._histograms[names]
        bins = (verdicts.scores[::step] * (SCORE_BINS - 1e-6)).astype(np.intp)
        bins += np.arange(0, table.size, SCORE_BINS)
        table += step * np.bincount(bins.ravel(), minlength=table.size).reshape(table.shape)
