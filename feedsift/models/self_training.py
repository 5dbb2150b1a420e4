"""Self-training: confident predictions on unlabelled posts become pseudo-labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from feedsift.models.interface import Architecture, Model, Scores, Training
from feedsift.models.threads import turn_texts
from feedsift.schema import LabelledPost, Post

_GUESSED = "feedsift:self-training"  # the source of a post that a model labelled
_CONFIDENT = 0.95
_CLOSER_BY = 0.5  # in cosine similarity, to one class's centre than to the other's


def is_guessed(post: Post) -> bool:
    """A pseudo-labelled post may be trained on, but never validated on."""
    return post.get("source") == _GUESSED


def as_guess(post: Post, labels: dict[str, bool]) -> LabelledPost:
    context = post.get("context")
    return LabelledPost(text=post["text"], context=context, source=_GUESSED, labels=labels)


def train_with_unlabelled(
    architecture: Architecture, posts: Sequence[LabelledPost], training: Training, rounds: int = 1
) -> Model:
    """Train, then train again `rounds` times with guesses for `training.unlabelled`.

    Each round guesses afresh, so an early mistake need not stay.
    """
    labelled = {post["text"] for post in posts}
    by_text = {post["text"]: post for post in training.unlabelled if post["text"] not in labelled}
    model = architecture.train(posts, training)
    for _ in range(rounds if by_text else 0):
        guessed = guess(model, posts, list(by_text.values()))
        if not guessed:
            break
        taken = {post["text"] for post in guessed}
        rest = [post for text, post in by_text.items() if text not in taken]
        model = architecture.train([*posts, *guessed], replace(training, unlabelled=rest))
    return model


def guess(
    model: Model, labelled: Sequence[LabelledPost], unlabelled: Sequence[Post]
) -> list[LabelledPost]:
    """The posts that the model is confident of, or that lie close to one class."""
    texts = [post["text"] for post in unlabelled]
    scores = model.score(texts, [turn_texts(post.get("context")) for post in unlabelled])
    known, unknown = model.embed([post["text"] for post in labelled]), model.embed(texts)
    centre = known.mean(axis=0)  # without centring, all cosine similarities are high
    known, unknown = _unit(known - centre), _unit(unknown - centre)
    guesses: list[dict[str, bool]] = [{} for _ in unlabelled]
    for name, column in zip(model.detectors, scores.T, strict=True):
        truth = np.array([post["labels"].get(name, np.nan) for post in labelled])
        yes, no = known[truth == 1], known[truth == 0]
        if not len(yes) or not len(no):
            continue
        leaning = unknown @ (_unit(yes.mean(axis=0)) - _unit(no.mean(axis=0)))
        for answer, rows in _surest(column, leaning, len(yes) / (len(yes) + len(no))).items():
            for row in rows:
                guesses[row][name] = answer
    pairs = zip(unlabelled, guesses, strict=True)
    return [as_guess(post, labels) for post, labels in pairs if labels]


def _surest(scores: Scores, leaning: NDArray[np.float32], share: float) -> dict[bool, list[int]]:
    """The most confident rows of each class, in the labels' ratio, so that neither takes over."""
    yes = (scores >= _CONFIDENT) | ((scores > 0.5) & (leaning >= _CLOSER_BY))
    no = (scores <= 1 - _CONFIDENT) | ((scores < 0.5) & (leaning <= -_CLOSER_BY))
    total = min(yes.sum() / share, no.sum() / (1 - share))
    rising = np.argsort(scores, kind="stable")
    return {
        True: rising[yes[rising]][::-1][: round(total * share)].tolist(),
        False: rising[no[rising]][: round(total * (1 - share))].tolist(),
    }


def _unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-9))
