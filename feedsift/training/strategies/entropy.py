"""Entropy: the posts whose scores have the highest entropy, summed over the detectors."""

from scipy.special import entr

from feedsift.training.strategies.interface import Order, Query, highest


def choose(query: Query) -> Order:
    scores = query.candidates.scores
    return highest((entr(scores) + entr(1 - scores)).sum(axis=1), query)
