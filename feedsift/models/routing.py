"""Which posts the deep model is asked about."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from feedsift.models.bundle import Bundle
from feedsift.models.cascade import second_opinion
from feedsift.models.interface import Contexts, Scores

DOUBT = 0.02  # a fast score at least this far from 0 and from 1 is worth a second opinion


def ask_deep(
    bundle: Bundle,
    texts: Sequence[str],
    contexts: Contexts,
    scores: Scores,
    acting: NDArray[np.bool_],
    budget_s: float | None,
) -> tuple[Scores, Sequence[int]]:
    """The scores after the deep model's opinions, and the rows that it scored."""
    deep = bundle.deep
    if deep is None:
        return scores, ()
    if deep.device == "cuda":
        rows, budget_s = np.arange(len(texts)), None
    else:
        doubt = np.minimum(scores, 1 - scores) * np.isin(bundle.detectors, deep.detectors)
        # A doubt that may change an action comes before any that cannot.
        urgency = ((doubt + acting) * (doubt >= DOUBT)).max(axis=1)
        rows = np.argsort(-urgency, kind="stable")[: np.count_nonzero(urgency)]
    scores, rescored = second_opinion(bundle, texts, contexts, scores, rows.tolist(), budget_s)
    return scores, list(rescored)
