"""A base that has not seen the posts that are replayed on it, and a trainer without servers."""

import random
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks import corpus
from feedsift.models.bundle import Bundle, load_bundle
from feedsift.models.fast import FastModel
from feedsift.models.labelled import validation_folds
from feedsift.registry.versions import Coverage
from feedsift.settings import Settings
from feedsift.text.campaigns import campaigns_of
from feedsift.training.anchors import choose_anchors
from feedsift.training.examples import Example
from feedsift.training.proposals import RefitInputs, propose
from recipe.build import build
from recipe.sources import original_rows, read_sets, varied_rows

SETTINGS = Settings()
LINES = SETTINGS.policy.thresholds_for()["scam"]
NEW_SOURCES = ("sms_philippines", "x_posts", "sms_english", "sms_thailand", "sms_indonesia")
_IN_THEIR_LANGUAGES = ("thai", "indonesian", "tagalog", "th", "id", "ms", "tl")
_FEED = ("figlang_twitter", "isarcasm_english", "sarc_reddit")  # posts with no scams among them
_SCORED, _REPLAYED = 0, 1  # of four folds of each set; the base has the other two

Answers = list[tuple[str, bool]]


class Data:
    """The base is the starter's recipe without the new sources, without the model-written posts
    in their languages, and without half of every other real set."""

    def __init__(self, folder: Path, tuning: bool) -> None:
        self._folder, self._tuning = folder, tuning
        self._train = read_sets(folder, "train")
        self._test = {} if tuning else read_sets(folder, "test")
        self._folds = cache(self._folds_of)
        self.sources = [
            name
            for name, posts in self._train.items()
            if "spam" in posts[0]["labels"] or "scam" in posts[0]["labels"]
        ]

    def replayed(self, *names: str) -> Answers:
        found = []
        for name in names:
            folds = {1, 2, 3} if name in (*NEW_SOURCES, *_FEED) else {_REPLAYED}
            found += self._answers(name, folds if self._tuning else folds | {_SCORED})
        return found

    def scored(self, *names: str) -> Answers:
        if self._tuning:
            return [answer for name in names for answer in self._answers(name, {_SCORED})]
        return [answer for name in names for answer in _answering(name, self._test[name])]

    @cached_property
    def feed(self) -> list[str]:
        return [text for text, _ in self.replayed(*_FEED)]

    @cached_property
    def base(self) -> FastModel:
        """Kept between runs."""
        folder = corpus.cached(self._folder, "base-for-replays")
        if not folder.exists():
            left_out = {text for name in self.sources for text, _ in self._answers(name, {0, 1})}
            rows = [
                row._replace(post=row.post | {"labels": {"scam": row.post["labels"]["scam"]}})
                for row in original_rows(self._folder)
                if row.source.rpartition("/")[2] not in NEW_SOURCES + _IN_THEIR_LANGUAGES
                and "scam" in row.post["labels"]
                and row.post["text"] not in left_out
            ]
            Bundle.of(build([*rows, *varied_rows(rows)])).save(folder)
        return load_bundle(folder).fast

    def _folds_of(self, name: str) -> np.ndarray:
        return validation_folds([post["text"] for post in self._train[name]], 4)

    def _answers(self, name: str, folds: set[int]) -> Answers:
        posts = zip(self._train[name], self._folds(name), strict=True)
        return _answering(name, [post for post, fold in posts if fold in folds])


def _answering(name: str, posts: Sequence[dict]) -> Answers:
    said = (
        (post["text"], post["labels"].get("scam", name not in _FEED and None)) for post in posts
    )
    return [(text, answer) for text, answer in said if answer is not None]


@cache
def example(text: str) -> Example:
    return Example(text, campaign=campaigns_of([text])[0])


class Learner:
    """The trainer's rounds, gate included."""

    def __init__(self, base: FastModel, sample: Sequence[str]) -> None:
        self.base = self.live = base
        self.labels: list[Example] = []
        self.learnt = Coverage()
        self._anchors = choose_anchors(list(map(example, sample)))

    def learn(self, answers: Answers, from_pool: bool = False) -> FastModel:
        self.labels = self.labels + [
            replace(example(text), labels={"scam": answer}, offset=offset, from_pool=from_pool)
            for offset, (text, answer) in enumerate(answers, len(self.labels))
        ]
        given = self.base, self.live, self.learnt, self.labels, self._anchors
        accepted, _ = propose(RefitInputs(*given, SETTINGS.policy, SETTINGS.trainer))
        self.live, self.learnt = accepted.model, accepted.labels
        return self.live


def scores(model: FastModel, texts: Sequence[str]) -> np.ndarray:
    return model.score(texts)[:, model.detectors.index("scam")]


def figures(model: FastModel, answers: Answers) -> np.ndarray:
    """F1; the share of scams flagged, and stopped; the same of honest posts. All in per cent."""
    found, truth = scores(model, [text for text, _ in answers]), np.array([a for _, a in answers])
    f1 = 2 * (truth & (found >= 0.5)).sum() / (truth.sum() + (found >= 0.5).sum())
    lines = (LINES.flag, LINES.review)
    shares = [np.mean(found[rows] >= line) for rows in (truth, ~truth) for line in lines]
    return 100 * np.array([f1, *shares])


def some(items: Sequence, count: int, seed: int) -> list:
    return random.Random(seed).sample(items, min(count, len(items)))


def with_mistakes(answers: Answers, share: float, seed: int) -> Answers:
    draw = random.Random(f"mistakes {seed}")
    return [(text, answer != (draw.random() < share)) for text, answer in answers]
