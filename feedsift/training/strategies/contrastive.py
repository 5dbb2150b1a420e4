"""Contrastive sampling (Margatina et al., 2021): the posts that the model scores most unlike
their nearest labelled neighbours."""

import numpy as np
from scipy.special import rel_entr

from feedsift.training.strategies import entropy
from feedsift.training.strategies.interface import Order, Query, highest

NEIGHBOURS = 10


def choose(query: Query) -> Order:
    if not query.labelled:
        return entropy.choose(query)
    count = min(NEIGHBOURS, len(query.labelled))
    closeness = query.candidates.directions @ query.labelled.directions.T
    nearest = np.argpartition(-closeness, count - 1, axis=1)[:, :count]
    theirs, own = query.labelled.scores[nearest], query.candidates.scores[:, None]
    divergence = rel_entr(theirs, own) + rel_entr(1 - theirs, 1 - own)
    return highest(divergence.sum(axis=2).mean(axis=1), query)
