"""Put the pool in the order that the query strategy asks for."""

from collections.abc import Container, Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from feedsift.models.bundle import Bundle
from feedsift.models.fast import FastModel
from feedsift.review.pool import Pool
from feedsift.schema import Verdict
from feedsift.settings import Settings
from feedsift.settings.policy import Policy
from feedsift.training.examples import Example, columns, log_odds
from feedsift.training.strategies import strategy
from feedsift.training.strategies.interface import Query, ScoredPosts
from feedsift.training.thresholds import thresholds_of

MAX_CANDIDATES = 2000
MAX_LABELLED = 1000  # the newest
DISPUTED = 1.5  # log-odds, by which the deep model moved a fast score
_SURE = 0.02  # scores nearer than this to 0 or 1 are clipped: differences there do not matter


def rank_pool(
    pool: Pool, live: Bundle, labelled: Sequence[Example], policy: Policy, settings: Settings
) -> None:
    waiting = pool.candidates(MAX_CANDIDATES)
    if len(waiting) > 1:
        posts = [Example.of(verdict["post"]) for _, verdict in waiting]
        disputed = disputes(live, posts, [verdict for _, verdict in waiting], policy)
        order = in_order(posts, live.fast, labelled, policy, settings, disputed)
        pool.rerank({waiting[row][0]: 1 - place / len(order) for place, row in enumerate(order)})


def disputes(
    live: Bundle, posts: Sequence[Example], verdicts: Sequence[Verdict], policy: Policy
) -> set[int]:
    """The posts on which the fast and the deep model disagree, read from their verdicts."""
    rows = [row for row, verdict in enumerate(verdicts) if verdict.get("scored_by") == "deep"]
    asked = [posts[row] for row in rows]
    # A verdict may predate the labels, so it must differ from the fast score with and without them.
    now, before = (log_odds(model, asked) for model in (live.fast, live.uncorrected or live.fast))
    found: set[int] = set()
    for name in before:
        if thresholds_of(policy, name).acts:
            served = logit([verdicts[row]["scores"].get(name, np.nan) for row in rows])
            gaps = [np.abs(_bounded(served) - _bounded(fast[name])) for fast in (now, before)]
            found.update(compress(rows, np.minimum(*gaps) >= DISPUTED))
    return found


def _bounded(logits: NDArray[np.floating]) -> NDArray[np.floating]:
    return np.asarray(logits.clip(logit(_SURE), logit(1 - _SURE)))


def in_order(
    posts: Sequence[Example],
    model: FastModel,
    labelled: Sequence[Example],
    policy: Policy,
    settings: Settings,
    disputed: Container[int] = (),
) -> list[int]:
    """First the posts that unconfirmed labels would flag, then the disputed ones, then the rest.

    The strategy orders each group, by the detectors that act or are in `sampling.learning`.
    """
    tables = (policy.thresholds_for(source) for source in (None, *policy.sources))
    detectors = sorted({name for table in tables for name in table} | settings.sampling.learning)
    unasked, known = (
        ScoredPosts(model, detectors, part) for part in (posts, labelled[-MAX_LABELLED:])
    )
    query = Query(unasked, known, len(posts), np.random.default_rng(0))
    awaits = model.awaits_confirmation(*columns(posts))
    order = strategy(settings.trainer.strategy)(query).tolist()
    return sorted(order, key=lambda row: (not awaits[row], row not in disputed))
