"""Live precision and recall of flags, from the labelled part of the random sample.

Moderators label flagged, unsure and passed posts at different rates. So each of the three gets
its own share of scams from its labels, and its share of the traffic from the whole sample.
Every post weighs the inverse of the chance that it had of being sampled.
"""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from feedsift.labels.records import Sampled
from feedsift.pipeline.policy import ACTIONS, FLAG, PASS
from feedsift.schema import Action

DRAWS = 4000
PRIOR = 0.5  # the Jeffreys prior


class Estimate(Struct):
    """With its 95 % interval."""

    value: float
    low: float
    high: float


class Accuracy(Struct):
    labelled: dict[Action, int]
    precision: Estimate | None
    recall: Estimate | None


def accuracy(
    labelled: Sequence[Sampled], traffic: Sequence[tuple[Action, float]], acting: Collection[str]
) -> Accuracy:
    """`traffic` has the action and the sampling probability of recent sampled posts."""
    # A flagged or unsure post counts wherever it was answered. A passed one counts only if it was
    # shown as a random sample: one that came by a burst or a report would bias the estimate.
    by_chance = [one for one in labelled if one.why == "sample" or one.action != "pass"]
    rows = [one for one in by_chance if not one.labels.keys().isdisjoint(acting)]
    strata = [[one for one in rows if one.action == action] for action in ACTIONS]
    random = np.random.default_rng(0)
    rates, rate_draws = zip(*(_rate(each, acting, random) for each in strata), strict=True)
    counts = dict(zip(ACTIONS, map(len, strata), strict=True))
    if not strata[FLAG]:
        return Accuracy(counts, None, None)
    precision = _estimate(rates[FLAG], rate_draws[FLAG])
    sizes, size_draws = _sizes(traffic or [(one.action, one.probability) for one in rows], random)
    found, found_draws = sizes * rates, size_draws * np.array(rate_draws)
    if not (strata[PASS] and found.sum()):
        return Accuracy(counts, precision, None)
    recall = _estimate(found[FLAG] / found.sum(), found_draws[FLAG] / found_draws.sum(axis=0))
    return Accuracy(counts, precision, recall)


def _effective_size(weights: NDArray[Any]) -> float:
    """Kish's effective sample size."""
    return float(weights.sum() ** 2 / (weights**2).sum()) if len(weights) else 0


def _rate(
    rows: Sequence[Sampled], acting: Collection[str], random: np.random.Generator
) -> tuple[float, NDArray[Any]]:
    weights = np.array([1 / one.probability for one in rows])
    truth = [any(map(one.labels.get, acting)) for one in rows]
    rate, size = (
        float(np.average(truth, weights=weights)) if rows else 0.5,
        _effective_size(weights),
    )
    return rate, random.beta(PRIOR + rate * size, PRIOR + (1 - rate) * size, DRAWS)


def _sizes(
    traffic: Sequence[tuple[Action, float]], random: np.random.Generator
) -> tuple[NDArray[Any], NDArray[Any]]:
    weights = np.array([1 / probability for _, probability in traffic])
    codes = [ACTIONS.index(action) for action, _ in traffic]
    shares = np.bincount(codes, weights, len(ACTIONS)) / weights.sum()
    return shares, random.dirichlet(PRIOR + shares * _effective_size(weights), DRAWS).T


def _estimate(value: float, draws: NDArray[Any]) -> Estimate:
    low, high = np.quantile(draws, [0.025, 0.975])
    return Estimate(float(value), float(min(low, value)), float(max(high, value)))
