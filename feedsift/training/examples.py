"""Posts as the trainer holds them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Self

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from scipy.special import logit

from feedsift.models.interface import Contexts, Model
from feedsift.models.threads import as_read
from feedsift.schema import LabelledPost, Post

_BATCH = 20_000
_EPSILON = 1e-7  # keeps log-odds finite


class Example(Struct, frozen=True, gc=False):
    """A post and what is known about it. `offset` is its label's place in the labels topic."""

    text: str
    context: Sequence[str] | None = None
    labels: Mapping[str, bool] = {}
    campaign: str = ""
    offset: int = -1
    by: str = ""
    id: str = ""
    from_pool: bool = False  # chosen by the pool, not picked by the moderator

    @classmethod
    def of(cls, post: Post, campaign: str = "") -> Self:
        """An unlabelled example, even if the sender put a `labels` field in the post."""
        return cls(*as_read(post, ()), {}, campaign)

    @classmethod
    def labelled(cls, post: LabelledPost, campaign: str = "") -> Self:
        return cls(*as_read(post, post["labels"]), post["labels"], campaign)

    def labelled_post(self) -> LabelledPost:
        return {"text": self.text, "context": list(self.context or ()), "labels": dict(self.labels)}


def detectors_of(examples: Iterable[Example]) -> set[str]:
    return {name for example in examples for name in example.labels}


def columns(examples: Sequence[Example]) -> tuple[list[str], Contexts]:
    """The arguments of `Model.score`."""
    contexts = [example.context for example in examples]
    return [example.text for example in examples], contexts if any(contexts) else None


def log_odds(model: Model, examples: Sequence[Example]) -> dict[str, NDArray[np.float32]]:
    """Each detector's log-odds for the posts, scored in batches to bound the memory."""
    scores = np.empty((len(examples), len(model.detectors)), np.float32)
    for start in range(0, len(examples), _BATCH):
        scores[start : start + _BATCH] = model.score(*columns(examples[start : start + _BATCH]))
    return dict(zip(model.detectors, logit(scores.clip(_EPSILON, 1 - _EPSILON)).T, strict=True))
