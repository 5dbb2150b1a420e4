"""The one step that the stream, the CLI, HTTP and the Python API all call."""

from collections.abc import Sequence

import numpy as np

from feedsift.models.bundle import Bundle
from feedsift.models.routing import ask_deep
from feedsift.pipeline.decode import Batch, decode
from feedsift.pipeline.policy import Judge
from feedsift.pipeline.stamping import SCORE_DECIMALS
from feedsift.pipeline.verdicts import Verdicts
from feedsift.pipeline.watch import WatchTable
from feedsift.settings.policy import Policy
from feedsift.times import now_ms


class Pipeline:
    """One bundle under one policy. Neither ever changes, so no batch sees two versions."""

    def __init__(self, bundle: Bundle, policy: Policy, watch: WatchTable | None = None) -> None:
        self.bundle, self.policy = bundle, policy
        self._watch = WatchTable() if watch is None else watch
        self._judge = Judge(policy, bundle.detectors)

    def run(self, batch: Batch, budget_s: float | None = None) -> Verdicts:
        """`budget_s` limits the time that a deep model on a CPU spends on unsure posts."""
        scores = np.empty((0, len(self.bundle.detectors)), np.float32)
        deep_rows: Sequence[int] = ()
        if len(batch):
            scores = self.bundle.fast.score(batch.texts, batch.contexts)
            scores, deep_rows = ask_deep(
                self.bundle, batch.texts, batch.contexts, scores, self._judge.acting, budget_s
            )
        if np.isnan(scores).any():  # it would reach no threshold, and pass unseen
            raise ArithmeticError("the model gave a score that is not a number")
        # Deciding on the rounded scores keeps a verdict true to the figures that it shows.
        shown = scores.astype(np.float64).round(SCORE_DECIMALS)
        now = now_ms()
        decisions = self._judge.decide(batch, shown, self._watch, now)
        return Verdicts(batch, self.bundle, self._judge, shown, decisions, deep_rows, now)

    def warm_up(self) -> None:
        """Load the compiled code and touch the weights. Raises if the model cannot score."""
        batch = decode([b'{"text": "warm up at example.com", "context": ["first"]}'], str)
        self.run(batch).encode(reasons=True)
        self.bundle.fast.unfamiliar(batch.texts)
        self._judge.rules.warm_up()
        if self.bundle.deep:
            self.bundle.deep.score(batch.texts, batch.contexts)
