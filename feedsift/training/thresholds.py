"""A policy's thresholds, as the trainer needs them. Everything here is in log-odds."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from feedsift.settings.policy import Policy

YES, NO = 4.0, -2.5  # where a labelled post should score, at the least
CLEARANCE = 1.5  # and how far past the thresholds


class LogitThresholds(NamedTuple):
    """A detector's thresholds: the lowest and highest that any source has."""

    lowest: float
    flag: float
    highest: float
    acts: bool

    @property
    def middle(self) -> float:
        return (self.lowest + self.flag) / 2

    @property
    def aims(self) -> tuple[float, float]:
        """What a yes should score at least, and a no at most."""
        return max(YES, self.highest + CLEARANCE), min(NO, self.lowest - CLEARANCE)


def thresholds_of(policy: Policy, detector: str) -> LogitThresholds:
    tables = [policy.thresholds_for(source).get(detector) for source in (None, *policy.sources)]
    flags = [table.flag for table in tables if table and table.flag is not None]
    reviews = [table.review for table in tables if table and table.review is not None]
    every = flags + reviews or [0.5]
    shares = np.clip([min(every), min(flags or every), max(every)], 1e-4, 1 - 1e-4)
    lowest, flag, highest = map(float, logit(shares))
    return LogitThresholds(lowest, flag, highest, bool(flags))
