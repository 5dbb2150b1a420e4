"""The smallest change to a fast model's weights that meets a set of demands on its scores.

A demand is one window of one post, and how far its log-odds must rise or may rise. The fit
minimises half the squared change plus a hinge loss for each demand. That is convex and starts
from the base each time, so a demand that is dropped leaves nothing behind.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from feedsift.models.fast.model import FastModel
from feedsift.models.interface import Contexts
from feedsift.text.compiled import kernel

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]

TOLERANCE = 0.1  # in log-odds
SWEEPS = 30
SWEEPS_OF_THE_BINDING = 8  # after each sweep over all demands; most never bind


class Demands(NamedTuple):
    """Row `i` asks for `sign[i] * (matrix[i] @ change) >= gap[i]`. Unopposed, it could move its
    own log-odds by `force[i]` at most: what is wrong about one post can only do so much."""

    matrix: csr_array
    sign: Floats
    gap: Floats
    force: Floats


@dataclass(frozen=True)
class Windows:
    """Posts as the model reads them for one detector, with the base's log-odds."""

    matrix: csr_array
    owner: NDArray[np.intp]
    logits: Floats

    def best(self) -> Mask:
        """The window that gives each post its score."""
        order = np.lexsort((-self.logits, self.owner))
        chosen = np.zeros(len(order), np.bool_)
        chosen[order[np.diff(self.owner[order], prepend=-1) > 0]] = True
        return chosen

    def best_of(self, posts: Mask) -> csr_array:
        return self.matrix[posts[self.owner] & self.best()]

    def of(self, posts: Mask) -> "Windows":
        rows = posts[self.owner]
        owner = np.cumsum(posts)[self.owner[rows]] - 1
        return Windows(self.matrix[rows], owner, self.logits[rows])

    def post_logits(self, change: Floats | None = None) -> Floats:
        return self.highest(self.logits if change is None else self.logits + self.matrix @ change)

    def highest(self, values: Floats) -> Floats:
        """For each post, the highest of its windows' values."""
        starts = np.flatnonzero(np.diff(self.owner, prepend=-1))
        return np.maximum.reduceat(values, starts) if len(starts) else values

    def lowest_mean(self, values: NDArray[np.uint8]) -> Floats:
        """For each post, the lowest of its windows' means over a value for each feature."""
        totals = np.concatenate([[0], np.cumsum(values[self.matrix.indices], dtype=np.int64)])
        means = np.diff(totals[self.matrix.indptr]) / np.diff(self.matrix.indptr).clip(1)
        return -self.highest(-means.astype(np.float32))

    def demands(self, rise: Mask, limit: Floats, force: Floats) -> tuple[Demands, NDArray[np.intp]]:
        """For each post: to score at least `limit` if it must `rise`, else at most. Also gives
        the post of each demand. A score is a maximum, so one window has to rise, but all have
        to fall."""
        rows = self.best() | ~rise[self.owner]
        owner = self.owner[rows]
        sign = np.where(rise[owner], 1, -1).astype(np.float32)
        gap = (sign * (limit[owner] - self.logits[rows])).astype(np.float32)
        return Demands(self.matrix[rows], sign, gap, force[owner].astype(np.float32)), owner


def read_windows(
    model: FastModel, detector: str, texts: Sequence[str], contexts: Contexts = None
) -> Windows:
    matrix, owner = model.design(texts, contexts, detector)
    column = model.detectors.index(detector)
    logits = matrix @ model.weights[:, column] + model.bias[column]
    return Windows(matrix, owner, logits.astype(np.float32))


class Problem:
    """Demands, laid out once for fitting any subset of them. A weight with twice the `freedom`
    costs a quarter as much to move."""

    def __init__(self, parts: Sequence[Demands], freedom: Floats) -> None:
        matrices, *columns = zip(*parts, strict=True)
        self._matrix = vstack(matrices, format="csr")
        self._matrix.data = self._matrix.data * freedom[self._matrix.indices]
        self._sign, self._gap, self._force = map(np.concatenate, columns)
        self._freedom = freedom

    def smallest_change(self, chosen: Mask) -> Floats:
        """By dual coordinate descent (Hsieh et al., 2008)."""
        matrix, force = self._matrix, self._force
        change, pull = np.zeros(matrix.shape[1], np.float32), np.zeros(len(force), np.float32)
        # Unsigned, so that the compiled loop need not look out for negative indices.
        starts, features = matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32)
        state = starts, features, matrix.data, self._sign, self._gap, force
        rows, shuffle = np.flatnonzero(chosen), np.random.default_rng(0).permutation
        for _ in range(SWEEPS):
            if _sweep(shuffle(rows), *state, pull, change) < TOLERANCE:
                break
            binding = np.flatnonzero((pull > 0) & (pull < force))
            for _ in range(SWEEPS_OF_THE_BINDING):
                if _sweep(shuffle(binding), *state, pull, change) < TOLERANCE:
                    break
        return change * self._freedom


@kernel
def _sweep(
    order: NDArray[np.intp],
    starts: NDArray[np.uint64],
    features: NDArray[np.uint32],
    values: Floats,
    sign: Floats,
    gap: Floats,
    force: Floats,
    pull: Floats,
    change: Floats,
) -> float:
    """Settle each demand in turn. Gives the furthest that one of them had to move."""
    furthest = 0.0
    for row in order:
        moved = size = np.float32(0)
        for at in range(starts[row], starts[row + 1]):
            moved += values[at] * change[features[at]]
            size += values[at] * values[at]
        if size == 0:
            continue
        wanted = pull[row] + gap[row] - sign[row] * moved
        step = min(max(wanted, 0.0), force[row]) - pull[row]
        if step != 0:
            pull[row] += step
            furthest = max(furthest, abs(step))
            scale = np.float32(sign[row] * step / size)
            for at in range(starts[row], starts[row + 1]):
                change[features[at]] += scale * values[at]
    return furthest
