"""Models' figures on labelled files, as `feedsift evaluate` prints them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from feedsift.models.evaluation import (
    Ranking,
    Wish,
    intervals,
    resample,
    rounded,
    suggest_thresholds,
)
from feedsift.models.interface import Scores
from feedsift.models.labelled import label_matrix
from feedsift.schema import LabelledPost
from feedsift.settings.policy import Thresholds

Summary = dict[str, Any]  # plain JSON


@dataclass(frozen=True)
class Scored:
    """One model's scores for all the posts, in the order of the files."""

    name: str
    version: str
    detectors: tuple[str, ...]
    scores: Scores
    unfamiliar: float | None = None  # the share of the posts that are unfamiliar to its fast model


@dataclass(frozen=True)
class Assessment:
    files: Mapping[str, Sequence[LabelledPost]]
    thresholds: Mapping[str, Thresholds]  # the policy's
    threshold: float = 0.5  # for precision, recall and F1
    wish: Wish = Wish()  # noqa: RUF009 (it is frozen)
    resamples: int = 200

    @property
    def posts(self) -> list[LabelledPost]:
        return [post for posts in self.files.values() for post in posts]

    def summaries(self, models: Sequence[Scored]) -> list[Summary]:
        """Each model after the first is also compared with the first that has its detector."""
        detectors, labels = label_matrix(self.posts)
        found: list[Summary] = [
            {"model": m.name, "version": m.version, "unfamiliar": m.unfamiliar, "detectors": {}}
            for m in models
        ]
        for name, answers in zip(detectors, labels.T, strict=True):
            baseline = None
            for model, summary in zip(models, found, strict=True):
                if name in model.detectors:
                    scores = model.scores[:, model.detectors.index(name)]
                    own, samples = self._detector(name, scores, answers)
                    if baseline is None:
                        baseline = samples
                    else:
                        own["difference_intervals"] = intervals(_FIGURES, samples - baseline)
                    summary["detectors"][name] = own
        return found

    def _detector(
        self, name: str, scores: Scores, answers: NDArray[np.float32]
    ) -> tuple[Summary, NDArray[np.float64]]:
        ranking = _ranking(scores, answers)
        samples = resample(ranking, self.threshold, self.resamples)
        suggested = suggest_thresholds(ranking, self.wish)
        summary = self._figures(ranking) | {
            "threshold": self.threshold,
            "intervals": intervals(_FIGURES, samples),
            "policy": _under_policy(ranking, self.thresholds.get(name, Thresholds())),
            "suggested": suggested and rounded(suggested),
            "files": dict(self._by_file(scores, answers)),
        }
        return summary, samples

    def _by_file(
        self, scores: Scores, answers: NDArray[np.float32]
    ) -> Iterator[tuple[str, Summary]]:
        end = 0
        for path, posts in self.files.items():
            rows = slice(end, end := end + len(posts))
            if not np.isnan(answers[rows]).all():
                yield path, self._figures(_ranking(scores[rows], answers[rows]))

    def _figures(self, ranking: Ranking) -> Summary:
        counts: Summary = {"posts": len(ranking.truth), "positives": int(ranking.truth.sum())}
        return counts | rounded(ranking.figures(self.threshold))


_FIGURES = tuple(Ranking([0.0], [False]).figures(0.5))


def _ranking(scores: Scores, answers: NDArray[np.float32]) -> Ranking:
    known = ~np.isnan(answers)
    return Ranking(scores[known], answers[known] == 1)


def _under_policy(ranking: Ranking, thresholds: Thresholds) -> Summary:
    """The metrics at each of the policy's thresholds. Those of `review` include flagged posts."""
    found = {}
    for action, level in thresholds.model_dump(exclude_none=True).items():
        figures = rounded(ranking.figures(level))
        shown = {name: figures[name] for name in ("precision", "recall", "false_alarm_rate")}
        found[action] = {"threshold": level} | shown
    return found
