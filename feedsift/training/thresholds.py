"""A policy's thresholds, as the trainer needs them. Everything here is in log-odds."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from feedsift.settings.policy import Policy


class LogitThresholds(NamedTuple):
    """Over all sources, a detector's lowest threshold of any kind and its lowest to flag.

    `acts` is whether it has a threshold to flag at all.
    """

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
