"""A change to a fast model's weights, from labels of which some are wrong.

It is a logistic regression on top of the base's log-odds. That is convex and starts from the base
each time, so a dropped label leaves nothing behind. It does not force a labelled post past any
threshold: what was said of that very campaign is in the watch table.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array, vstack
from scipy.special import expit
from threadpoolctl import threadpool_limits

from feedsift.models.fast.kernels import Floats
from feedsift.models.fast.model import FastModel
from feedsift.models.fast.reading import one_window_each
from feedsift.models.interface import CONTEXTUAL, Contexts

Mask = NDArray[np.bool_]

# `python -m benchmarks.learning --without NAME` shows what each of these does.
FREEDOM = 1.5  # the prior's standard deviation for a feature that the base never saw
FAMILIAR_UP = 16384  # a feature that the base saw in this many posts has half the freedom to rise
FAMILIAR_DOWN = 256  # and to fall: a few overturned flags must not unlearn what scams say
MOST_SHARED = 4  # a feature's freedom grows with each label that corrects it, up to this many
MARGIN = 4.0  # in log-odds; a label stops pulling once its post is past this
ANCHOR = 0.006  # what an anchor weighs; the k-th newest label weighs 1 / sqrt(k)
OLD = 100  # but labels fade no further than this k


class Windows(NamedTuple):
    """For each post, the window that the base scores highest, and that score in log-odds."""

    matrix: csr_array
    logits: Floats

    @classmethod
    def of(cls, base: FastModel, detector: str, texts: Sequence[str], contexts: Contexts) -> Self:
        column = base.detectors.index(detector)
        weights = np.ascontiguousarray(base.weights[:, column])
        matrix = one_window_each(base.extractor, texts, contexts, detector in CONTEXTUAL, weights)
        return cls(matrix, matrix @ weights + base.bias[column])

    def take(self, rows: Mask) -> "Windows":
        return Windows(self.matrix[rows], self.logits[rows])


def refit(labelled: Windows, answers: Mask, anchors: Windows, seen: NDArray[np.uint8]) -> Floats:
    """What to add to the base's weights, whose bias stays. Labels come oldest first."""
    change = np.zeros(len(seen), np.float32)
    used = np.flatnonzero(np.bincount(labelled.matrix.indices))  # no other feature moves
    if not len(used):
        return change
    own = labelled.matrix[:, used]
    starts = labelled.logits - np.where(answers, MARGIN, -MARGIN)
    freedom = _freedom(own, answers - expit(starts), seen[used])
    matrix = vstack([own, anchors.matrix[:, used]], format="csr")
    matrix.data *= freedom[matrix.indices]

    # An anchor is a faint label whose answer is the base's own probability.
    offsets = np.append(starts, anchors.logits)
    targets = np.append(answers, expit(anchors.logits))
    ages = np.arange(len(answers), 0, -1).clip(max=OLD)
    costs = np.append(ages**-0.5, np.full(len(anchors.logits), ANCHOR))
    change[used] = freedom * _solve(matrix, offsets, targets, costs)
    return change


def _freedom(labelled: csr_array, errors: NDArray[np.floating], seen: NDArray[np.uint8]) -> Floats:
    """The prior's standard deviation for each feature. It is small where the base has much
    evidence, which limits the harm of a wrong label, and large for rare features that several
    labels share."""
    pull = errors @ (labelled != 0)
    familiarity = 2.0**seen / np.where(pull > 0, FAMILIAR_UP, FAMILIAR_DOWN)
    return np.asarray(FREEDOM * np.abs(pull).clip(1, MOST_SHARED) / (1 + familiarity), np.float32)


def _solve(matrix: csr_array, *columns: NDArray[np.floating]) -> NDArray[np.float64]:
    """Minimise each row's log-loss times its cost, plus half the squared weights."""
    offsets, targets, costs = columns

    def objective(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        logits = offsets + matrix @ weights.astype(np.float32)
        loss = costs @ (np.logaddexp(0, logits) - targets * logits) + weights @ weights / 2
        errors = costs * (expit(logits) - targets)
        return float(loss), errors.astype(np.float32) @ matrix + weights

    start, options = np.zeros(matrix.shape[1]), {"maxcor": 5, "ftol": 1e-5, "maxiter": 200}
    with threadpool_limits(1):
        return np.asarray(
            minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x
        )
