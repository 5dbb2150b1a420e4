"""A policy's thresholds, as the trainer needs them. Everything here is in log-odds."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from feedsift.settings.policy import Policy


class LogitThresholds(NamedTuple):
    """A detector's thresholds: the lowest that any source has, and the lowest that flags."""

    lowest: float
    flag: float
    acts: bool

    @property
    def middle(self) -> float:
        return (self.lowest + self.flag) / 2


def thresholds_of(policy: Policy, detector: str) -> LogitThresholds:
    tables = [policy.thresholds_for(source).get(detector) for source in (None, *policy.sources)]
    flags = [table.flag for table in tables if table and table.flag is not None]
    reviews = [table.review for table in tables if table and table.review is not None]
    every = flags + reviews or [0.5]
    shares = np.clip([min(every), min(flags or every)], 1e-4, 1 - 1e-4)
    lowest, flag = map(float, logit(shares))
    return LogitThresholds(lowest, flag, bool(flags))
