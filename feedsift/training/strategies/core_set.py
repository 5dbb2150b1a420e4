"""Core-set: each next post is the one furthest from all that are labelled or already chosen."""

import numpy as np

from feedsift.training.strategies.interface import Order, Query


def choose(query: Query) -> Order:
    shuffled = query.rng.permutation(len(query.candidates))
    directions = query.candidates.directions[shuffled]
    closeness = np.full(len(directions), -1, np.float32)
    if query.labelled:
        closeness = (directions @ query.labelled.directions.T).max(axis=1)
    chosen = []
    for _ in range(query.count):
        furthest = int(closeness.argmin())
        chosen.append(furthest)
        closeness = np.maximum(closeness, directions @ directions[furthest])
        closeness[furthest] = np.inf
    return shuffled[chosen]
