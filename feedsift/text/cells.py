"""Helpers for cells. A cell is one folded character with its flags; see `characters.py`."""

import numpy as np

from feedsift.text.characters import (
    ALNUM,
    BLANK,
    BREAK,
    CODE,
    FIRST_TAG,
    INVISIBLE,
    LETTER,
    LIGATURE,
    LONGEST_LIGATURE,
    MARGIN,
    TABULATED,
    Cells,
)
from feedsift.text.compiled import Indices, step

_HYPHEN = ord("-")


def cells_for(length: int) -> int:
    """How many cells a text of this length can need."""
    return LONGEST_LIGATURE * length + MARGIN + 1


@step
def cell_of(code: int, table: Cells) -> int:
    if code < TABULATED:
        return table[np.uint32(code)]  # type: ignore[no-any-return]
    return INVISIBLE if code >= FIRST_TAG else code | LETTER | BREAK


@step
def append(cell: int, at: int, table: Cells, cells: Cells, origin: Indices, count: int) -> int:
    """Write what the character at `at` folds to: no cell, one, or a ligature's several."""
    end = np.uint64(count)
    if cell < INVISIBLE:
        cells[end], origin[end] = cell, at
        end += np.uint64(1)
    elif cell & LIGATURE:
        for part in range(cell & CODE, (cell & CODE) + LONGEST_LIGATURE):
            cells[end], origin[end] = table[part], at
            end += np.uint64(table[part] != INVISIBLE)
    return np.int64(end)  # type: ignore[return-value]


@step
def look_up_characters(codes: Cells, table: Cells, cells: Cells, origin: Indices) -> int:
    cells[0], origin[0], count = BLANK, 0, 1
    for at in range(len(codes)):
        count = append(cell_of(codes[at], table), at, table, cells, origin, count)
    close(cells, count)
    return count


@step
def close(cells: Cells, count: int) -> None:
    """Put the margin after the last cell."""
    for at in range(MARGIN):
        cells[count + at] = BLANK


@step
def is_code(cell: int, code: int) -> bool:
    return cell & CODE == code


@step
def is_thai(cell: int) -> bool:
    return cell & (CODE & ~0x7F) == 0xE00


@step
def in_label(cell: int) -> bool:
    """Whether it can be in a host's name. Thai or Chinese may touch a link with no space, so
    only alphabets up to Cyrillic count."""
    return (cell & ALNUM != 0 and cell & CODE < 0x530) or is_code(cell, _HYPHEN)


@step
def spells(cells: Cells, at: int, word: bytes) -> bool:
    same = True
    for offset in range(len(word)):
        same &= cells[at + offset] & CODE == word[offset]
    return same
