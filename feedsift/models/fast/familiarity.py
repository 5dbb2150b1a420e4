"""Estimates whether training saw a post's words, to notice unknown languages.

Features are hashed, so an unseen word still has a count: that of an average row. Words of a trained
language have higher counts than that.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from feedsift.models.fast.features import (
    TEXT_AT,
    TOKEN_ROWS,
    WORDS_AT,
    Extractor,
    Scratch,
    extract,
    scratch_for,
)
from feedsift.text.characters import ALNUM, CODE, DIGIT, Cells
from feedsift.text.compiled import kernel, packed

_READ = 500  # characters; more add nothing
_FEWEST_WORDS = 5
_SHORTEST_WORD = 4  # with its blank; shorter ones are words of many languages
_FIRST_THAI = 0xE00  # from here on, blanks do not mark words, so each n-gram stands for one
_LEAST_EXCESS = 0.6  # in doublings of the count


def unfamiliar(
    texts: Sequence[str], extractor: Extractor, seen: NDArray[np.uint8], chance: tuple[float, float]
) -> NDArray[np.bool_]:
    """A post with too few words to tell counts as familiar."""
    codes, lengths, longest = packed([text[:_READ] for text in texts])
    excess = np.full(len(texts), np.inf)
    _mean_excess(codes, lengths, extractor, scratch_for(longest), seen, chance, excess)
    return excess < _LEAST_EXCESS


def chance_of(seen: NDArray[np.uint8]) -> tuple[float, float]:
    """How often an unknown n-gram seems to have been seen, and an unknown word."""
    return float(seen[TEXT_AT:WORDS_AT].mean()), float(seen[WORDS_AT:].mean())


@kernel
def _mean_excess(
    codes: Cells,
    lengths: NDArray[np.int64],
    extractor: Extractor,
    scratch: Scratch,
    seen: NDArray[np.uint8],
    chance: tuple[float, float],
    excess: NDArray[np.float64],
) -> None:
    end = 0
    for post in range(len(lengths)):
        extent = extract(codes[end : end + lengths[post]], extractor, scratch)
        total, words, end = 0.0, 0, end + lengths[post]
        for token in range(extent.tokens):
            start = scratch.starts[token]
            first = scratch.cells[start]
            if first & DIGIT or not first & ALNUM:
                continue
            if first & CODE >= _FIRST_THAI:
                for at in range(start, min(scratch.starts[token + 1], extent.words_at)):
                    total, words = total + seen[scratch.rows[at]] - chance[0], words + 1
            elif scratch.starts[token + 1] - start >= _SHORTEST_WORD:
                row = scratch.rows[extent.words_at + TOKEN_ROWS * token]
                total, words = total + seen[row] - chance[1], words + 1
        if words >= _FEWEST_WORDS:
            excess[post] = total / words
