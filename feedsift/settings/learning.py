"""The pool and the labels."""

import warnings
from typing import Annotated, Any

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from feedsift.settings.section import Section

RETIRED = {"campaign_size", "flagged_size"}


class RetiredSetting(UserWarning):
    pass


class Learning(Section):
    pool_size: PositiveInt = 100_000  # campaigns
    review_per_day: PositiveInt | None = None
    reservoir_size: PositiveInt = 10_000
    store_gb: PositiveFloat = 10
    keep_hours: PositiveFloat = 72
    lease_seconds: PositiveFloat = 300
    sample_every: Annotated[int, Field(ge=2)] = 10  # one lease in this many is a sample
    burst_posts: Annotated[int, Field(ge=2)] = 5  # sampled within a minute
    burst_minutes: PositiveFloat = 60
    waves_per_day: NonNegativeInt = 200

    @model_validator(mode="before")
    @classmethod
    def _without_retired(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        for name in sorted(RETIRED & given.keys()):
            message = f"the setting learning.{name} has no effect any more; remove it"
            warnings.warn(message, RetiredSetting, stacklevel=1)
        return {name: value for name, value in given.items() if name not in RETIRED}

    @property
    def keep_ms(self) -> int:
        return round(self.keep_hours * 3_600_000)
