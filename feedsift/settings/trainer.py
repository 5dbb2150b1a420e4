"""Retraining, the gate and the swap."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from feedsift.settings.section import Section, Share


class Trainer(Section):
    promotion: Literal["auto", "manual"] = "auto"
    strategy: str = "entropy"
    period_seconds: PositiveFloat = 120
    deep_period_seconds: NonNegativeFloat = 6 * 3600  # 0 never retrains the deep model
    anchors: PositiveInt = 6000  # recent sampled posts, for the refit and the gate together
    max_flag_rise: Share = 0.02  # of ordinary traffic, over the live model
    max_flag_drift: Share = 0.05  # over the base, for all refits together
    keep_versions: int = Field(default=10, ge=2)
    history_mb: PositiveFloat = 256  # for versions beyond keep_versions, in Redis and on disk
    poll_seconds: PositiveFloat = 0.25
    model_wait_seconds: NonNegativeFloat = 30  # how long a new worker waits for the live model
