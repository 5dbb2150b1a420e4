"""What each rule in shadow would change, if it alone were enforced."""

from array import array
from collections import defaultdict
from collections.abc import Container

import numpy as np
from msgspec import Struct

from feedsift.pipeline.policy import ACTIONS
from feedsift.pipeline.step import Pipeline
from feedsift.pipeline.verdicts import Verdicts

EXAMPLES = 5


class Effect(Struct):
    met: int
    changes: dict[str, int]
    examples: list[str]  # ids of posts that would change


class Trials:
    def __init__(self, live: Pipeline) -> None:
        self._trials = {one.name: _Trial(live, one.name) for one in live.policy.rules if one.shadow}

    def add(self, verdicts: Verdicts, open_rows: Container[int]) -> None:
        met = sorted(verdicts.decisions.shadow_rules.items())
        for name, trial in self._trials.items():
            trial.add(verdicts, [row for row, names in met if name in names and row in open_rows])

    def effects(self) -> dict[str, Effect]:
        return {name: trial.effect() for name, trial in self._trials.items()}


class _Trial:
    """Keeps the hashes of ids, so that a post that came twice counts once."""

    def __init__(self, live: Pipeline, name: str) -> None:
        rules = tuple(
            rule.model_copy(update={"shadow": False}) if rule.name == name else rule
            for rule in live.policy.rules
        )
        policy = live.policy.model_copy(update={"rules": rules})
        self._pipeline = Pipeline(live.bundle, policy, live.watch, live.lists)
        self._met = array("q")
        self._changed: dict[str, array[int]] = defaultdict(lambda: array("q"))
        self._examples: dict[str, None] = {}

    def add(self, verdicts: Verdicts, rows: list[int]) -> None:
        if not rows:
            return
        batch = verdicts.batch.take(rows)
        before, after = verdicts.actions[rows], self._pipeline.run(batch).actions
        self._met.extend(map(hash, batch.ids))
        for at in np.flatnonzero(before != after).tolist():
            change = f"{ACTIONS[before[at]]} to {ACTIONS[after[at]]}"
            self._changed[change].append(hash(batch.ids[at]))
            if len(self._examples) < EXAMPLES:
                self._examples[batch.ids[at]] = None

    def effect(self) -> Effect:
        changes = {change: len(np.unique(ids)) for change, ids in self._changed.items()}
        return Effect(len(np.unique(self._met)), changes, list(self._examples))
