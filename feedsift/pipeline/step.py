"""The one step that the stream, the CLI, HTTP and the Python API all call."""

from collections.abc import Sequence

import numpy as np

from feedsift.models.bundle import Bundle
from feedsift.models.interface import Scores
from feedsift.models.routing import ask_deep
from feedsift.models.threads import SCAM
from feedsift.pipeline.decode import Batch, decode
from feedsift.pipeline.json_columns import SCORE_DECIMALS
from feedsift.pipeline.lists import EntityList
from feedsift.pipeline.policy import Judge
from feedsift.pipeline.verdicts import Verdicts
from feedsift.pipeline.watch import WatchTable
from feedsift.settings.policy import Policy
from feedsift.text.index import Mentions
from feedsift.text.keys import ContactKeys
from feedsift.times import now_ms


class Pipeline:
    """A model bundle with a policy and lists. It is immutable, so a batch sees one version of
    each."""

    def __init__(
        self,
        bundle: Bundle,
        policy: Policy,
        watch: WatchTable | None = None,
        lists: Sequence[EntityList] = (),
    ) -> None:
        self.bundle, self.policy, self.lists = bundle, policy, lists
        self.watch = WatchTable() if watch is None else watch
        self._judge = Judge(policy, bundle.detectors, lists)

    def run(self, batch: Batch, budget_s: float | None = None) -> Verdicts:
        """`budget_s` limits the time that a deep model on a CPU spends. With 0, none is asked."""
        scores, contacts, deep_rows, by_thread = self._score(batch, budget_s)
        if np.isnan(scores).any():  # it would reach no threshold, and pass unseen
            raise ArithmeticError("the model gave a score that is not a number")
        # Thresholds apply to the rounded scores, so that a verdict agrees with those it shows.
        shown = scores.astype(np.float64).round(SCORE_DECIMALS)
        now = now_ms()
        mentions = Mentions(batch.texts, batch.column("source"), batch.column("author"), contacts)
        decisions = self._judge.decide(batch, mentions, shown, self.watch, now)
        facts = decisions, deep_rows, by_thread, now
        return Verdicts(batch, mentions, self.bundle, self._judge, shown, *facts)

    def _score(
        self, batch: Batch, budget_s: float | None
    ) -> tuple[Scores, ContactKeys, list[int], set[int]]:
        """The scores, the contacts, the rows that the deep model scored, and the rows that scored
        higher together with their author's earlier turns."""
        size, detectors = len(batch), self.bundle.detectors
        if not size:
            return np.empty((0, len(detectors)), np.float32), ContactKeys.joined([]), [], set()
        texts, contexts = batch.texts, batch.contexts
        threads = batch.threads if contexts and SCAM in detectors else {}
        if contexts and threads:
            texts, contexts = [*texts, *threads.values()], [*contexts, *[None] * len(threads)]
        scores, contacts = self.bundle.fast.read(texts, contexts)
        scores, deep = ask_deep(self.bundle, texts, contexts, scores, self._judge.acting, budget_s)
        by_thread: set[int] = set()
        if threads:
            rows, own = np.array(list(threads)), scores[:, detectors.index(SCAM)]
            by_thread.update(rows[own[size:] > own[rows]].tolist())
            own[rows] = np.maximum(own[rows], own[size:])
            contacts = contacts.where(contacts.rows < size)
        return scores[:size], contacts, [row for row in deep if row < size], by_thread

    def warm_up(self) -> None:
        """Load the compiled code and touch the weights. Raises if the model cannot score."""
        batch = decode([b'{"text": "warm up at example.com", "context": ["first"]}'], str)
        self.run(batch).encode(reasons=True)
        self.bundle.fast.unfamiliar(batch.texts)
        self._judge.rules.warm_up()
        if self.bundle.deep:
            self.run(batch, budget_s=1)  # with a budget, campaigns are read too
