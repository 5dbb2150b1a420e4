"""What one detector is fitted to: for each post, the windows that have decided its score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from feedsift.models.fast.features import Extractor
from feedsift.models.fast.kernels import Floats
from feedsift.models.fast.reading import listings, one_window_each, stacked

FOLDS = NEVER_HELD_OUT = 5
_MOST_PADDED = 4000  # posts of each answer
_PADDING = (200, 3000)  # characters
_PADDED_YES, _PADDED_NO = 0.3, 0.5  # weights: a long post is far more often honest than padded


class Examples(NamedTuple):
    """A row for each window. `posts` says which labelled post it teaches about."""

    matrix: csr_array
    posts: NDArray[np.int64]
    weights: Floats


@dataclass(frozen=True)
class TrainingSet:
    """The labelled posts of one detector."""

    texts: Sequence[str]
    contexts: Sequence[Sequence[str] | None]
    truth: NDArray[np.bool_]
    weights: Floats
    folds: NDArray[np.int64]  # which of them are held out together; NEVER_HELD_OUT for the rest
    contextual: bool

    def mean_windows(self, extractor: Extractor) -> Examples:
        matrix = one_window_each(extractor, self.texts, self.contexts, self.contextual, None)
        return Examples(matrix, np.arange(len(self.texts)), self.weights)

    def logits(self, extractor: Extractor, weights: Floats, posts: NDArray[np.int64]) -> Floats:
        texts = [self.texts[post] for post in posts]
        contexts = [self.contexts[post] for post in posts]
        logits: Floats = (
            one_window_each(extractor, texts, contexts, self.contextual, weights) @ weights
        )
        return logits


@dataclass(frozen=True)
class LongPosts:
    """Posts of several windows: the long ones, and copies of others buried in harmless text.

    They teach that a part of a scam is enough, and that no part of an honest post is.
    """

    texts: list[str]
    posts: NDArray[np.int64]
    weights: Floats
    is_long: NDArray[np.bool_]  # for each labelled post

    @classmethod
    def of(
        cls, training_set: TrainingSet, extractor: Extractor, random: np.random.Generator, pad: bool
    ) -> Self:
        owners = [
            part.owners for part in listings(extractor, training_set.texts, None, contextual=False)
        ]
        is_long = np.bincount(np.concatenate(owners)) > 1
        long = np.flatnonzero(is_long)
        texts = [training_set.texts[post] for post in long.tolist()]
        padded = _sample(training_set.truth, random) if pad else long[:0]
        harmless = _harmless_by_fold(training_set)
        padded = padded[np.isin(training_set.folds[padded], list(harmless))]
        texts += [
            _padded(training_set.texts[p], harmless[training_set.folds[p]], random) for p in padded
        ]
        share = np.where(training_set.truth[padded], _PADDED_YES, _PADDED_NO).astype(np.float32)
        weights = np.append(training_set.weights[long], share * training_set.weights[padded])
        return cls(texts, np.append(long, padded), weights, is_long)

    def highest_windows(self, extractor: Extractor, weights: Floats) -> Examples:
        return Examples(
            one_window_each(extractor, self.texts, None, False, weights), self.posts, self.weights
        )


def together(first: Examples, rounds: Sequence[Examples]) -> Examples:
    """Windows of earlier rounds are kept. Without them, the next fit would raise their weights
    again."""
    parts = [first, *rounds]
    weights = [first.weights, *(part.weights / np.float32(len(rounds)) for part in rounds)]
    posts = np.concatenate([part.posts for part in parts])
    return Examples(stacked([part.matrix for part in parts]), posts, np.concatenate(weights))


def _harmless_by_fold(training_set: TrainingSet) -> dict[int, list[str]]:
    """A post is padded from its own fold, or held-out posts would be trained on as padding."""
    harmless: dict[int, list[str]] = {}
    for post in np.flatnonzero(~training_set.truth).tolist():
        harmless.setdefault(training_set.folds[post], []).append(training_set.texts[post])
    return harmless


def _sample(truth: NDArray[np.bool_], random: np.random.Generator) -> NDArray[np.int64]:
    answers = (np.flatnonzero(truth), np.flatnonzero(~truth))
    return np.concatenate([random.permutation(posts)[:_MOST_PADDED] for posts in answers])


def _padded(text: str, harmless: Sequence[str], random: np.random.Generator) -> str:
    wanted = np.exp(random.uniform(*np.log(_PADDING)))
    parts: list[str] = []
    while wanted > 0:
        parts.append(harmless[int(random.integers(len(harmless)))][: _PADDING[1]])
        wanted -= len(parts[-1]) + 1
    anywhere = int(random.integers(len(parts) + 1))
    parts.insert(random.choice([0, len(parts), anywhere]), text)
    return " ".join(parts)
