"""Replay labelled posts as the moderator, to see how fast each query strategy learns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from msgspec.structs import replace

from feedsift.errors import FeedsiftError
from feedsift.models.fast import FastModel
from feedsift.models.labelled import label_matrix, validation_folds
from feedsift.models.self_training import guess
from feedsift.schema import LabelledPost
from feedsift.settings import Settings
from feedsift.text.campaigns import campaigns_of
from feedsift.training.anchors import choose_anchors
from feedsift.training.correction import UNKNOWN, Correction
from feedsift.training.examples import Example, log_odds
from feedsift.training.strategies import strategy
from feedsift.training.strategies.interface import Query, ScoredPosts

FOLDS = 4  # one is held out for scoring, unless test posts are given
GOAL = 0.95  # of the F1 that all labels reach
MAX_CANDIDATES = 20_000
MAX_GUESSED = 2_000


@dataclass(frozen=True)
class Plan:
    detector: str = "scam"
    budget: int = 200
    step: int = 20
    seeds: int = 3
    from_scratch: bool = False


@dataclass(frozen=True)
class Curve:
    """`f1[seed][i]` is the score after `labels[i]` answers."""

    strategy: str
    self_training: bool
    labels: list[int]
    f1: list[list[float]]

    @property
    def mean(self) -> list[float]:
        return list(map(float, np.mean(self.f1, axis=0)))

    def labels_to_reach(self, f1: float) -> int | None:
        reached = (count for count, mean in zip(self.labels, self.mean, strict=True) if mean >= f1)
        return next(reached, None)


class Simulation:
    """Uses the trainer's own refit and anchors. The replayed posts, without their labels, stand
    for the random sample. There is no gate, since this moderator is always right."""

    def __init__(
        self,
        base: FastModel,
        posts: Sequence[LabelledPost],
        test: Sequence[LabelledPost] | None,
        plan: Plan,
        settings: Settings,
    ) -> None:
        self.plan, self._policy = plan, settings.policy
        self._base = _forget(base, plan.detector) if plan.from_scratch else base
        replayed = _labelled_for(posts, plan.detector)
        self._test = _labelled_for(test or (), plan.detector)
        if test is None:
            held = validation_folds([post.text for post in replayed], FOLDS) == 0
            replayed, self._test = list(compress(replayed, ~held)), list(compress(replayed, held))
        self._truth = np.array([post.labels[plan.detector] for post in self._test], np.bool_)
        if not replayed or not self._truth.any():
            raise FeedsiftError(
                f'too few labels for "{plan.detector}": there must be posts to replay, and a yes '
                "among those that are scored; give more posts, or name another --detector"
            )
        drawn = np.random.default_rng(0).permutation(len(replayed))[:MAX_CANDIDATES]
        campaigns = campaigns_of([replayed[row].text for row in drawn])
        named = [
            replace(replayed[row], campaign=name)
            for row, name in zip(drawn, campaigns, strict=True)
        ]
        self._pool = list({post.campaign: post for post in named}.values())
        sample = [replace(post, labels={}) for post in named[: settings.trainer.anchors]]
        self._anchors = choose_anchors(sample)

    @property
    def sizes(self) -> tuple[int, int]:
        """How many campaigns can be asked about, and how many posts are scored."""
        return len(self._pool), len(self._test)

    def with_all_labels(self) -> float:
        return self._f1(self._fit(self._pool))

    def curve(self, name: str, self_training: bool = False) -> Curve:
        budget = min(self.plan.budget, len(self._pool))
        labels = [*range(0, budget, self.plan.step), budget]
        runs = [self.replay(name, labels, seed, self_training) for seed in range(self.plan.seeds)]
        return Curve(name, self_training, labels, [list(run) for run in runs])

    def replay(
        self, name: str, labels: Sequence[int], seed: int, self_training: bool = False
    ) -> Iterator[float]:
        """The F1 after each number of labels."""
        choose, rng = strategy(name), np.random.default_rng(seed)
        # Each seed sees another part of the pool, or a deterministic strategy would not vary.
        seen = rng.permutation(len(self._pool))[: max(len(self._pool) * 9 // 10, labels[-1])]
        waiting = [self._pool[row] for row in seen]
        model, answered = self._base, list[Example]()
        for count in labels:
            if count > len(answered):
                unasked, known = (
                    ScoredPosts(model, [self.plan.detector], part) for part in (waiting, answered)
                )
                asked = set(choose(Query(unasked, known, count - len(answered), rng)).tolist())
                answered = answered + [waiting[row] for row in sorted(asked)]
                waiting = [post for row, post in enumerate(waiting) if row not in asked]
                model = self._fit(answered)
                if self_training and waiting:
                    model = self._fit(self._guessed(model, answered, waiting) + answered)
            yield self._f1(model)

    def _guessed(
        self, model: FastModel, answered: list[Example], waiting: list[Example]
    ) -> list[Example]:
        known = [post.labelled_post() for post in answered]
        unknown = [replace(post, labels={}).labelled_post() for post in waiting[:MAX_GUESSED]]
        return [Example.labelled(post) for post in guess(model, known, unknown)]

    def _fit(self, examples: Sequence[Example]) -> FastModel:
        return Correction(self._base, examples, self._anchors, self._policy).fit(confirmed=True)

    def _f1(self, model: FastModel) -> float:
        """F1 on the test posts, at a threshold of 0.5."""
        logits = log_odds(model, self._test).get(self.plan.detector)
        said = np.zeros_like(self._truth) if logits is None else logits > 0
        return float(2 * (said & self._truth).sum() / (said.sum() + self._truth.sum()))


def detector_of(posts: Sequence[LabelledPost], named: str | None) -> str:
    """The one that was named, or else the first that the posts have labels for."""
    return named or next(iter(label_matrix(posts)[0]), Plan.detector)


def _forget(model: FastModel, detector: str) -> FastModel:
    if detector not in model.detectors:
        return model
    column = [model.detectors.index(detector)]
    return model.shifted(-model.weights[:, column], UNKNOWN - model.bias[column], [detector])


def _labelled_for(posts: Sequence[LabelledPost], detector: str) -> list[Example]:
    known = (post for post in posts if detector in post["labels"])
    return [
        replace(Example.of(post), labels={detector: post["labels"][detector]}) for post in known
    ]
