"""The options that every deep architecture has."""

from typing import Annotated, TypeVar

import msgspec

from feedsift.models.options import Rate, Size

# These do not change the network's shape, so they may differ when training is continued.
TRAINING_ONLY = frozenset({"learning_rate", "batch_size", "patience", "padded", "frozen_layers"})


class Options(msgspec.Struct, frozen=True, kw_only=True):
    """Lengths count tokens."""

    window: Annotated[int, msgspec.Meta(ge=16, le=512)] = 100
    context: bool = True
    context_length: Annotated[int, msgspec.Meta(gt=0, le=512)] = 64
    learning_rate: Rate = 2e-3
    batch_size: Size = 64
    patience: Size = 2
    padded: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.08  # share also trained inside filler


AnyOptions = TypeVar("AnyOptions", bound=Options)
