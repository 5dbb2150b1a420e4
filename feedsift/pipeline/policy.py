"""Scores in, actions out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from feedsift.pipeline.answers import Said, acting_thresholds, deciding_answer, with_entities
from feedsift.pipeline.decode import Batch
from feedsift.pipeline.lists import EntityList
from feedsift.pipeline.rules import Rules, Ruling
from feedsift.pipeline.watch import Entry, WatchTable
from feedsift.schema import Action
from feedsift.settings.policy import Policy, Thresholds
from feedsift.text.index import Mentions

PASS, REVIEW, FLAG = 0, 1, 2
ACTIONS: tuple[Action, ...] = ("pass", "review", "flag")
_RULED = {"allow": PASS, "review": REVIEW, "flag": FLAG}
_UNANSWERED = Entry(0)


@dataclass(frozen=True)
class Decisions:
    actions: NDArray[np.int8]
    levels: NDArray[np.int8]  # what each detector's score alone calls for
    tables: NDArray[np.intp]  # whose thresholds applied: 0 the policy's, then each source's
    rulings: dict[int, Ruling]
    answers: dict[int, tuple[Said, Action]]  # what decided a row, and the model's own action
    shadowed: frozenset[int]  # rows that would have been flagged
    in_waves: list[int]
    shadow_rules: dict[int, tuple[str, ...]]  # the names of those that each row meets


class Judge:
    """Applies a policy to the scores of one model."""

    def __init__(
        self, policy: Policy, detectors: tuple[str, ...], lists: Sequence[EntityList] = ()
    ) -> None:
        self._detectors = detectors
        self.rules = Rules(policy, detectors, lists)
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
        self,
        batch: Batch,
        mentions: Mentions,
        scores: NDArray[np.float64],
        watch: WatchTable,
        now: int,
    ) -> Decisions:
        tables = np.zeros(len(batch), np.intp)
        flag, review = self._flag[0], self._review[0]
        if self._table_of:
            tables[:] = [self._table_of.get(source, 0) for source in batch.column("source")]
            flag, review = self._flag[tables], self._review[tables]
        levels = np.maximum((scores >= flag) * np.int8(FLAG), scores >= review, order="F")
        actions = levels.max(axis=1)
        entities = watch.entities(mentions)
        watched = watch.campaigns(batch), entities
        answered = dict(self._answered(watched, scores, actions, tables, now))
        suspected = actions != PASS
        suspected[[row for row, said in answered.items() if said.value]] = True
        met, shadow_rules = self.rules.met(batch, scores)
        rulings = self.rules.apply(batch, mentions, met, suspected, now)
        for row, ruling in rulings.items():
            actions[row] = _RULED[ruling.action]
        answers = {}
        for row, said in answered.items():
            applies = said.value or actions[row] != PASS or watched[0][row].was_stopped
            if applies and (row not in rulings or rulings[row].action == "review"):
                rulings.pop(row, None)  # the rule asked for review, which has happened
                answers[row] = said, ACTIONS[actions[row]]
                actions[row] = FLAG if said.value else PASS
        shadowed: list[int] = []
        if self._table_of:
            shadowed = ((actions == FLAG) & self._shadow[tables]).nonzero()[0].tolist()
            actions[shadowed] = PASS
        in_waves = [row for row, own in entities.items() if any(one.is_wave for one in own)]
        marks = frozenset(shadowed), in_waves, shadow_rules
        return Decisions(actions, levels, tables, rulings, answers, *marks)

    def _answered(
        self,
        watched: tuple[Mapping[int, Entry], Mapping[int, list[Entry]]],
        scores: NDArray[np.float64],
        actions: NDArray[np.int8],
        tables: NDArray[np.intp],
        now: int,
    ) -> Iterator[tuple[int, Said]]:
        campaigns, entities = watched
        for row in campaigns.keys() | entities.keys():
            shared: Mapping[str, Said] = campaigns.get(row, _UNANSWERED).said
            if row in entities:
                named = (one for entry in entities[row] for one in entry.said.values())
                shared = with_entities(shared, named, now, is_unsure=False)
            own = dict(zip(self._detectors, scores[row].tolist(), strict=True))
            alarm_at = now if actions[row] == FLAG else None
            if said := deciding_answer(shared, self._acting[tables[row]], own, now, alarm_at):
                yield row, said

    def deciding_detectors(
        self, scores: NDArray[np.float64], levels: NDArray[np.int8]
    ) -> NDArray[np.intp]:
        """For each row, the detector with the strongest action; a tie goes to the highest score."""
        return np.asarray((levels * 4 + self.acting * 2 + scores).argmax(axis=1))

    def describe(self, table: int, detector: int, level: int) -> str:
        """The threshold that a score reached, or failed to."""
        name, limits = self._detectors[detector], self._thresholds[table][detector]
        if level != PASS:
            reached = limits.flag if level == FLAG else limits.review
            return f"{name} is at least {reached:g}, the threshold to {ACTIONS[level]}"
        lowest = limits.flag if limits.review is None else limits.review
        return f"{name} has no threshold" if lowest is None else f"{name} is below {lowest:g}"
