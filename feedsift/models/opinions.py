"""A cache of a deep model's scores by campaign, so that a CPU scores each campaign once."""

from collections.abc import Hashable, Sequence
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from feedsift.models.interface import Contexts, Model, Scores
from feedsift.text.templates import templates_of

_CACHE_SIZE = 50_000
_LONGEST = 2000  # characters; the template of a huge post would use up the budget
_SAME_LENGTH = 32  # characters
_SAME_SCORE = 2.0  # log-odds

_opinions: WeakKeyDictionary[Model, dict[Hashable, Scores]] = WeakKeyDictionary()


def opinion_keys(
    texts: Sequence[str], contexts: Contexts, fast_log_odds: NDArray[np.float64]
) -> list[Hashable]:
    """Each post's cache key. A template leaves out names and paths, where a lure could hide,
    so the key also holds the post's rough length and fast scores."""
    short = [text if len(text) <= _LONGEST else "" for text in texts]
    senders = [str(hash(text)) for text in texts]  # so a text with no template matches only itself
    templates = templates_of(short, senders)
    levels = (fast_log_odds // _SAME_SCORE).tolist()
    turns = contexts or [None] * len(texts)
    return [
        (template.key, len(text) // _SAME_LENGTH, hash(tuple(context or ())), *level)
        for template, text, context, level in zip(templates, texts, turns, levels, strict=True)
    ]


def recall(deep: Model, keys: Sequence[Hashable]) -> dict[Hashable, Scores]:
    known = _opinions.get(deep, {})
    return {key: opinion for key in keys if (opinion := known.get(key)) is not None}


def remember(deep: Model, fresh: dict[Hashable, Scores]) -> None:
    """A full cache is cleared: unlike LRU eviction, that needs no lock."""
    known = _opinions.setdefault(deep, {})
    if len(known) >= _CACHE_SIZE:
        known.clear()
    known.update(fresh)
