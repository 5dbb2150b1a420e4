"""Whether a model may go live, judged on posts that it was not fitted to.

Each check compares the candidate with the live model, and also with the base, so that small
regressions cannot add up.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from feedsift.models.fast import FastModel
from feedsift.models.fast.kernels import Floats
from feedsift.models.fast.refit import Mask
from feedsift.registry.versions import Finding
from feedsift.settings.policy import Policy
from feedsift.settings.trainer import Trainer
from feedsift.training.examples import Example, log_odds
from feedsift.training.thresholds import thresholds_of

FEW = 5  # a difference of fewer posts or campaigns than this is noise
SIGNIFICANCE = 0.01
MAX_ACCURACY_LOSS = 0.02
MAX_CATCH_LOSS = 0.15
REWORDING = 4.0  # log-odds; a post that labels raise this much is a variant of a labelled one


class Rivals(NamedTuple):
    candidate: FastModel
    live: FastModel
    base: FastModel

    def log_odds(self, detector: str, posts: Sequence[Example]) -> list[Floats]:
        """One array for each model; minus infinity if it lacks the detector."""
        nothing = np.full(len(posts), -np.inf, np.float32)
        return [log_odds(model, posts).get(detector, nothing) for model in self]


def on_traffic(
    detector: str, models: Rivals, posts: Sequence[Example], policy: Policy, limits: Trainer
) -> Iterator[Finding]:
    """`posts` are built-in ones, which have labels, and sampled ones, which have none."""
    thresholds = thresholds_of(policy, detector)
    if not thresholds.acts:
        return
    every = now, _, base = models.log_odds(detector, posts)
    answers = np.array([post.labels.get(detector, np.nan) for post in posts])
    # The sample holds scams too, so leave out what is likely to be one: posts that the base
    # scores high or finds unfamiliar, and variants of labelled posts.
    sampled = np.array([not post.labels for post in posts]) & (base < thresholds.lowest)
    sampled &= ~models.base.unfamiliar([post.text for post in posts])
    if models.candidate.base is not None and detector in models.base.detectors:
        sampled &= now < base + REWORDING
    for kind, rows in (("sampled", sampled), ("built-in", answers == 0)):
        if rows.any():
            yield compare_flags(
                detector, kind, [one[rows] >= thresholds.flag for one in every], limits
            )
    if (answers == 1).any():
        yield _compare_catches(detector, [one[answers == 1] >= thresholds.lowest for one in every])


def on_labels(
    detector: str, models: Rivals, validation: Sequence[Example], policy: Policy
) -> Iterator[Finding]:
    """Compare accuracy on `validation`, labels that none of the models was fitted to."""
    validation = list({one.campaign: one for one in validation if detector in one.labels}.values())
    if len(validation) < FEW:
        return
    truth, line = (
        [one.labels[detector] for one in validation],
        thresholds_of(policy, detector).middle,
    )
    now, live, base = ((one >= line) == truth for one in models.log_odds(detector, validation))
    yield compare_answers(detector, live, now)
    if now.sum() < live.sum():
        yield compare_answers(detector, base, now, "the base")


def compare_answers(
    detector: str, before: Mask, after: Mask, rival: str = "the live model"
) -> Finding:
    """A sign test on which held-out campaigns each of two models gets right."""
    worse, better = int((before & ~after).sum()), int((after & ~before).sum())
    harmed = worse - better >= max(FEW, MAX_ACCURACY_LOSS * len(before))
    sure = harmed and bdtr(better, worse + better, 0.5) < SIGNIFICANCE
    return Finding(
        "held-out labels",
        not sure,
        f"{detector}: worse than {rival} on {worse:,} and better on {better:,} of "
        f"{len(before):,} labelled campaigns that it was not trained on",
    )


def compare_flags(detector: str, kind: str, flags: Sequence[Mask], limits: Trainer) -> Finding:
    """`flags` are those of the candidate, the live model and the base on the same posts."""
    total = len(flags[0])
    now, live, base = (int(flagged.sum()) for flagged in flags)
    return Finding(
        "ordinary traffic",
        _is_within(now, live, base, limits.max_flag_rise * total, limits.max_flag_drift * total),
        f"{detector}: flags {now / total:.1%} of {total:,} {kind} ordinary posts; "
        f"the live model {live / total:.1%}, the base {base / total:.1%}",
    )


def _compare_catches(detector: str, stopped: Sequence[Mask]) -> Finding:
    total = len(stopped[0])
    now, live, base = (int((~one).sum()) for one in stopped)
    return Finding(
        "known catches",
        _is_within(now, live, base, MAX_CATCH_LOSS * total, MAX_CATCH_LOSS * total),
        f"{detector}: passes {now:,} of {total:,} built-in scams; "
        f"the live model {live:,}, the base {base:,}",
    )


def _is_within(now: int, live: int, base: int, step: float, drift: float) -> bool:
    """Whether the candidate's errors are within `step` of the live model and `drift` of the base.

    If a person promoted the live model past the drift limit, the candidate only has to match it.
    """
    limit = base + max(drift, FEW)
    return now <= (live + FEW - 1 if live > limit else min(live + max(step, FEW - 1), limit))


def passes(findings: Iterable[Finding]) -> bool:
    return all(finding.passed for finding in findings)
