"""What a query strategy is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from feedsift.models.interface import Model
from feedsift.training.examples import Example, columns

Order = NDArray[np.intp]

_EPSILON = 1e-6  # keeps logarithms finite


@dataclass(frozen=True)
class ScoredPosts:
    """Posts with a model's scores and embeddings, each computed on first use."""

    model: Model
    detectors: Sequence[str]
    posts: Sequence[Example]

    def __len__(self) -> int:
        return len(self.posts)

    @cached_property
    def scores(self) -> NDArray[np.float64]:
        """A column for each of `detectors`; 0.5 for one that the model lacks."""
        scores = np.full((len(self), len(self.detectors)), 0.5)
        if self.posts:
            known = self.model.score(*columns(self.posts))
            for column, name in enumerate(self.detectors):
                if name in self.model.detectors:
                    scores[:, column] = known[:, self.model.detectors.index(name)]
        return scores.clip(_EPSILON, 1 - _EPSILON)

    @cached_property
    def directions(self) -> NDArray[np.float32]:
        """Embeddings of unit length, so that a dot product is a cosine."""
        embedded = self.model.embed([post.text for post in self.posts])
        return np.asarray(embedded / np.linalg.norm(embedded, axis=1, keepdims=True).clip(1e-9))


@dataclass(frozen=True)
class Query:
    """`candidates` are never empty, hold one post for each campaign, and at least `count`."""

    candidates: ScoredPosts
    labelled: ScoredPosts
    count: int
    rng: np.random.Generator


Strategy = Callable[[Query], Order]  # `count` candidates, the most useful first


def highest(usefulness: NDArray[np.floating], query: Query) -> Order:
    """The most useful candidates. Ties are broken at random, so input order has no effect."""
    shuffled = query.rng.permutation(len(usefulness))
    return shuffled[np.argsort(-usefulness[shuffled], kind="stable")[: query.count]]
