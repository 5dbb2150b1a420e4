"""Classification metrics, their bootstrap intervals, and suggested thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from feedsift.models.calibration import expected_calibration_error

Figures = dict[str, float | None]  # None where undefined, such as AUC on one class
Intervals = dict[str, tuple[float, float]]

FALSE_ALARMS = 0.01
_DECIMALS = 4


class Ranking:
    """One detector's scores, sorted once, so that each resample only has to count."""

    def __init__(self, scores: ArrayLike, truth: ArrayLike) -> None:
        self.scores, self.truth = np.asarray(scores, np.float64), np.asarray(truth, bool)
        negated, self._ranks = np.unique(-self.scores, return_inverse=True)
        self.levels = -negated  # each distinct score, the highest first

    def reached(self, rows: NDArray[np.int64] | slice) -> NDArray[np.int64]:
        """How many posts, yes and no, score at least each level. Column 0 is above them all."""
        ranks, truth = self._ranks[rows] + 1, self.truth[rows]
        size = len(self.levels) + 1
        counts = [np.bincount(ranks[answer], minlength=size) for answer in (truth, ~truth)]
        return np.cumsum(counts, axis=1)

    def figures(self, threshold: float, rows: NDArray[np.int64] | slice = slice(None)) -> Figures:
        yes, no = self.reached(rows)
        cut = np.count_nonzero(self.levels >= threshold)
        has_both = yes[-1] and no[-1]
        precisions = yes[1:] / np.maximum(yes + no, 1)[1:]
        few_alarms = yes[no <= FALSE_ALARMS * no[-1]][-1]
        wrong = yes[-1] - yes[cut] + no[cut]
        f1, f1_of_no = (_f1(right, wrong) for right in (yes[cut], no[-1] - no[cut]))
        return {
            "precision": _ratio(yes[cut], yes[cut] + no[cut]),
            "recall": _ratio(yes[cut], yes[-1]),
            "f1": f1 if yes[-1] else None,
            "macro_f1": (f1 + f1_of_no) / 2 if has_both else None,
            "false_alarm_rate": _ratio(no[cut], no[-1]),
            "accuracy": _ratio(yes[cut] + no[-1] - no[cut], yes[-1] + no[-1]),
            "roc_auc": _ratio(np.trapezoid(yes, no), yes[-1] * no[-1]),
            "average_precision": _ratio(np.diff(yes) @ precisions, yes[-1]) if has_both else None,
            "recall_at_1pct_false_alarms": _ratio(few_alarms, yes[-1]) if has_both else None,
            "calibration_error": expected_calibration_error(self.scores[rows], self.truth[rows]),
        }


def _f1(right: int, wrong: int) -> float:
    return _ratio(2 * right, 2 * right + wrong) or 0.0


def _ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def resample(ranking: Ranking, threshold: float, count: int) -> NDArray[np.float64]:
    """The figures of `count` bootstrap samples, a row each, with NaN for None.

    The samples depend only on the number of posts, so two models' rows are paired.
    """
    draw, size = np.random.default_rng(0), len(ranking.truth)
    samples = [ranking.figures(threshold, draw.integers(size, size=size)) for _ in range(count)]
    return np.array([list(sample.values()) for sample in samples], np.float64)


def intervals(names: Sequence[str], samples: NDArray[np.float64]) -> Intervals:
    """The middle 95 % of each column of resampled figures, or of their differences."""
    found = {}
    for name, column in zip(names, samples.T, strict=True) if len(samples) else ():
        if len(known := column[~np.isnan(column)]):
            low, high = np.quantile(known, [0.025, 0.975]).round(_DECIMALS)
            found[name] = (float(low), float(high))
    return found


def rounded(figures: Figures) -> Figures:
    return {name: value and round(value, _DECIMALS) for name, value in figures.items()}


@dataclass(frozen=True)
class Wish:
    precision: float = 0.95  # of flags
    review_budget: float = 0.03  # the share of all posts that people can look at
    base_rate: float | None = None  # the share of yes in the feed, if not that of these posts


def suggest_thresholds(ranking: Ranking, wish: Wish) -> Figures | None:
    """The lowest thresholds that meet the wanted precision and review budget, with their metrics.
    A threshold is None if none does; the result is None unless both classes are present."""
    yes, no = ranking.reached(slice(None))
    if not (yes[-1] and no[-1]):
        return None
    base_rate = wish.base_rate or yes[-1] / len(ranking.truth)
    recall = yes / yes[-1]
    share = base_rate * recall + (1 - base_rate) * no / no[-1]
    precision = np.divide(base_rate * recall, share, out=np.zeros(len(yes)), where=share > 0)
    # A lower threshold that catches nothing more would only add false alarms.
    gains = np.diff(yes, prepend=0) > 0
    flag = np.flatnonzero(gains & (precision >= wish.precision - 1e-9)).max(initial=0)
    review = np.flatnonzero(share - share[flag] <= wish.review_budget + 1e-9).max()
    return {
        "flag": float(ranking.levels[flag - 1]) if flag else None,
        "review": float(ranking.levels[review - 1]) if review > flag else None,
        "precision": float(precision[flag]) if flag else None,
        "recall": float(recall[flag]),
        "review_share": float(share[review] - share[flag]),
        "recall_with_review": float(recall[review]),
    }
