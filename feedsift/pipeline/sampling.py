"""Chooses the posts for the review topic: unsure ones, a random sample, and useful ones to learn
from."""

from collections import deque
from typing import Any

import numpy as np

from feedsift.pipeline.policy import FLAG, PASS, REVIEW
from feedsift.pipeline.verdicts import Verdicts
from feedsift.settings.stream import Sampling

LEARNING_BAND = 0.15  # a score this close to one half is unsure


class _LastMinute:
    """A running count over the last sixty seconds."""

    def __init__(self) -> None:
        self._seconds: deque[list[int]] = deque()

    def add(self, at_ms: int, count: int) -> int:
        second = at_ms // 1000
        while self._seconds and not second - 60 < self._seconds[0][0] <= second:
            self._seconds.popleft()
        if not self._seconds or self._seconds[-1][0] != second:
            self._seconds.append([second, 0])
        self._seconds[-1][1] += count
        return sum(counted for _, counted in self._seconds)


class Sampler:
    def __init__(self, settings: Sampling, seed: int | None = None) -> None:
        self._settings = settings
        self._random = np.random.default_rng(seed)
        self._seen, self._asked = _LastMinute(), _LastMinute()
        self._allowance = 0.0

    def choose(self, verdicts: Verdicts) -> dict[int, dict[str, Any]]:
        """The rows for the review topic, in order, with the fields that say why.

        An edit goes there whatever its action, since its earlier text may be in the pool. So does
        a post that an answer passed, since the answer may be undone, and one of an open wave.
        """
        watched = [*verdicts.decisions.answers, *verdicts.decisions.in_waves]
        probability, sampled = self._sample(verdicts)
        reasons = {  # the weakest first
            "update": [row for row in watched if verdicts.actions[row] != FLAG],
            "edit": list(verdicts.batch.edits),
            "sample": sampled,
            "learning": self._uncertain_rows(verdicts),
            "unsure": (verdicts.actions == REVIEW).nonzero()[0].tolist(),
        }
        chosen: dict[int, dict[str, Any]] = {
            row: {"why": why} for why, rows in reasons.items() for row in rows
        }
        for row in sampled:
            chosen[row]["sample_probability"] = probability
        for row in self._shown(verdicts, sampled):
            chosen[row]["shown_probability"] = min(probability, self._settings.shown_rate)
        return {row: chosen[row] for row in sorted(chosen)}

    def _sample(self, verdicts: Verdicts) -> tuple[float, list[int]]:
        size = len(verdicts.batch)
        floor = self._settings.floor_per_minute / max(self._seen.add(verdicts.at, size), 1)
        probability = min(1.0, max(self._settings.rate, floor))
        return probability, (self._random.random(size) < probability).nonzero()[0].tolist()

    def _shown(self, verdicts: Verdicts, sampled: list[int]) -> list[int]:
        """The sampled, passed posts that moderators may see. A token bucket holds them to
        `shown_rate`."""
        self._allowance += self._settings.shown_rate * np.count_nonzero(verdicts.actions == PASS)
        passed = [row for row in sampled if verdicts.actions[row] == PASS]
        count = min(len(passed), int(self._allowance))
        self._allowance = min(self._allowance - count, 1)
        shown: list[int] = self._random.permutation(passed)[:count].tolist() if count else []
        return shown

    def _uncertain_rows(self, verdicts: Verdicts) -> list[int]:
        columns = [name in self._settings.learning for name in verdicts.detectors]
        if not any(columns):
            return []
        certainty = np.abs(verdicts.scores[:, columns] - 0.5).min(axis=1)
        unsure = np.flatnonzero((certainty <= LEARNING_BAND) & (verdicts.actions == PASS))
        room = self._settings.learning_per_minute - self._asked.add(verdicts.at, 0)
        rows: list[int] = unsure[certainty[unsure].argsort()[:room]].tolist()
        self._asked.add(verdicts.at, len(rows))
        return rows
