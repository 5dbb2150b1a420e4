"""Put the pool in the order that the query strategy asks for."""

from collections.abc import Sequence

import numpy as np

from feedsift.models.interface import Model
from feedsift.review.pool import Pool
from feedsift.settings import Settings
from feedsift.settings.policy import Policy
from feedsift.training.examples import Example
from feedsift.training.strategies import strategy
from feedsift.training.strategies.interface import Query, Seen

MAX_CANDIDATES = 2000
MAX_LABELLED = 1000  # the newest


def rank_pool(
    pool: Pool, model: Model, labelled: Sequence[Example], policy: Policy, settings: Settings
) -> None:
    """Doubt counts only for the detectors that act, or that are being taught."""
    waiting = pool.candidates(MAX_CANDIDATES)
    if len(waiting) < 2:
        return
    tables = (policy.thresholds_for(source) for source in (None, *policy.sources))
    detectors = sorted({name for table in tables for name in table} | settings.sampling.learning)
    posts = [Example.of(verdict["post"]) for _, verdict in waiting]
    unasked, known = (Seen(model, detectors, part) for part in (posts, labelled[-MAX_LABELLED:]))
    order = strategy(settings.trainer.strategy)(
        Query(unasked, known, len(posts), np.random.default_rng(0))
    )
    pool.rerank({waiting[row][0]: 1 - place / len(order) for place, row in enumerate(order)})
