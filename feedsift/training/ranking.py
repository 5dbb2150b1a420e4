"""Put the pool in the order that the query strategy asks for."""

from collections.abc import Sequence

import numpy as np

from feedsift.models.fast import FastModel
from feedsift.review.pool import Pool
from feedsift.settings import Settings
from feedsift.settings.policy import Policy
from feedsift.training.examples import Example, columns
from feedsift.training.strategies import strategy
from feedsift.training.strategies.interface import Query, Seen

MAX_CANDIDATES = 2000
MAX_LABELLED = 1000  # the newest


def rank_pool(
    pool: Pool, model: FastModel, labelled: Sequence[Example], policy: Policy, settings: Settings
) -> None:
    waiting = pool.candidates(MAX_CANDIDATES)
    if len(waiting) > 1:
        posts = [Example.of(verdict["post"]) for _, verdict in waiting]
        order = in_order(posts, model, labelled, policy, settings)
        pool.rerank({waiting[row][0]: 1 - place / len(order) for place, row in enumerate(order)})


def in_order(
    posts: Sequence[Example],
    model: FastModel,
    labelled: Sequence[Example],
    policy: Policy,
    settings: Settings,
) -> list[int]:
    """First the posts that unconfirmed labels would flag. Doubt counts only for the detectors
    that act, or that are being taught."""
    tables = (policy.thresholds_for(source) for source in (None, *policy.sources))
    detectors = sorted({name for table in tables for name in table} | settings.sampling.learning)
    unasked, known = (Seen(model, detectors, part) for part in (posts, labelled[-MAX_LABELLED:]))
    query = Query(unasked, known, len(posts), np.random.default_rng(0))
    awaits = model.awaits_confirmation(*columns(posts))
    return sorted(
        strategy(settings.trainer.strategy)(query).tolist(), key=lambda row: not awaits[row]
    )
