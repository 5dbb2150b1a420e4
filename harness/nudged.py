"""Versions to swap between, with no training."""

from functools import cache

import numpy as np

from feedsift.models.bundle import Bundle, load_bundle


@cache
def starter() -> Bundle:
    return load_bundle()


def nudged(steps: int) -> Bundle:
    """The starter with `scam` a little less likely, and its largest weight a little larger, so
    that no file is shared with another version."""
    model = starter().fast
    weights = model.weights[:, [model.detectors.index("scam")]]
    delta = np.zeros_like(weights)
    delta[weights.argmax()] = 0.01 * steps
    return Bundle.of(model.shifted(delta, np.array([-0.001 * steps], np.float32), ["scam"]))
