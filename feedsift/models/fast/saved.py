"""A fast model's files. All is checked here, because the kernels check no bounds."""

from typing import Annotated, Any

import msgspec
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from feedsift.errors import FeedsiftError
from feedsift.models.fast.features import GRAM_BITS, ROWS, TEXT_AT, WORD_BITS
from feedsift.models.interface import Files
from feedsift.schema import DETECTOR_NAME

Tensors = dict[str, Any]

FORMAT = 1
FEATURES = 5  # raise it with any change to what a post's features are, and migrate the last
TENSORS = ("steps", "scale", "bias", "seen", "lexicon", "vocabulary")
_CARD, _WEIGHTS = "config.json", "weights.safetensors"


class Card(msgspec.Struct):
    features: int
    detectors: tuple[Annotated[str, msgspec.Meta(pattern=DETECTOR_NAME)], ...]
    short_grams: bool = False
    split_windows: bool = False
    format: int = FORMAT


def write(card: Card, tensors: Tensors) -> Files:
    return {_CARD: msgspec.json.encode(card) + b"\n", _WEIGHTS: safetensors.numpy.save(tensors)}


def read(files: Files) -> tuple[Card, Tensors]:
    try:
        card = msgspec.json.decode(files[_CARD], type=Card)
        if card.format != FORMAT or card.features not in (4, FEATURES):
            raise FeedsiftError(
                f"the fast model has format {card.format} and features {card.features}, and this "
                f"feedsift reads format {FORMAT} and features 4 to {FEATURES}; use the "
                "feedsift that trained it, or train it again"
            )
        stored = safetensors.numpy.load(files[_WEIGHTS])
        tensors = {name: stored[name] for name in TENSORS}
        if card.features == 4:
            tensors |= {name: _widened(tensors[name]) for name in ("steps", "seen")}
    except (KeyError, ValueError, safetensors.SafetensorError) as error:
        raise FeedsiftError(f"the fast model is damaged: {error}") from error
    _check(tensors, len(card.detectors))
    return card, tensors


def _widened(table: NDArray[Any]) -> NDArray[Any]:
    """Version 4 had 17 bits for n-grams and 18 for words. A row is the high bits of a hash, so a
    feature keeps its weight if each row is repeated."""
    fixed, grams, words = np.split(np.atleast_1d(table), [TEXT_AT, TEXT_AT + (1 << 17)])
    repeated = grams.repeat(1 << GRAM_BITS - 17, axis=0), words.repeat(1 << WORD_BITS - 18, axis=0)
    return np.concatenate([fixed, *repeated])


def _check(tensors: Tensors, detectors: int) -> None:
    expected = {
        "steps": (np.int16, (ROWS, detectors)),
        "scale": (np.float32, (detectors,)),
        "bias": (np.float32, (detectors,)),
        "seen": (np.uint8, (ROWS,)),
        "lexicon": (np.int64, _slots(tensors["lexicon"])),
        "vocabulary": (np.int64, _slots(tensors["vocabulary"])),
    }
    for name, (kind, shape) in expected.items():
        tensor = tensors[name]
        is_finite = kind is not np.float32 or np.isfinite(tensor).all()
        if tensor.dtype != kind or tensor.shape != shape or not is_finite:
            raise FeedsiftError(f"the fast model is damaged: its {name} is not as it was saved")


def _slots(table: NDArray[np.int64]) -> tuple[int]:
    """The shape that a lookup table of about this size has: a power of two."""
    return (1 << max(table.size - 1, 0).bit_length(),)
