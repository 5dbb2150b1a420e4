"""Labelled posts as every architecture trains on them."""

import re
from collections.abc import Sequence
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from feedsift.schema import LabelledPost
from feedsift.text import fold

Labels = NDArray[np.float32]  # a row for each post, a column for each detector; NaN is unknown

_BUILT_IN = ("scam", "spam", "sarcasm")
_PHRASE = 3  # words
_WORD = re.compile(r"[\u0900-\u0dff]+|[\u0e00-\u9fff]|\w+")  # a character where there are no blanks
_LINK = re.compile(r"(?<![!-~])(?=[!-~]*?\.[a-z]{2})[!-~]+")


def label_matrix(posts: Sequence[LabelledPost]) -> tuple[tuple[str, ...], Labels]:
    """The detectors that have labels, the built-in ones first, and each post's answers."""
    named = {name for post in posts for name in post["labels"]}
    detectors = (*(name for name in _BUILT_IN if name in named), *sorted(named - {*_BUILT_IN}))
    labels = np.empty((len(posts), len(detectors)), np.float32)
    for column, name in enumerate(detectors):
        labels[:, column] = [post["labels"].get(name, np.nan) for post in posts]
    return detectors, labels


def validation_folds(texts: Sequence[str], count: int, seed: int = 0) -> NDArray[np.int64]:
    """A fold, from 0 to `count - 1`, for each text. Near-duplicates tend to share one.

    Otherwise a model is validated on copies of what it trained on, and ends up overconfident.
    """
    _, groups = np.unique([_lowest_phrase(text) for text in texts], return_inverse=True)
    order = np.random.default_rng(seed).permutation(groups.max(initial=-1) + 1)
    return np.asarray(order[groups] % count, np.int64)


def _lowest_phrase(text: str) -> int:
    """A MinHash: two texts get the same one as often as they share phrases, whatever their
    links and punctuation."""
    words = " ".join(_WORD.findall(_LINK.sub("", fold(text)))).encode().split()
    starts = range(max(len(words) - _PHRASE + 1, 1))
    return min(crc32(b" ".join(words[start : start + _PHRASE])) for start in starts)
