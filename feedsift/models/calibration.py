"""Calibration: from a model's raw log-odds to probabilities that match observed rates."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

FEWEST_OF_EACH = 10  # answers, yes and no, below which a fitted curve would be noise
_BINS = 10
_SLOPE_PENALTY = 1e-4  # keeps the fit defined when all logits are equal
_MAX_SLOPE, _MAX_NOISE = 6.0, 0.25


def fit_platt(
    logits: ArrayLike, truth: ArrayLike, weights: ArrayLike | None = None
) -> tuple[float, float]:
    """The slope and intercept that calibrate held-out logits; (1, 0) if there are too few."""
    from scipy.optimize import minimize
    from scipy.special import expit

    raw, yes = np.asarray(logits, np.float64), np.asarray(truth, bool)
    positives, negatives = yes.sum(), (~yes).sum()
    if min(positives, negatives) < FEWEST_OF_EACH:
        return 1.0, 0.0
    # Platt's softened targets keep the slope finite when the two classes do not overlap.
    targets = np.where(yes, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    counts = np.ones(len(raw)) if weights is None else np.asarray(weights, np.float64)

    def loss_and_gradient(point: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        slope, intercept = point
        odds = slope * raw + intercept
        loss = counts @ (np.logaddexp(0, odds) - targets * odds) + _SLOPE_PENALTY * slope**2 / 2
        errors = counts * (expit(odds) - targets)
        return loss, np.array([errors @ raw + _SLOPE_PENALTY * slope, errors.sum()])

    slope, intercept = minimize(loss_and_gradient, (0, 0), jac=True, method="L-BFGS-B").x
    if slope <= 0:  # the logits predict nothing, so only the base rate is known
        share = np.average(targets, weights=counts)
        return 0.0, float(np.log(share / (1 - share)))
    return float(slope), float(intercept)


def fit_change(
    before: NDArray[np.floating], change: NDArray[np.floating], truth: ArrayLike, weights: ArrayLike
) -> tuple[float, float]:
    """The slope for a change of log-odds, and the share of labels that are wrong at random.

    A plain fit would absorb label noise by shrinking every score, so few posts would be flagged.
    The slope has a normal prior around 1, or a chance gain on a few posts would make it steep.
    """
    from scipy.optimize import minimize

    def loss(point: NDArray[np.float64]) -> float:
        prior = (point[0] - 1) ** 2 / (2 * len(change))
        return float(log_loss(before + point[0] * change, truth, weights, point[1]) + prior)

    slope, mistakes = minimize(loss, (1, 0.01), bounds=((0, _MAX_SLOPE), (0, _MAX_NOISE))).x
    return float(slope), float(mistakes)


def log_loss(logits: ArrayLike, truth: ArrayLike, weights: ArrayLike, mistakes: float = 0) -> float:
    """The weighted mean, assuming that the share `mistakes` of the labels is flipped at random."""
    agreement = np.where(truth, 1, -1) * np.asarray(logits, np.float64).clip(-50, 50)
    chances = mistakes + (1 - 2 * mistakes) / (1 + np.exp(-agreement))
    return float(np.average(-np.log(chances), weights=np.asarray(weights)))


def expected_calibration_error(probabilities: ArrayLike, truth: ArrayLike) -> float:
    """The mean gap between score and outcome, over ten bins of equal width."""
    scores = np.asarray(probabilities, np.float64)
    bins = np.minimum((scores * _BINS).astype(int), _BINS - 1)
    gaps = np.bincount(bins, weights=scores - np.asarray(truth, np.float64))
    return float(np.abs(gaps).sum() / len(scores))
