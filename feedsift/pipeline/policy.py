"""Scores in, actions out."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from feedsift.pipeline.answers import Said, acting_thresholds, deciding_answer
from feedsift.pipeline.decode import Batch
from feedsift.pipeline.rules import Rules, Ruling
from feedsift.pipeline.watch import WatchTable
from feedsift.schema import Action
from feedsift.settings.policy import Policy, Thresholds

PASS, REVIEW, FLAG = 0, 1, 2
ACTIONS: tuple[Action, ...] = ("pass", "review", "flag")


@dataclass(frozen=True)
class Decisions:
    actions: NDArray[np.int8]
    levels: NDArray[np.int8]  # what each detector's score alone calls for
    tables: NDArray[np.intp]  # whose thresholds applied: 0 the policy's, then each source's
    rulings: dict[int, Ruling]
    answers: dict[int, tuple[Said, Action]]  # what decided a row, and the model's own action
    shadowed: frozenset[int]  # rows that would have been flagged


class Judge:
    """A policy, laid out for the detectors of one model."""

    def __init__(self, policy: Policy, detectors: tuple[str, ...]) -> None:
        self._detectors = detectors
        self.rules = Rules(policy)
        self._table_of = {source: table for table, source in enumerate(policy.sources, 1)}
        self._shadow = np.array([False, *(source.shadow for source in policy.sources.values())])
        self._thresholds = [
            [policy.thresholds_for(source).get(name, Thresholds()) for name in detectors]
            for source in (None, *policy.sources)
        ]
        self._acting = [acting_thresholds(policy, source) for source in (None, *policy.sources)]
        # An unset threshold becomes NaN, which no score reaches.
        self._flag = np.array([[each.flag for each in row] for row in self._thresholds], float)
        self._review = np.array([[each.review for each in row] for row in self._thresholds], float)
        self.acting = ~(np.isnan(self._flag) & np.isnan(self._review)).all(axis=0)

    def decide(
        self, batch: Batch, scores: NDArray[np.float64], watch: WatchTable, now: int
    ) -> Decisions:
        tables = np.zeros(len(batch), np.intp)
        flag, review = self._flag[0], self._review[0]
        if self._table_of:
            tables[:] = [self._table_of.get(source, 0) for source in batch.column("source")]
            flag, review = self._flag[tables], self._review[tables]
        levels = np.maximum((scores >= flag) * np.int8(FLAG), scores >= review, order="F")
        actions = levels.max(axis=1)
        answered = dict(self._answered(batch, scores, actions, tables, watch, now))
        suspected = actions != PASS
        suspected[[row for row, said in answered.items() if said.value]] = True
        rulings = self.rules.apply(batch, suspected)
        answers = {}
        for row in answered.keys() - rulings.keys():
            answers[row] = answered[row], ACTIONS[actions[row]]
            actions[row] = FLAG if answered[row].value else PASS
        for row, ruling in rulings.items():
            actions[row] = FLAG if ruling.blocked else PASS
        shadowed: list[int] = []
        if self._table_of:
            shadowed = ((actions == FLAG) & self._shadow[tables]).nonzero()[0].tolist()
            actions[shadowed] = PASS
        return Decisions(actions, levels, tables, rulings, answers, frozenset(shadowed))

    def _answered(
        self,
        batch: Batch,
        scores: NDArray[np.float64],
        actions: NDArray[np.int8],
        tables: NDArray[np.intp],
        watch: WatchTable,
        now: int,
    ) -> Iterator[tuple[int, Said]]:
        for row, entry in watch.matches(batch):
            own = dict(zip(self._detectors, scores[row].tolist(), strict=True))
            alarm_at = now if actions[row] == FLAG else None
            said = deciding_answer(entry.said, self._acting[tables[row]], own, now, alarm_at)
            if said and (said.value or entry.was_stopped or actions[row] != PASS):
                yield row, said

    def deciding_detectors(
        self, scores: NDArray[np.float64], levels: NDArray[np.int8]
    ) -> NDArray[np.intp]:
        """For each row, the detector that called for the most, and of those the highest."""
        return np.asarray((levels * 4 + self.acting * 2 + scores).argmax(axis=1))

    def describe(self, table: int, detector: int, level: int) -> str:
        """The threshold that a score reached, or failed to."""
        name, limits = self._detectors[detector], self._thresholds[table][detector]
        if level != PASS:
            reached = limits.flag if level == FLAG else limits.review
            return f"{name} is at least {reached:g}, the threshold to {ACTIONS[level]}"
        lowest = limits.flag if limits.review is None else limits.review
        return f"{name} has no threshold" if lowest is None else f"{name} is below {lowest:g}"
