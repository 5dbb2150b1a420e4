"""The words by which a text is found, whatever its letter case or disguise."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from feedsift.text import scan
from feedsift.text.cells import cells_for
from feedsift.text.characters import ALNUM, CODE, Cells
from feedsift.text.compiled import kernel, packed, step, unpacked
from feedsift.text.scan import Buffers, buffers_for
from feedsift.text.tables import Tables, standard_tables

_LONGEST_WORD = 40
_BLANK = ord(" ")


def search_words(texts: Sequence[str]) -> list[str]:
    """Each text's words, with a blank after each. In scripts without blanks, every pair of
    neighbouring letters is a word."""
    codes, lengths, longest = packed(texts)
    words, ends = np.empty(3 * cells_for(len(codes)), np.int32), np.empty_like(lengths)
    _write(codes, lengths, standard_tables(), buffers_for(longest), words, ends)
    return unpacked(words, ends)


@step
def _kind(cell: int) -> int:
    """0 for what is no part of a word, 2 for a letter of a script without blanks, else 1."""
    code = cell & CODE
    is_unspaced = 0xE00 <= code < 0x10A0 or 0x1780 <= code < 0x1800 or 0x3040 <= code < 0xD7B0
    return (cell & ALNUM != 0) * (1 + is_unspaced)


@kernel
def _write(
    codes: Cells,
    lengths: NDArray[np.int64],
    tables: Tables,
    text: Buffers,
    words: Cells,
    ends: NDArray[np.int64],
) -> None:
    start = written = length = 0
    for post in range(len(lengths)):
        own, start = codes[start : start + lengths[post]], start + lengths[post]
        for at in range(1, scan.scan(own, tables, text, scan.AS_SEEN).cells):
            kind, next_kind = _kind(text.cells[at]), _kind(text.cells[at + 1])
            if kind and length < _LONGEST_WORD:
                words[written], written, length = text.cells[at] & CODE, written + 1, length + 1
            if kind == next_kind == 2:
                words[written], written = text.cells[at + 1] & CODE, written + 1
            if kind == 2 or (kind and next_kind != kind):
                words[written], written, length = _BLANK, written + 1, 0
        ends[post] = written
