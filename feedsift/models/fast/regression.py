"""Logistic regression, with a prior that says how freely each feature's weight may move."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array
from torch.nn.functional import softplus

from feedsift.models.fast.features import CONTACTS_AT, ROWS, TEXT_AT
from feedsift.models.fast.kernels import Floats
from feedsift.models.fast.network import FastNetwork, Features

_CONTACT_FREEDOM = 0.5  # a scam's domain rarely comes back, so it must not take the credit
_SIGN_FREEDOM = 0.45  # more would fit unseen sources a little better, and known ones worse
_SETTLED = 1e-4  # torch stops once a step changes the loss, or else every weight, by less


class Line(NamedTuple):
    weights: Floats
    bias: float

    def logits(self, matrix: csr_array) -> Floats:
        return matrix @ self.weights + np.float32(self.bias)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Regression:
    """Fits a change to `base`. `firmness` holds back the weights that `base` is sure of."""

    base: Line
    firmness: Floats | None
    device: torch.device
    passes: int

    def fit(
        self, matrix: csr_array, truth: NDArray[np.bool_], costs: Floats, dropouts: Sequence[float]
    ) -> Line:
        """The mean of a fit for each dropout. Each minimises every row's log-loss times its cost,
        plus half the squared scaled change."""
        freedom = _freedom(matrix, truth)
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
        return Line(weights, float(np.mean([self.base.bias + one.bias for one in found])))

    def _solve(
        self,
        matrix: csr_array,
        offsets: Floats,
        truth: NDArray[np.bool_],
        costs: Floats,
        dropout: float,
    ) -> Line:
        network = FastNetwork(np.zeros((matrix.shape[1], 1), np.float32), np.zeros(1, np.float32))
        network.to(self.device).bias.requires_grad_(self.firmness is None)
        features = Features(matrix, self.device)
        noise = matrix.power(2) * (dropout / (1 - dropout))
        noise.eliminate_zeros()
        variances = Features(noise, self.device)
        offset, target, cost = (
            torch.tensor(column, dtype=torch.float32, device=self.device)
            for column in (offsets, truth, costs)
        )
        optimiser = torch.optim.LBFGS(
            network.parameters(),
            max_iter=self.passes,
            history_size=10,
            tolerance_change=_SETTLED,
            line_search_fn="strong_wolfe",
        )

        def objective() -> torch.Tensor:
            optimiser.zero_grad()
            logits = network(features)[:, 0] + offset
            variance = variances.times(network.weights.square())[:, 0]
            loss = cost @ _expected_loss(logits, variance, target)
            loss = loss + sum(part.square().sum() for part in network.parameters()) / 2
            loss.backward()
            return loss

        with _one_thread():
            optimiser.step(objective)
        return Line(network.weights.detach().cpu().numpy()[:, 0], network.bias.item())


def _expected_loss(
    logits: torch.Tensor, variances: torch.Tensor, truth: torch.Tensor
) -> torch.Tensor:
    """The mean log-loss if features were dropped at random, with no sampling: the log-odds are
    then about normal (Wang and Manning, 2013). So no post may rest on a few telling words."""
    spread = torch.sqrt(1 + torch.pi / 8 * variances)
    return spread * softplus(logits / spread) - truth * logits


@contextmanager
def _one_thread() -> Iterator[None]:
    """More gain little here, spin when the machine is busy, and change the last digits."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _freedom(matrix: csr_array, truth: NDArray[np.bool_]) -> Floats:
    """Rare features move most (IDF), and so do those that occur mostly with one answer
    (the naive Bayes ratio of Wang and Manning, 2012)."""
    in_yes = np.repeat(truth, np.diff(matrix.indptr))
    yes = np.bincount(matrix.indices[in_yes], minlength=ROWS)
    no = np.bincount(matrix.indices, minlength=ROWS) - yes
    rarity = np.log((len(truth) + 1) / (yes + no + 1)) + 1
    rarity /= np.sqrt(np.average(rarity**2, weights=yes + no + 1e-9))
    rarity[:CONTACTS_AT], rarity[CONTACTS_AT:TEXT_AT] = _SIGN_FREEDOM, _CONTACT_FREEDOM
    used = np.count_nonzero(yes + no)
    ratio = (yes + 1) / (yes.sum() + used) * (no.sum() + used) / (no + 1)
    return np.asarray(rarity * np.sqrt(np.abs(np.log(ratio)) + 0.1), np.float32)
