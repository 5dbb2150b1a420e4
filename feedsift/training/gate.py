"""Whether a refit may go live, judged on posts that it was not fitted to."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy.special import bdtr

from feedsift.models.fast import FastModel
from feedsift.models.fast.refit import Mask
from feedsift.registry.versions import Finding
from feedsift.settings.trainer import Trainer
from feedsift.training.anchors import is_held_out
from feedsift.training.correction import Correction, Head
from feedsift.training.examples import log_odds

FEW = 5  # a difference of fewer posts or campaigns than this never refuses a candidate
SAME = 0.4  # the cosine from which a post counts as a variant of a labelled one
SIGNIFICANCE = 0.01
MAX_ACCURACY_LOSS = 0.02
MAX_CATCH_LOSS = 0.15
MAX_FOREIGN_RISE = 0.3
ENOUGH_SAMPLED = 200  # held-out posts; with fewer, harm to ordinary traffic may not show
MOST_STRAYS = 10  # held-out campaigns


class Gate:
    """`trusted` marks the examples that the live model has already learnt."""

    def __init__(
        self, correction: Correction, live: FastModel, trusted: Mask, limits: Trainer
    ) -> None:
        self._correction, self._trusted = correction, trusted
        self._held_out = np.array([is_held_out(one) for one in correction.examples], np.bool_)
        self._traffic = {
            head.detector: _Traffic(head, correction, live, limits)
            for head in correction.heads
            if head.thresholds.acts
        }
        is_blind = sum(not post.labels for post in correction.anchors.held_out) < ENOUGH_SAMPLED
        self._strays = {
            head.detector: head.far_fetched(self._held_out[head.rows]) > 1 - SAME
            for head in correction.heads
            if is_blind and head.thresholds.acts
        }

    def check(self, chosen: Mask) -> tuple[Finding, ...]:
        """What speaks for and against the model that is fitted to the `chosen` examples."""
        findings: list[Finding] = []
        for head in self._correction.heads:
            if not (chosen & ~self._trusted)[head.rows].any():
                continue
            if head.detector in self._traffic:
                findings += self._traffic[head.detector].check(chosen)
            if head.detector in self._strays:
                findings += self._on_strays(head, chosen)
            findings += self._on_labels(head, chosen)
        return tuple(findings)

    def spared(self, chosen: Mask) -> int:
        """How many fewer sampled posts that model flags than the live one."""
        return sum(traffic.spared(chosen) for traffic in self._traffic.values())

    def _on_strays(self, head: Head, chosen: Mask) -> Iterator[Finding]:
        """Scams that the base misses come in kinds. Many that look harmless, and that have nothing
        in common, are ordinary posts until a sample can show that learning them does no harm."""
        new = (chosen & ~self._trusted & self._held_out)[head.rows] & head.truth
        every, strays = (
            len({self._correction.examples[row].campaign for row in head.rows[rows]})
            for rows in (new, new & self._strays[head.detector])
        )
        if strays > max(MOST_STRAYS, every / 2):
            detail = (
                f"{head.detector}: {strays:,} of {every:,} held-out campaigns that were labelled "
                "yes look harmless and unrelated, and too few posts are sampled to try them on"
            )
            yield Finding("unlikely labels", False, detail)

    def _on_labels(self, head: Head, chosen: Mask) -> Iterator[Finding]:
        """Fit with and without the new labels, both without some campaigns, and compare on
        those. Only trusted labels judge: a hostile batch would vouch for itself."""
        judges = np.flatnonzero((self._held_out & self._trusted)[head.rows])
        by_campaign = {self._correction.examples[head.rows[row]].campaign: row for row in judges}
        rows = list(by_campaign.values())
        if len(rows) < FEW:
            return
        before, after = (
            (head.windows.post_logits(head.fit(mask & ~self._held_out)) >= head.thresholds.middle)
            == head.truth
            for mask in (self._trusted, chosen)
        )
        yield compare_answers(head.detector, before[rows], after[rows])


def compare_answers(detector: str, before: Mask, after: Mask) -> Finding:
    """A sign test on which held-out campaigns each of two models gets right."""
    worse, better = int((before & ~after).sum()), int((after & ~before).sum())
    harmed = worse - better >= max(FEW, MAX_ACCURACY_LOSS * len(before))
    sure = harmed and bdtr(better, worse + better, 0.5) < SIGNIFICANCE
    return Finding(
        "held-out labels",
        not sure,
        f"{detector}: worse on {worse:,} and better on {better:,} of {len(before):,} "
        "labelled campaigns that it was not trained on",
    )


def compare_flags(detector: str, kind: str, flags: Sequence[Mask], limits: Trainer) -> Finding:
    """`flags` are those of the candidate, the live model and the base on the same posts."""
    total = len(flags[0])
    now, live, base = (int(flagged.sum()) for flagged in flags)
    # Past the drift limit, only a refit that adds to the drift is refused.
    drifted = now - base > limits.max_flag_drift * total
    allowed = 0 if drifted else limits.max_flag_rise * total
    return Finding(
        "ordinary traffic",
        now - live < FEW or now - live <= allowed,
        f"{detector}: flags {now / total:.1%} of {total:,} {kind} ordinary posts; "
        f"the live model {live / total:.1%}, the base {base / total:.1%}",
    )


def passes(findings: Iterable[Finding]) -> bool:
    return all(finding.passed for finding in findings)


class _Traffic:
    """The held-out anchors as one detector sees them, without look-alikes of labelled posts:
    flagging those is what the labels ask for."""

    def __init__(
        self, head: Head, correction: Correction, live: FastModel, limits: Trainer
    ) -> None:
        self._head = head
        posts = correction.anchors.held_out
        self._windows = head.read(posts)
        answers = [post.labels.get(head.detector) for post in posts]
        built_in = np.array([bool(post.labels) for post in posts])
        positive = np.array([answer is True for answer in answers])
        view = head.view(self._windows)
        ordinary = ~positive & (view.closeness < SAME)
        self._sampled = ordinary & ~built_in
        # Flagging a sampled post that the base already doubted is no sign of harm.
        sampled = self._sampled & (view.logits < head.thresholds.lowest)
        self._groups = [
            ("sampled", sampled & ~view.foreign, limits),
            ("built-in", ordinary & built_in, limits),
        ]
        if (sampled & view.foreign).any():
            # Nothing tells how many of the posts in a new language are scams, but not most.
            lenient = dict.fromkeys(("max_flag_rise", "max_flag_drift"), MAX_FOREIGN_RISE)
            self._groups.append(
                ("sampled, partly foreign", sampled, limits.model_copy(update=lenient))
            )
        self._base = view.logits
        self._live = log_odds(live, posts).get(head.detector, self._base)
        caught = positive & (self._live >= head.thresholds.lowest)
        self._caught = caught & (head.likeness(self._windows, False) < SAME)

    def check(self, chosen: Mask) -> Iterator[Finding]:
        logits = self._windows.post_logits(self._head.fit(chosen))
        for name, rows, limits in self._groups:
            if rows.any():
                every = (logits, self._live, self._base)
                flags = [scores[rows] >= self._head.thresholds.flag for scores in every]
                yield compare_flags(self._head.detector, name, flags, limits)
        if total := int(self._caught.sum()):
            lost = int((logits[self._caught] < self._head.thresholds.lowest).sum())
            yield Finding(
                "known catches",
                lost < max(FEW, MAX_CATCH_LOSS * total),
                f"{self._head.detector}: passes {lost:,} of {total:,} built-in posts that the "
                "live model rightly catches",
            )

    def spared(self, chosen: Mask) -> int:
        rows, line = self._sampled, self._head.thresholds.flag
        logits = self._windows.post_logits(self._head.fit(chosen))
        return int((self._live[rows] >= line).sum() - (logits[rows] >= line).sum())
