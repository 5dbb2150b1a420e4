"""Word breaks put back into "c l a i m y o u r p r i z e", from the words seen in training."""

import math
import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from feedsift.text.cells import close
from feedsift.text.characters import BLANK, DOT, JOINED, Cells
from feedsift.text.compiled import Indices, step
from feedsift.text.hashing import WORD, Lookup, build_lookup, key_of, look_up, mix, skeleton

_VOCABULARY = 28_000
_LONGEST_WORD = 18
# Costs are in half bits. An unknown word costs more than any known one of its length.
_UNKNOWN_WORD, _UNKNOWN_LETTER = 26, 9
_WORD = re.compile(r"[^\W_]+")


def build_vocabulary(folded: Iterable[str]) -> Lookup:
    counts = Counter(word for text in folded for word in set(_WORD.findall(text)))
    total = counts.total()
    costs = {
        key_of(WORD, word): 1 + round(-2 * math.log2(count / total))
        for word, count in counts.most_common(_VOCABULARY)
    }
    return build_lookup(costs)


@step
def _cheapest_words(
    cells: Cells, start: int, end: int, vocabulary: Lookup, costs: NDArray[np.int64], ends: Indices
) -> None:
    """Leave in `ends[at]` where the word from `at` ends, in the likeliest reading."""
    costs[end] = 0
    for first in range(end - 1, start - 1, -1):
        key, best = WORD, 1 << 62
        for last in range(first, min(end, first + _LONGEST_WORD)):
            key = mix(key, skeleton(cells[last]))
            cost = look_up(vocabulary, key) or _UNKNOWN_WORD + _UNKNOWN_LETTER * (last - first + 1)
            if cost + costs[last + 1] < best:
                best, ends[first] = cost + costs[last + 1], last + 1
        costs[first] = best


@step
def split_joined(
    cells: Cells,
    origin: Indices,
    count: int,
    vocabulary: Lookup,
    costs: NDArray[np.int64],
    ends: Indices,
) -> int:
    """Returns the new count of cells. They fit, since joining took out more blanks."""
    added, start = 0, 1
    while start < count:
        end = start
        while cells[end] & JOINED:
            cells[end] ^= JOINED
            end += 1
        in_host = cells[end] == DOT and cells[end + 1] & JOINED
        if end == start or in_host:
            end = max(end, start + 1)
            for at in range(start, end):
                costs[at] = 0
        else:
            _cheapest_words(cells, start, end, vocabulary, costs, ends)
            word_end = ends[start]
            for at in range(start, end):
                costs[at] = at == word_end  # from here on: whether a blank goes before it
                if at == word_end:
                    word_end, added = ends[at], added + 1
        start = end
    close(cells, count + added)
    to = count + added
    for at in range(count - 1, 0, -1):
        to -= 1
        cells[to], origin[to] = cells[at], origin[at]
        if costs[at]:
            to -= 1
            cells[to], origin[to] = BLANK, origin[to + 1]
    return count + added
