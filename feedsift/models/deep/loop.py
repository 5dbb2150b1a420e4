"""The one training loop: partly labelled posts, early stopping, a progress bar."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from rich.console import Console
from rich.progress import Progress
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from feedsift.errors import FeedsiftError
from feedsift.models.deep.card import Epoch
from feedsift.models.deep.examples import calibration
from feedsift.models.deep.network import Network
from feedsift.models.deep.options import Options
from feedsift.models.deep.pieces import Indices, Pieces
from feedsift.models.deep.runner import Runner, highest_of_each_post
from feedsift.models.devices import has_bfloat16
from feedsift.models.interface import Scores, Training
from feedsift.models.labelled import Labels

_WARM_UP = 0.08  # of all steps
_SETTLED = 100  # steps before early stopping begins; until then, validation loss is mostly noise
_BATCHES_SORTED_TOGETHER = 24  # more wastes less on padding, and shuffles less


@dataclass(frozen=True)
class TrainingSet:
    pieces: Pieces
    labels: Labels


def fit(
    network: Network,
    training_set: TrainingSet,
    validation: TrainingSet | None,
    options: Options,
    epochs: int,
    training: Training,
) -> list[Epoch]:
    """Train in place, and leave the network with the weights of its best epoch."""
    random = np.random.default_rng(training.seed)
    steps = epochs * math.ceil(len(training_set.labels) / options.batch_size)
    stepper = _Stepper(network, options.learning_rate, steps)
    history: list[Epoch] = []
    best = _EarlyStopping(network)
    with Progress(console=Console(stderr=True), disable=not training.progress) as bar:
        task = bar.add_task("Training", total=steps)
        for epoch in range(1, epochs + 1):
            losses = []
            for rows in _batches(training_set.pieces, options.batch_size, random):
                losses.append(stepper.step(training_set.pieces.take(rows), training_set.labels))
                bar.update(task, advance=1, description=f"Epoch {epoch}, loss {losses[-1]:.3f}")
            settled = epoch * steps // epochs >= min(_SETTLED, steps)
            held_out = best.validate(validation, settled) if validation else None
            history.append(Epoch(float(np.mean(losses)), held_out))
            if best.epochs_since >= options.patience:
                break
    best.restore()
    return history


def predict(network: Network, pieces: Pieces) -> Scores:
    """Raw logits for each post, from a network that is being trained."""
    return highest_of_each_post(_piece_logits(network, pieces), pieces)


def _piece_logits(network: Network, pieces: Pieces) -> Scores:
    network.eval()
    with _mixed_precision(network):
        return Runner(network.head.weight.device).run(network, pieces)


def _mixed_precision(network: Network) -> torch.autocast:
    device = network.head.weight.device
    enabled = network.gains_from_bfloat16 and has_bfloat16(device)
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)


def _loss(logits: Tensor, labels: Tensor) -> Tensor:
    known = ~labels.isnan()
    return binary_cross_entropy_with_logits(logits[known], labels[known])


class _Stepper:
    def __init__(self, network: Network, rate: float, steps: int) -> None:
        self._network = network
        self._weights = [weight for weight in network.parameters() if weight.requires_grad]
        self._optimiser = torch.optim.AdamW(self._weights, lr=rate, fused=True)
        warm_up = max(1.0, _WARM_UP * steps)
        self._schedule = torch.optim.lr_scheduler.LambdaLR(
            self._optimiser, lambda step: min((step + 1) / warm_up, 1 - step / steps)
        )

    def step(self, pieces: Pieces, labels: Labels) -> float:
        if len(pieces) > 3 * len(np.unique(pieces.posts)):
            pieces = self._top_pieces(pieces)
        device = self._network.head.weight.device
        posts, owners = np.unique(pieces.posts, return_inverse=True)
        self._network.train()
        with _mixed_precision(self._network):
            logits = self._network(torch.from_numpy(pieces.padded()).to(device))
        logits = logits.masked_fill(torch.from_numpy(~pieces.serves).to(device), -math.inf)
        index = torch.from_numpy(owners).to(device).unsqueeze(1).expand_as(logits)
        highest = logits.new_full((len(posts), logits.shape[1]), -math.inf)
        highest = highest.scatter_reduce(0, index, logits, "amax")
        loss = _loss(highest, torch.from_numpy(labels[posts]).to(device))
        if not loss.isfinite():
            raise FeedsiftError("training diverged; lower the learning_rate option")
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._weights, 1.0)
        self._optimiser.step()
        self._optimiser.zero_grad()
        self._schedule.step()
        return loss.item()

    def _top_pieces(self, pieces: Pieces) -> Pieces:
        """Keep each post's top-scoring pieces. The others get no gradient, but cost memory."""
        logits = np.where(pieces.serves, _piece_logits(self._network, pieces), -np.inf)
        kept: list[int] = []
        for post in np.unique(pieces.posts):
            rows = np.flatnonzero(pieces.posts == post)
            kept.extend(np.unique(rows[logits[rows].argmax(axis=0)]))
        return pieces.take(np.array(kept))


class _EarlyStopping:
    """Keeps the epoch that is best once calibrated: raw loss rises while ranking still improves."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._loss = math.inf
        self._weights: dict[str, Tensor] = {}
        self.epochs_since = 0

    def validate(self, validation: TrainingSet, settled: bool) -> float:
        """Remember these weights if they are the best so far, and return their raw loss."""
        logits = predict(self._network, validation.pieces)
        slopes, intercepts = calibration(logits, validation.labels)
        labels = torch.from_numpy(validation.labels)
        loss = _loss(torch.from_numpy(logits * slopes + intercepts).float(), labels).item()
        self.epochs_since += settled
        if settled and loss < self._loss:
            self._loss, self.epochs_since = loss, 0
            self._weights = {
                name: weight.detach().clone()
                for name, weight in self._network.named_parameters()
                if weight.requires_grad
            }
        return _loss(torch.from_numpy(logits), labels).item()

    def restore(self) -> None:
        for name, weight in self._weights.items():
            self._network.get_parameter(name).data.copy_(weight)


def _batches(pieces: Pieces, size: int, random: np.random.Generator) -> Iterator[Indices]:
    """Rows of `pieces` for one epoch: shuffled, with posts of like length together."""
    tokens = np.bincount(pieces.posts, weights=pieces.lengths)
    rows_of = np.split(np.arange(len(pieces)), np.flatnonzero(np.diff(pieces.posts)) + 1)
    shuffled = random.permutation(len(tokens))
    groups = np.arange(len(shuffled)) // (size * _BATCHES_SORTED_TOGETHER)
    ordered = shuffled[np.lexsort((tokens[shuffled], groups))]
    for start in random.permutation(np.arange(0, len(ordered), size)):
        yield np.concatenate([rows_of[post] for post in ordered[start : start + size]])
