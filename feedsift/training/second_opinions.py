"""Finds likely mislabels: answers that the model contradicts even after training on them."""

from collections.abc import Sequence

import numpy as np

from feedsift.models.fast import FastModel
from feedsift.settings.policy import Policy
from feedsift.training.examples import Example, log_odds
from feedsift.training.thresholds import thresholds_of

NEWEST = 2000
SURE = 2.0  # log-odds against the answer


def contradicted(model: FastModel, learnt: Sequence[Example], policy: Policy) -> list[Example]:
    """The most strongly contradicted first."""
    recent = learnt[-NEWEST:]
    against = np.zeros(len(recent))
    for name, logits in log_odds(model, recent).items():
        if thresholds_of(policy, name).acts:
            sides = np.array([1 - 2 * one.labels.get(name, 0.5) for one in recent])
            against = np.maximum(against, sides * logits)
    return [recent[row] for row in np.argsort(-against)[: np.count_nonzero(against > SURE)]]
