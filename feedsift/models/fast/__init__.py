"""The model that scores every post: hashed features of the folded text, and a weight for each."""

from collections.abc import Sequence

from feedsift.models.fast.model import FastModel, load
from feedsift.models.interface import Training
from feedsift.schema import LabelledPost

__all__ = ["FastModel", "load", "train"]


def train(posts: Sequence[LabelledPost], training: Training) -> FastModel:
    from feedsift.models.fast.training import train_weighted  # serving imports no scipy

    return train_weighted(posts, [1.0] * len(posts), training)
