"""What every architecture offers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from feedsift.schema import LabelledPost, Post
from feedsift.settings import Device

Scores = NDArray[np.float32]  # a row for each post, a column for each detector
Contexts = Sequence[Sequence[str] | None] | None  # None when no post has any
Files = Mapping[str, bytes]  # safetensors and JSON, never pickle

# These read the whole post with its context. Any other detector ignores the context, and scores
# a long post by its highest window, so that filler or another's words cannot change its verdict.
CONTEXTUAL = frozenset({"sarcasm"})


class Model(Protocol):
    @property
    def architecture(self) -> str: ...

    @property
    def detectors(self) -> tuple[str, ...]: ...

    @property
    def device(self) -> str:
        """Where it runs: "cpu" or "cuda"."""

    def score(self, texts: Sequence[str], contexts: Contexts = None) -> Scores:
        """Calibrated probabilities. A post's row does not depend on its neighbours."""

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A dense row for each text, close together for texts that the model finds alike."""

    def files(self) -> Files:
        """All that `load` needs, calibration included."""


@dataclass(frozen=True)
class Training:
    seed: int = 0
    device: Device = "auto"
    epochs: int | None = None  # the maximum; None leaves it to the architecture
    start: Model | None = None  # continue training this model, of the same architecture
    unlabelled: Sequence[Post] = ()  # for self-training
    options: Mapping[str, str] = field(default_factory=dict)  # the architecture's own
    progress: bool = False


class Architecture(Protocol):
    """A module, or an object, that `architectures.py` lists by name."""

    def train(self, posts: Sequence[LabelledPost], training: Training) -> Model: ...

    def load(self, files: Files, device: Device) -> Model: ...
