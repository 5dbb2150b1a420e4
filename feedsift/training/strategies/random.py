"""Random sampling: the baseline that the others have to beat."""

from feedsift.training.strategies.interface import Order, Query


def choose(query: Query) -> Order:
    return query.rng.permutation(len(query.candidates))[: query.count]
