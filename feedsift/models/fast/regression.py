"""Logistic regression, with a prior that says how freely each feature's weight may move."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from feedsift.models.fast.features import CONTACTS_AT, ROWS, TEXT_AT
from feedsift.models.fast.kernels import Floats
from feedsift.text.compiled import kernel

_CONTACT_FREEDOM = 0.5  # a scam's domain rarely comes back, so it must not take the credit
_SIGN_FREEDOM = 0.6  # more would fit unseen sources a little better, and known ones worse
_SETTLED = 1e-6  # it stops once a step gains less than this share of the loss
_HISTORY = 5  # the steps that L-BFGS remembers; more cost more time than they save


class LinearModel(NamedTuple):
    weights: Floats
    bias: float

    def logits(self, matrix: csr_array) -> Floats:
        return matrix @ self.weights + np.float32(self.bias)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Regression:
    """Fits a change to `base`. `firmness` holds back the weights that `base` is sure of."""

    base: LinearModel
    firmness: Floats | None
    passes: int
    rarity: float  # the power of IDF in a feature's freedom

    def fit(
        self, matrix: csr_array, truth: NDArray[np.bool_], costs: Floats, dropouts: Sequence[float]
    ) -> LinearModel:
        """The mean of a fit for each dropout. Each minimises every row's log-loss times its cost,
        plus half the squared scaled change."""
        freedom = _freedom(matrix, truth, self.rarity)
        if self.firmness is not None:
            freedom /= self.firmness
        used = np.flatnonzero(np.bincount(matrix.indices, minlength=ROWS))
        narrow = np.zeros(ROWS, np.int32)
        narrow[used] = np.arange(len(used))
        parts = matrix.data * freedom[matrix.indices], narrow[matrix.indices], matrix.indptr
        scaled = csr_array(parts, shape=(len(truth), len(used)))
        offsets = self.base.logits(matrix)
        found = [self._solve(scaled, offsets, truth, costs, dropout) for dropout in dropouts]
        weights = self.base.weights.copy()
        weights[used] = np.mean([weights[used] + one.weights * freedom[used] for one in found], 0)
        return LinearModel(weights, float(np.mean([self.base.bias + one.bias for one in found])))

    def _solve(
        self,
        matrix: csr_array,
        offsets: Floats,
        truth: NDArray[np.bool_],
        costs: Floats,
        dropout: float,
    ) -> LinearModel:
        starts, features = matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32)
        rows = starts, features, matrix.data, truth, costs.astype(np.float32)

        def objective(point: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            both = np.zeros((len(point), 2), np.float32)
            both[:, 0] = point
            loss = _loss(*rows, offsets, dropout / (1 - dropout), both)
            both[-1, 1] *= self.firmness is None  # going on from a model, its bias stays
            return loss + float(point @ point) / 2, point + both[:, 1]

        options = {"maxiter": self.passes, "maxcor": _HISTORY, "ftol": _SETTLED}
        with threadpool_limits(1):  # more gain little, and change the last digits
            start = np.zeros(matrix.shape[1] + 1)
            point = minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x
        return LinearModel(point[:-1].astype(np.float32), float(point[-1]))


@kernel
def _loss(
    starts: NDArray[np.uint64],
    features: NDArray[np.uint32],
    values: Floats,
    truth: NDArray[np.bool_],
    costs: Floats,
    offsets: Floats,
    noise: float,
    both: Floats,
) -> float:
    """The log-loss if features were dropped at random, with no sampling: the log-odds are then
    about normal (Wang and Manning, 2013). So no post may rest on a few telling words.

    `both` has each weight, the bias last, and gets its gradient beside it in one cache line.
    """
    total = 0.0
    for row in range(len(truth)):
        weighed = squared = np.float32(0)
        for at in range(starts[row], starts[row + 1]):
            term = values[at] * both[features[at], 0]
            weighed, squared = weighed + term, squared + term * term
        logit = float(weighed) + offsets[row] + both[-1, 0]
        spread = math.sqrt(1 + math.pi / 8 * noise * squared)
        flattened = logit / spread
        softplus = max(flattened, 0) + math.log1p(math.exp(-abs(flattened)))
        chance = math.exp(flattened - softplus)
        total += costs[row] * (spread * softplus - truth[row] * logit)
        by_logit = np.float32(costs[row] * (chance - truth[row]))
        by_spread = costs[row] * (softplus - flattened * chance)
        by_term = np.float32(by_spread * math.pi / 8 * noise / spread)
        both[-1, 1] += by_logit
        for at in range(starts[row], starts[row + 1]):
            value, feature = values[at], features[at]
            both[feature, 1] += value * (by_logit + by_term * value * both[feature, 0])
    return total


def _freedom(matrix: csr_array, truth: NDArray[np.bool_], power: float) -> Floats:
    """Rare features move most (IDF), and so do those that occur mostly with one answer
    (the naive Bayes ratio of Wang and Manning, 2012)."""
    in_yes = np.repeat(truth, np.diff(matrix.indptr))
    yes = np.bincount(matrix.indices[in_yes], minlength=ROWS)
    no = np.bincount(matrix.indices, minlength=ROWS) - yes
    rarity = (np.log((len(truth) + 1) / (yes + no + 1)) + 1) ** power
    rarity /= np.sqrt(np.average(rarity**2, weights=yes + no + 1e-9))
    rarity[:CONTACTS_AT], rarity[CONTACTS_AT:TEXT_AT] = _SIGN_FREEDOM, _CONTACT_FREEDOM
    used = np.count_nonzero(yes + no)
    ratio = (yes + 1) / (yes.sum() + used) * (no.sum() + used) / (no + 1)
    return np.asarray(rarity * np.sqrt(np.abs(np.log(ratio)) + 0.1), np.float32)
