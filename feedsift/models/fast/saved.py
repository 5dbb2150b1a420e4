"""A fast model's files. All is checked here, because the kernels check no bounds."""

import zlib
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from feedsift.errors import FeedsiftError
from feedsift.models.fast.features import GRAM_BITS, ROWS, TEXT_AT, WORD_BITS
from feedsift.models.interface import Files
from feedsift.schema import DETECTOR_NAME

Tensors = dict[str, Any]

FORMAT, CORRECTED_FORMAT = 1, 2  # the second adds a file of differences to its base's weights
FEATURES = 5  # raise it with any change to what a post's features are, and migrate the last
TENSORS = ("steps", "scale", "bias", "seen", "lexicon", "vocabulary")
CORRECTED = TENSORS[:3]
_CARD, _WEIGHTS, _CORRECTION = "config.json", "weights.safetensors", "correction.safetensors"


class Card(msgspec.Struct):
    features: int
    detectors: tuple[Annotated[str, msgspec.Meta(pattern=DETECTOR_NAME)], ...]
    short_grams: bool = False
    split_windows: bool = False
    format: int = FORMAT


class Saved(NamedTuple):
    """`corrections` are the weights that serve, and then those that people have confirmed."""

    card: Card
    tensors: Tensors
    corrections: list[Tensors]
    ceilings: NDArray[np.float32] | None


def write(card: Card, tensors: Tensors, corrections: list[Tensors], ceilings: Any) -> Files:
    files = {_WEIGHTS: safetensors.numpy.save(tensors)}
    if corrections:
        card = msgspec.structs.replace(card, format=CORRECTED_FORMAT)
        stored, before = {} if ceilings is None else {"ceilings": ceilings}, tensors["steps"]
        for number, own in enumerate(corrections):
            difference = (own["steps"] - _padded(before, len(card.detectors))).T.tobytes()
            packed, before = np.frombuffer(zlib.compress(difference, 1), np.uint8), own["steps"]
            stored |= {f"{name}{number}": part for name, part in (own | {"steps": packed}).items()}
        files[_CORRECTION] = safetensors.numpy.save(stored)
    return files | {_CARD: msgspec.json.encode(card) + b"\n"}


def read(files: Files) -> Saved:
    try:
        card = msgspec.json.decode(files[_CARD], type=Card)
        if card.format not in (FORMAT, CORRECTED_FORMAT) or card.features not in (4, FEATURES):
            raise FeedsiftError(
                f"the fast model has format {card.format} and features {card.features}, and this "
                f"feedsift reads formats up to {CORRECTED_FORMAT} and features 4 to {FEATURES}; "
                "use the feedsift that trained it, or train it again"
            )
        stored = safetensors.numpy.load(files[_WEIGHTS])
        tensors = {name: stored[name] for name in TENSORS}
        if card.features == 4:
            tensors |= {name: _widened(tensors[name]) for name in ("steps", "seen")}
        count = len(card.detectors)
        if card.format == FORMAT:
            _check(tensors, count)
            return Saved(card, tensors, [], None)
        _check(tensors, min(tensors["bias"].size, count))
        stored = safetensors.numpy.load(files[_CORRECTION])
        ceilings = stored["ceilings"].reshape(count) if "ceilings" in stored else None
        corrections = list(_corrections(stored, tensors, count, 1 + (ceilings is not None)))
        return Saved(card, tensors, corrections, ceilings)
    except (KeyError, ValueError, zlib.error, safetensors.SafetensorError) as error:
        raise FeedsiftError(f"the fast model is damaged: {error}") from error


def _corrections(stored: Tensors, base: Tensors, detectors: int, count: int) -> Iterator[Tensors]:
    steps = _padded(base["steps"], detectors)
    for number in range(count):
        own = {name: stored[f"{name}{number}"] for name in CORRECTED}
        unpacked = zlib.decompressobj().decompress(own["steps"].tobytes(), steps.nbytes)
        difference = np.frombuffer(unpacked, np.int16).reshape(detectors, ROWS).T
        own["steps"] = steps = np.ascontiguousarray(steps + difference)
        _check(base | own, detectors)
        yield own


def _padded(steps: NDArray[np.int16], detectors: int) -> NDArray[np.int16]:
    return np.pad(steps, ((0, 0), (0, detectors - steps.shape[1])))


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
