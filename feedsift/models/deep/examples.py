"""The training set, and the validation set for early stopping and calibration."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from feedsift.errors import FeedsiftError
from feedsift.models.calibration import FEWEST_OF_EACH, fit_platt
from feedsift.models.deep.pieces import Indices
from feedsift.models.interface import CONTEXTUAL, Scores, Training
from feedsift.models.labelled import Labels, label_matrix, validation_folds
from feedsift.models.self_training import is_guessed
from feedsift.models.threads import SCAM, thread_in, turn_texts
from feedsift.schema import LabelledPost, Post

_MOST_HELD_OUT = 2000


@dataclass(frozen=True)
class Examples:
    """A label between 0 and 1 is an earlier model's score."""

    texts: list[str]
    contexts: list[list[str] | None]
    labels: Labels

    @classmethod
    def of(cls, posts: Sequence[Post], labels: Labels) -> Self:
        contexts = [turn_texts(post.get("context")) for post in posts]
        return cls([post["text"] for post in posts], contexts, labels)

    def __add__(self, other: "Examples") -> "Examples":
        labels = np.vstack([self.labels, other.labels])
        return Examples(self.texts + other.texts, self.contexts + other.contexts, labels)

    def take(self, rows: Indices) -> "Examples":
        contexts = [self.contexts[row] for row in rows]
        return Examples([self.texts[row] for row in rows], contexts, self.labels[rows])


def split_examples(
    posts: Sequence[LabelledPost], training: Training, padded: float
) -> tuple[tuple[str, ...], Examples, Examples | None]:
    """The detectors, the examples to fit, and those held out if there are enough for that."""
    posts = [part for post in posts for part in _as_served(post) if part["labels"]]
    if not posts:
        raise FeedsiftError("no post has a label, so there is nothing to train on")
    named, answers = label_matrix(posts)
    inherited = training.start.detectors if training.start else ()
    detectors = tuple(dict.fromkeys([*inherited, *named]))
    labels = np.full((len(posts), len(detectors)), np.nan, np.float32)
    labels[:, [detectors.index(name) for name in named]] = answers
    for name, column in zip(detectors, labels.T, strict=True):
        if name not in inherited and not {0, 1} <= set(column):
            raise FeedsiftError(f'"{name}" needs posts labelled true and posts labelled false')
    examples = Examples.of(posts, labels)
    held = _held_out(examples, training.seed) & ~np.array([is_guessed(post) for post in posts])
    validation = examples.take(np.flatnonzero(held)) if held.any() else None
    fitted = _with_anchors(examples.take(np.flatnonzero(~held)), training)
    return detectors, fitted + _diluted(fitted, detectors, padded, training.seed), validation


def _as_served(post: LabelledPost) -> Iterator[LabelledPost]:
    """One detector reads the author's earlier turns with the text, and the others do not."""
    labels = dict(post["labels"])
    if SCAM in labels and (thread := thread_in(post)):
        yield post | {"text": thread, "context": None, "labels": {SCAM: labels.pop(SCAM)}}
    yield post | {"labels": labels}


def _held_out(examples: Examples, seed: int) -> NDArray[np.bool_]:
    """A tenth, unless that is too few to judge by."""
    folds = max(10, len(examples.texts) // _MOST_HELD_OUT)
    held = validation_folds(examples.texts, folds, seed) == 0
    fewest = np.minimum(*((examples.labels[held] == answer).sum(axis=0) for answer in (0, 1)))
    too_rare = fewest < FEWEST_OF_EACH
    if too_rare.all() or held.mean() > 0.5:
        return np.zeros(len(held), bool)
    return np.asarray(held & ~np.isnan(examples.labels[:, ~too_rare]).all(axis=1))


def _with_anchors(examples: Examples, training: Training) -> Examples:
    """Fill missing labels with the starting model's scores, against catastrophic forgetting.

    Otherwise a few labels that all say "scam" make a scam of everything, and a detector without
    new labels drifts as the layers under it change.
    """
    if training.start is None:
        return examples
    unknown = np.full((len(training.unlabelled), examples.labels.shape[1]), np.nan, np.float32)
    anchored = examples + Examples.of(training.unlabelled, unknown)
    inherited = anchored.labels[:, : len(training.start.detectors)]
    rows = np.flatnonzero(np.isnan(inherited).any(axis=1))
    incomplete = anchored.take(rows)
    scores = training.start.score(incomplete.texts, incomplete.contexts)
    inherited[rows] = np.where(np.isnan(inherited[rows]), scores, inherited[rows])
    return anchored


def _diluted(examples: Examples, detectors: Sequence[str], share: float, seed: int) -> Examples:
    """Augmentation: copies of some posts between harmless ones, as in a scam hidden in filler."""
    random = np.random.default_rng(seed)
    labels = np.where([name in CONTEXTUAL for name in detectors], np.nan, examples.labels)
    labelled = ~np.isnan(labels).all(axis=1)
    harmless = np.flatnonzero(labelled & ~(labels >= 0.5).any(axis=1))
    rows = np.flatnonzero(labelled & (random.random(len(labels)) < share) & bool(len(harmless)))
    texts = []
    for row in rows:
        members = random.permutation([row, *random.choice(harmless, random.integers(1, 4))])
        texts.append(" ".join(examples.texts[member] for member in members))
    return Examples(texts, [None] * len(rows), labels[rows].astype(np.float32))


def calibration(logits: Scores, labels: Labels) -> tuple[list[float], list[float]]:
    """Each detector's slope and intercept."""
    known = ~np.isnan(labels)
    curves = [
        fit_platt(logits[rows, column], labels[rows, column]) for column, rows in enumerate(known.T)
    ]
    return [slope for slope, _ in curves], [intercept for _, intercept in curves]
