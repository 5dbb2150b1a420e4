"""Which posts the deep model is asked about first, and for how long."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from feedsift.models.bundle import Bundle
from feedsift.models.cascade import Rows, left_to_deep, second_opinion
from feedsift.models.interface import Contexts, Scores

DOUBT = 0.02  # a fast score at least this far from 0 and from 1 may be overturned
_UNFAMILIAR_DOUBT = 0.25  # added for unfamiliar text, where a confident score is often wrong
_MOST_SAVED_BUDGETS = 4
_MOST_SAVED_S = 0.4  # so that the posts that wait meanwhile are not late


def ask_deep(
    bundle: Bundle,
    texts: Sequence[str],
    contexts: Contexts,
    scores: Scores,
    acting: NDArray[np.bool_],
    budget_s: float | None,
) -> tuple[Scores, Sequence[int]]:
    """The scores after the deep model's opinions, and the rows that it scored."""
    if bundle.deep is None or budget_s == 0:
        return scores, ()
    if bundle.deep.device == "cuda" or budget_s is None:
        rows, budget_s = np.arange(len(texts)), None
    else:
        columns = np.isin(bundle.detectors, bundle.deep.detectors)
        rows = _by_urgency(scores[:, columns], acting[columns], left_to_deep(bundle, texts))
    scores, rescored = second_opinion(bundle, texts, contexts, scores, rows, budget_s)
    return scores, rescored.tolist()


def _by_urgency(scores: Scores, acting: NDArray[np.bool_], unfamiliar: NDArray[np.bool_]) -> Rows:
    """Rows by falling uncertainty, with the detectors that can change an action first."""
    doubt = np.minimum(scores, 1 - scores) + _UNFAMILIAR_DOUBT * unfamiliar[:, None]
    urgency = (doubt + acting * (doubt >= DOUBT)).max(axis=1, initial=0)
    return np.argsort(-urgency, kind="stable")


class Allowance:
    """The deep model's time for each fetch: the budget, plus a token bucket that idle time fills.
    A quiet feed's bursts are scored in full, and a busy feed waits no longer than the budget."""

    def __init__(self, budget_s: float, now: float) -> None:
        self._budget_s = budget_s
        self._most_saved = min(_MOST_SAVED_BUDGETS * budget_s, _MOST_SAVED_S)
        self._saved, self._began, self._ended = 0.0, now, now

    def begin(self, now: float) -> float:
        """The fetch's deadline."""
        self._saved = min(self._saved + now - self._ended, self._most_saved)
        self._began = now
        return now + self._budget_s + self._saved

    def end(self, now: float) -> None:
        overrun = max(now - self._began - self._budget_s, 0)
        self._saved, self._ended = max(self._saved - overrun, 0), now
