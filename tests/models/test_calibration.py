import numpy as np
import pytest
from scipy.special import expit

from feedsift.models.calibration import fit_change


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
