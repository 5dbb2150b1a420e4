"""Distillation: a fast model learns a deep teacher's scores for unlabelled posts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from rich.console import Console
from rich.progress import track

from feedsift.errors import FeedsiftError
from feedsift.models.bundle import Bundle
from feedsift.models.cascade import second_opinion
from feedsift.models.fast import FastModel
from feedsift.models.fast.training import train_weighted
from feedsift.models.interface import Scores, Training
from feedsift.models.self_training import as_guess
from feedsift.models.threads import turn_texts
from feedsift.schema import Post

_BATCH = 1000
# Soft labels have no label noise, so regularisation is weak. Rare words get no extra weight, since
# common ones generalise better. Padding is off: it would take a scam's "no" copy for harmless text.
_OPTIONS = {"c": "2000", "rarity": "0", "dropout": "0", "padding": "off"}


def distil(teacher: Bundle, training: Training) -> FastModel:
    """Each post of `training.unlabelled` counts as a yes by its score, and as a no by the rest."""
    if teacher.deep is None:
        raise FeedsiftError("the teacher has no deep model; name one that has, as `starter-deep`")
    posts = list({post["text"]: post for post in training.unlabelled}.values())
    if not posts:
        raise FeedsiftError("a teacher needs posts to teach with; name a file with --unlabelled")
    scores = served_scores(teacher, posts, training.progress)
    guesses, weights = [], []
    for name, column in zip(teacher.detectors, scores.T, strict=True):
        if name in teacher.deep.detectors:
            guesses += [as_guess(post, {name: yes}) for yes in (True, False) for post in posts]
            weights += [*column, *(1 - column)]
    options = _OPTIONS | dict(training.options)
    start = training.start or teacher.fast
    return train_weighted(guesses, weights, replace(training, start=start, options=options))


def served_scores(bundle: Bundle, posts: Sequence[Post], progress: bool = False) -> Scores:
    """The scores that the bundle would serve with no time budget."""
    parts = [np.empty((0, len(bundle.detectors)), np.float32)]
    starts, console = range(0, len(posts), _BATCH), Console(stderr=True)
    for start in track(starts, "Scoring", console=console, disable=not progress):
        batch = posts[start : start + _BATCH]
        texts = [post["text"] for post in batch]
        contexts = [turn_texts(post.get("context")) for post in batch]
        fast = bundle.fast.score(texts, contexts)
        parts.append(second_opinion(bundle, texts, contexts, fast, range(len(batch)), None)[0])
    return np.vstack(parts)
