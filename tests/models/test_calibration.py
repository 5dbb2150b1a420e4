import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from feedsift.models.calibration import fit_change, fit_platt


@pytest.mark.parametrize("seed", range(5))
def test_a_change_that_says_nothing_of_the_labels_is_not_multiplied(seed):
    random = np.random.default_rng(seed)
    before = random.normal(0, 4, 300)
    truth = random.random(300) < expit(before)
    slope, _ = fit_change(before, random.normal(0, 0.02, 300), truth, np.ones(300))
    assert slope == pytest.approx(1, abs=0.3)


def test_a_change_that_is_too_small_is_scaled_up_and_wrong_labels_are_counted():
    random = np.random.default_rng(0)
    before, change = random.normal(0, 4, (2, 5000))
    truth = (random.random(5000) < expit(before + change)) ^ (random.random(5000) < 0.05)
    slope, mistakes = fit_change(before, change / 3, truth, np.ones(5000))
    assert slope == pytest.approx(3, abs=0.3)
    assert mistakes == pytest.approx(0.05, abs=0.015)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("scale", [0.05, 1, 30])
def test_platt_scaling_agrees_with_scikit_learn(seed, scale):
    random = np.random.default_rng(seed)
    logits, weights = random.normal(0, 3, 400), random.uniform(0.1, 5, 400)
    truth = random.random(400) < expit(logits - 1)
    yes, no = truth.sum(), (~truth).sum()
    targets = np.where(truth, (yes + 1) / (yes + 2), 1 / (no + 2))
    reference = LogisticRegression(C=1e4, tol=1e-9).fit(
        np.tile(scale * logits, 2)[:, None],
        np.repeat([1, 0], 400),
        np.concatenate([weights * targets, weights * (1 - targets)]),
    )
    expected = (reference.coef_[0, 0], reference.intercept_[0])
    assert fit_platt(scale * logits, truth, weights) == pytest.approx(expected, rel=0.01)
