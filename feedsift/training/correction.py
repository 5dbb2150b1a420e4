"""Fits labels on top of a base model.

Until later answers confirm a yes, it can raise similar posts to review, but not to flag.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from feedsift.models.bundle import Bundle
from feedsift.models.fast import FastModel
from feedsift.models.fast.kernels import Floats
from feedsift.models.fast.model import Unconfirmed
from feedsift.models.fast.refit import Mask, Windows, refit
from feedsift.settings.policy import Policy
from feedsift.training.anchors import Anchors
from feedsift.training.examples import Example, columns, detectors_of
from feedsift.training.rewordings import rewordings
from feedsift.training.thresholds import thresholds_of

UNKNOWN = -3.0  # the log-odds at which a detector that the base lacks starts
MOST_LABELS = 12_000  # the newest of each detector
DROPPED_TOGETHER = 1000  # old labels are dropped in blocks, so that cached fits stay valid
KEPT_FITS = 12
CONFIRMATIONS = 10  # without them, yes answers in a new language flag its legitimate posts too
_JUST_UNDER = 0.01  # log-odds; enough to stay under a threshold after rounding


class FitCache:
    """An LRU cache of fits on one base, keyed by their labels. Rounds repeat several fits."""

    def __init__(self) -> None:
        self._known: dict[int, Floats] = {}

    def get(self, detector: str, examples: Iterable[Example], fit: Callable[[], Floats]) -> Floats:
        key = hash((detector, *((one.text, one.offset, one.labels[detector]) for one in examples)))
        self._known[key] = self._known.pop(key) if key in self._known else fit()
        if len(self._known) > KEPT_FITS:
            del self._known[next(iter(self._known))]
        return self._known[key]


class Correction:
    """Extracts the labels' features once, so that the gate can fit many subsets of them."""

    def __init__(
        self,
        base: FastModel,
        examples: Sequence[Example],
        anchors: Anchors,
        policy: Policy,
        fits: FitCache | None = None,
    ) -> None:
        self.base, self.examples, self._policy = base, examples, policy
        names = sorted(detectors_of(examples))
        grown = _with_detectors(base.confirmed, names)
        fits = fits or FitCache()
        self.heads = [Head(grown, name, examples, anchors, policy, fits) for name in names]

    def fit(self, chosen: Mask | None = None, confirmed: bool = False) -> FastModel:
        """Fit the `chosen` labels; with none, return the base. `confirmed` skips confirmation."""
        chosen = np.ones(len(self.examples), np.bool_) if chosen is None else chosen
        own = {head: chosen[head.rows] for head in self.heads if chosen[head.rows].any()}
        if not own:
            return self.base
        model = self._with(own)
        sure = {head: rows if confirmed else head.confirmed(rows) for head, rows in own.items()}
        ceilings = np.full(len(model.detectors), np.inf, np.float32)
        for head in own:
            if (sure[head] != own[head]).any():
                ceilings[model.detectors.index(head.detector)] = ceiling_of(
                    self._policy, head.detector
                )
        if np.isinf(ceilings).all():
            return model
        return replace(model, unconfirmed=Unconfirmed(self._with(sure), ceilings))

    def _with(self, own: "dict[Head, Mask]") -> FastModel:
        names = [head.detector for head in own]
        changes = np.column_stack([head.fit(rows) for head, rows in own.items()])
        start = _with_detectors(self.base.confirmed, names)
        model = start.shifted(changes, np.zeros(len(own)), names)
        return replace(model, base=self.base.base or self.base)


class _Features(NamedTuple):
    labelled: Windows
    anchors: Windows
    agreeing: Mask  # labels that confirm each other


class Head:
    """One detector's labels. `rows` are their indices among all the examples."""

    def __init__(
        self,
        base: FastModel,
        detector: str,
        examples: Sequence[Example],
        anchors: Anchors,
        policy: Policy,
        fits: FitCache,
    ) -> None:
        self._base, self._anchors, self._fits = base, anchors, fits
        self.detector, self.thresholds = detector, thresholds_of(policy, detector)
        newest = {  # the last label of each text
            (example.text, *(example.context or ())): row
            for row, example in enumerate(examples)
            if detector in example.labels
        }
        too_many = max(len(newest) - MOST_LABELS, 0)
        self.rows = np.array(sorted(newest.values())[too_many + -too_many % DROPPED_TOGETHER :])
        self.examples = [examples[row] for row in self.rows.tolist()]
        self.truth = np.array([example.labels[detector] for example in self.examples])

    @cached_property
    def _features(self) -> _Features:
        answered = {example.campaign for example in self.examples}
        fitted, recurring = (
            self._windows([post for post in posts if post.campaign not in answered])
            for posts in (self._anchors.fitted, self._anchors.recurring)
        )
        labelled = self._windows(self.examples)
        unflagged = recurring.take(recurring.logits < self.thresholds.flag)
        agreeing, reworded = rewordings(labelled, self.truth, fitted, unflagged)
        return _Features(labelled, fitted.take(~reworded), agreeing)

    def _windows(self, posts: Sequence[Example]) -> Windows:
        return Windows.of(self._base, self.detector, *columns(posts))

    def fit(self, own: Mask) -> Floats:
        """The change to this detector's weights, from the labels that `own` selects."""

        def compute() -> Floats:
            labelled, anchors, _ = self._features
            return refit(labelled.take(own), self.truth[own], anchors, self._base.seen)

        return self._fits.get(self.detector, compress(self.examples, own), compute)

    def confirmed(self, own: Mask) -> Mask:
        """Which of these labels may make the model flag posts.

        Scams that a moderator picked are a biased sample: they show nothing of the legitimate
        posts that resemble them. So a yes is confirmed only after `CONFIRMATIONS` later answers
        that are a no, or were asked by the pool, which puts such posts first. Answers on
        rewordings of one campaign confirm each other.
        """
        if not self.thresholds.acts:
            return own
        confirming = own & (~self.truth | [example.from_pool for example in self.examples])
        later = np.cumsum(confirming[::-1])[::-1] - confirming
        return np.asarray(own & (~self.truth | self._features.agreeing | (later >= CONFIRMATIONS)))


def ceiling_of(policy: Policy, detector: str) -> float:
    """How high unconfirmed labels may raise a post, in log-odds."""
    return float(np.float32(thresholds_of(policy, detector).flag - _JUST_UNDER))


def corrected_bundle(base: Bundle, model: FastModel, retrained: Bundle | None = None) -> Bundle:
    """Pair `model` with the deep model of `retrained`, or else of the base."""
    if model is base.fast and retrained is None:
        return base
    source = retrained or base
    uncorrected = (base.uncorrected or base.fast) if source.deep else None
    return Bundle.of(model, source.deep, uncorrected, like=source)


def _with_detectors(model: FastModel, names: Sequence[str]) -> FastModel:
    """Add a head that scores every post low for each detector that the model lacks."""
    added = [name for name in names if name not in model.detectors]
    if not added:
        return model
    nothing = np.zeros((model.weights.shape[0], len(added)), np.float32)
    return model.shifted(nothing, np.full(len(added), UNKNOWN, np.float32), added)
