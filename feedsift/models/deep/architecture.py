"""Training and loading, the same for every deep architecture."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Generic

import msgspec
import torch
from safetensors import SafetensorError

from feedsift.errors import FeedsiftError
from feedsift.models.deep.card import Card, read_card
from feedsift.models.deep.examples import Examples, calibration, split_examples
from feedsift.models.deep.loop import TrainingSet, fit, predict
from feedsift.models.deep.model import DeepModel
from feedsift.models.deep.network import Network
from feedsift.models.deep.options import TRAINING_ONLY, AnyOptions
from feedsift.models.deep.pieces import Reader, cut
from feedsift.models.deep.weights import read_weights, write_weights
from feedsift.models.devices import choose_device
from feedsift.models.interface import CONTEXTUAL, Files, Model, Training
from feedsift.models.options import with_changes
from feedsift.schema import LabelledPost
from feedsift.settings import Device

_FEWEST_STEPS = 250  # a small set gets more epochs, up to the next limit
_MOST_EPOCHS = 30


@dataclass(frozen=True)
class Draft:
    reader: Reader
    network: Network
    coverage: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class DeepArchitecture(ABC, Generic[AnyOptions]):
    name: str
    defaults: AnyOptions
    epochs: ClassVar[int] = 6

    @abstractmethod
    def create(self, texts: Sequence[str], options: AnyOptions, outputs: int, seed: int) -> Draft:
        """An untrained network, fitted to `texts` where it learns without labels."""

    @abstractmethod
    def rebuild(self, files: Files, options: AnyOptions, outputs: int) -> Draft:
        """A saved model's reader, and a network of the shape that its weights have."""

    def widen(self, draft: Draft, texts: Sequence[str], options: AnyOptions) -> Draft:
        """Extend a trained network's vocabulary with the new words of `texts`."""
        return draft

    def train(self, posts: Sequence[LabelledPost], training: Training) -> DeepModel:
        device = choose_device(training.device)
        options = self._options(training)
        detectors, fitted, held_out = split_examples(posts, training, options.padded)
        if training.start is None and not any(fitted.contexts):  # it would only mislead this model
            options = msgspec.structs.replace(options, context=False)
        torch.manual_seed(training.seed)
        draft = self._draft(fitted, detectors, options, training)

        def training_set(examples: Examples) -> TrainingSet:
            pieces = cut(draft.reader, options, detectors, examples.texts, examples.contexts)
            return TrainingSet(pieces, examples.labels)

        network = draft.network.to(device)
        validation = training_set(held_out) if held_out else None
        epochs = training.epochs or self._epochs(len(fitted.texts), options)
        history = fit(network, training_set(fitted), validation, options, epochs, training)
        slopes, intercepts = [1.0] * len(detectors), [0.0] * len(detectors)
        if validation:
            slopes, intercepts = calibration(predict(network, validation.pieces), validation.labels)
        card = Card(
            architecture=self.name,
            detectors=detectors,
            options=msgspec.structs.asdict(options),
            slopes=slopes,
            intercepts=intercepts,
            history=history,
            coverage=draft.coverage,
        )
        files = {**card.files(), **draft.reader.files(), **write_weights(network)}
        return self.load(files, training.device)

    def load(self, files: Files, device: Device) -> DeepModel:
        chosen = choose_device(device)
        try:
            card = read_card(files)
            options = msgspec.convert(card.options, type(self.defaults))
            draft = self.rebuild(files, options, len(card.detectors))
            draft.network.load_state_dict(read_weights(files))
        except (KeyError, ValueError, RuntimeError, SafetensorError) as error:
            raise FeedsiftError(f"the {self.name} model is damaged: {error}") from error
        return DeepModel(card, draft.reader, draft.network, options, files, chosen)

    def _options(self, training: Training) -> AnyOptions:
        if training.start is None:
            return with_changes(self.defaults, training.options)
        if training.start.architecture != self.name:
            raise FeedsiftError(
                f"a {self.name} model cannot go on from a {training.start.architecture} model"
            )
        inherited = msgspec.convert(read_card(training.start.files()).options, type(self.defaults))
        options = with_changes(inherited, training.options)
        for name in sorted(set(options.__struct_fields__) - TRAINING_ONLY):
            if getattr(options, name) != getattr(inherited, name):
                raise FeedsiftError(
                    f'option "{name}" is fixed by the model that training starts from'
                )
        return options

    def _draft(
        self, fitted: Examples, detectors: Sequence[str], options: AnyOptions, training: Training
    ) -> Draft:
        texts = list(fitted.texts)
        if options.context and CONTEXTUAL.intersection(detectors):
            texts += dict.fromkeys(turns[-1] for turns in fitted.contexts if turns)
        if training.start is not None:
            return self.widen(self._resume(training.start, options, len(detectors)), texts, options)
        texts += (post["text"] for post in training.unlabelled)
        return self.create(texts, options, len(detectors), training.seed)

    def _epochs(self, posts: int, options: AnyOptions) -> int:
        enough = math.ceil(_FEWEST_STEPS / math.ceil(posts / options.batch_size))
        return max(self.epochs, min(enough, _MOST_EPOCHS))

    def _resume(self, start: Model, options: AnyOptions, outputs: int) -> Draft:
        """A copy of `start` whose raw logits are its calibrated ones, with any new heads."""
        card, weights = read_card(start.files()), read_weights(start.files())
        draft = self.rebuild(start.files(), options, outputs)
        head, slopes = draft.network.head.state_dict(), torch.tensor(card.slopes)
        head["weight"][: len(slopes)] = weights["head.weight"] * slopes.unsqueeze(1)
        head["bias"][: len(slopes)] = weights["head.bias"] * slopes + torch.tensor(card.intercepts)
        draft.network.load_state_dict(weights | {f"head.{name}": head[name] for name in head})
        return Draft(draft.reader, draft.network, card.coverage)
