"""Least confidence: the posts whose likeliest set of answers is the least likely."""

import numpy as np

from feedsift.training.strategies.interface import Order, Query, highest


def choose(query: Query) -> Order:
    scores = query.candidates.scores
    return highest(1 - np.maximum(scores, 1 - scores).prod(axis=1), query)
