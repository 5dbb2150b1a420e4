"""A trained deep model, resident on its device."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit

from feedsift.models.deep.card import Card
from feedsift.models.deep.network import Network
from feedsift.models.deep.options import Options
from feedsift.models.deep.pieces import Reader, cut
from feedsift.models.deep.runner import Runner
from feedsift.models.interface import CONTEXTUAL, Contexts, Files, Scores


class DeepModel:
    def __init__(
        self,
        card: Card,
        reader: Reader,
        network: Network,
        options: Options,
        files: Files,
        device: torch.device,
    ) -> None:
        self.card = card
        self.reader = reader
        self.network = network
        self.options = options
        self._files = files
        self._device = device
        self.runner = Runner(device)
        network.for_serving(device)

    @property
    def architecture(self) -> str:
        return self.card.architecture

    @property
    def detectors(self) -> tuple[str, ...]:
        return self.card.detectors

    @property
    def device(self) -> str:
        return self._device.type

    def files(self) -> Files:
        return self._files

    def score(self, texts: Sequence[str], contexts: Contexts = None) -> Scores:
        read = partial(cut, self.reader, self.options, self.detectors)
        logits = self.runner.run_posts(self.network, read, texts, contexts, len(self.detectors))
        return np.asarray(expit(logits * self.card.slopes + self.card.intercepts), np.float32)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """The head's input for each text's first window."""
        read = partial(cut, self.reader, self.options, list(CONTEXTUAL))
        columns = self.network.head.in_features
        return self.runner.run_posts(self.network.features, read, texts, None, columns)
