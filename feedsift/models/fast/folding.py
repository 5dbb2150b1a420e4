"""Disguises folded away: the text that features, campaigns and link rules all see.

Each step rewrites `cells` in place, and keeps in `origin` where each cell stood in the post.
"""

import re

import numpy as np

from feedsift.models.fast.characters import (
    ALNUM,
    BRACKET,
    BREAK,
    CODE,
    DIGIT,
    FIRST_TAG,
    INVISIBLE,
    JOINED,
    LETTER,
    LIGATURE,
    LONGEST_LIGATURE,
    SEPARATOR,
    SPACE,
    STAND_IN,
    TABULATED,
    UPPER,
    Cells,
    character_table,
)
from feedsift.models.fast.compiled import Indices, code_points, kernel, step

BLANK = ord(" ") | SPACE | SEPARATOR
DOT = ord(".") | BREAK | SEPARATOR
MARGIN = 8  # blanks after the last cell, so that a step may look ahead without a check

_LETTER_FOR_DIGIT = np.array([ord(letter) for letter in "oi\0eas\0t\0\0"], np.int32)
_AT, _DOLLAR = ord("@") | BREAK, ord("$") | BREAK
# Named, because ord() in a kernel makes numba compile its whole library of strings.
_A, _D, _H, _S, _T, _X = b"adhstx"
_ZERO, _COLON, _HYPHEN, _SQUARE, _ROUND, _CURLY = b"0:-])}"
_SPACED, _GAPS, _DEFANGED, _MIXED, _SIGNED = 1, 2, 4, 8, 16


@step
def _look_up(codes: Cells, table: Cells, cells: Cells, origin: Indices) -> int:
    cells[0], origin[0] = BLANK, 0
    count = np.uint64(1)
    for at in range(len(codes)):
        code = codes[at]
        if code < TABULATED:
            cell = table[np.uint32(code)]
        else:
            cell = INVISIBLE if code >= FIRST_TAG else code | LETTER | BREAK
        if cell < INVISIBLE:
            cells[count], origin[count] = cell, at
            count += np.uint64(1)
        elif cell & LIGATURE:
            for part in range(cell & CODE, (cell & CODE) + LONGEST_LIGATURE):
                cells[count], origin[count] = table[part], at
                count += np.uint64(table[part] != INVISIBLE)
    return np.int64(count)  # type: ignore[return-value]


@step
def close(cells: Cells, count: int) -> None:
    """Put the margin after the last cell."""
    for at in range(MARGIN):
        cells[count + at] = BLANK


@step
def _suspicions(cells: Cells, count: int) -> int:
    """Which repairs may be needed. Free of branches, so that plain posts pay almost nothing."""
    found = 0
    for at in range(count - 1):
        a, b, c, d, e = cells[at], cells[at + 1], cells[at + 2], cells[at + 3], cells[at + 4]
        alone = (b & ALNUM != 0) & (c & SEPARATOR != 0) & (d & SPACE == 0)
        spaced = alone & (e == c) & (cells[at + 6] == c) & (cells[at + 7] & SPACE == 0)
        gap = (b & SPACE != 0) & ((a & SPACE != 0) | (is_thai(a) & is_thai(c)))
        bracketed = (b & BRACKET != 0) & ((c == DOT) | (c & CODE == _COLON) | (e & CODE == _T))
        defanged = bracketed | ((b & CODE == _H) & (c & CODE == _X))
        signed = (b & LETTER != 0) & ((c == _AT) | (c == _DOLLAR))
        mixed = (b | c) & ALNUM == ALNUM
        found |= spaced * _SPACED | gap * _GAPS | defanged * _DEFANGED
        found |= mixed * _MIXED | signed * _SIGNED
    return found


@step
def _is_lone(cells: Cells, at: int) -> bool:
    """Whether the character after a separator belongs to the run before it."""
    separator, after = cells[at - 1], cells[at + 1]
    if after == separator:
        return separator != BLANK or cells[at] != BLANK  # type: ignore[no-any-return]
    starts_other_run = after & SEPARATOR and cells[at + 2] & ALNUM and cells[at + 3] == after
    return not (cells[at] & SPACE or after & ALNUM or (separator == BLANK and starts_other_run))


@step
def is_thai(cell: int) -> bool:
    return cell & (CODE & ~0x7F) == 0xE00


@step
def _may_start_run(before: int, after: int) -> bool:
    return (before & ALNUM == 0) & (after & SEPARATOR != 0)


@step
def _spaced_run(cells: Cells, at: int, count: int) -> int:
    """How many lone characters, with the same separator between them, start at `at`."""
    separator = cells[at + 1]
    if cells[at] & SPACE or (separator != BLANK and not cells[at] & ALNUM):
        return 1
    last = at
    while last + 2 < count and cells[last + 1] == separator and _is_lone(cells, last + 2):
        last += 2
    return (last - at) // 2 + 1


@step
def _join_spaced(cells: Cells, origin: Indices, count: int) -> int:
    """Join s p a c e d words. Runs of two or three count only in a post that has a longer one."""
    letters, at = 0, 1
    while at < count and letters < 4:
        run = _spaced_run(cells, at, count) if _may_start_run(cells[at - 1], cells[at + 1]) else 1
        letters = 0
        for member in range(run if run >= 4 else 0):
            letters += cells[at + 2 * member] & LETTER != 0
        at += 2 * run - 1
    if letters < 4:
        return count
    kept, at = 1, 1
    while at < count:
        run = _spaced_run(cells, at, count) if _may_start_run(cells[at - 1], cells[at + 1]) else 1
        joined = JOINED if run > 2 and cells[at + 1] == BLANK else 0
        for member in range(at, at + 2 * run, 2):
            cells[kept] = cells[member] | (joined if cells[member] & ALNUM else 0)
            origin[kept] = origin[member]
            kept += 1
        at += 2 * run - 1
        # Thai vowel marks stay on their letters, so its spaced words are not runs of lone ones.
        at += cells[at] & SEPARATOR != 0 and is_thai(cells[at - 1]) and is_thai(cells[at + 1])
    return kept


@step
def spells(cells: Cells, at: int, word: bytes) -> bool:
    same = True
    for offset in range(len(word)):
        same &= cells[at + offset] & CODE == word[offset]
    return same


@step
def _bracketed_sign(cells: Cells, at: int) -> tuple[int, int]:
    """The sign that `[.]`, `(dot)` or `[:]` at `at` stands for, and its width, else width 0."""
    inner = cells[at + 1]
    sign, width = inner, 3
    if spells(cells, at + 1, b"dot"):
        sign, width = DOT, 5
    elif inner != DOT and inner & CODE != _COLON:
        return 0, 0
    closing = cells[at + width - 1] & CODE
    closed = (closing == _SQUARE) | (closing == _ROUND) | (closing == _CURLY)
    return sign, width if closed else 0


@step
def _restore_links(cells: Cells, origin: Indices, count: int) -> int:
    kept, at = 1, 1
    while at < count:
        cell, width = cells[at], 1
        if cell & CODE == _H and spells(cells, at + 1, b"xxp"):
            cells[at + 1] = cells[at + 2] = _T | LETTER | (cell & UPPER)
        elif cell & BRACKET:
            sign, taken = _bracketed_sign(cells, at)
            if taken:
                padded = kept > 1 and cells[kept - 1] == BLANK and cells[at + taken] == BLANK
                kept -= padded
                cell, width = sign, taken + padded
        cells[kept], origin[kept] = cell, origin[at]
        kept += 1
        at += width
    return kept


@step
def _close_gaps(cells: Cells, origin: Indices, count: int) -> int:
    """Leave one blank between words, and none inside Thai, where spacing is free."""
    kept = 1
    for at in range(1, count):
        cell = cells[at]
        kept -= is_thai(cell) & (cells[kept - 1] == BLANK) & is_thai(cells[max(kept - 2, 0)])
        cells[kept], origin[kept] = cell, origin[at]
        kept += cells[kept] & cells[kept - 1] & SPACE == 0
    return kept


@step
def _respell_word(cells: Cells, start: int, end: int) -> None:
    """Read the digits of fr33 as letters, but not those of 150p, card XX4471 or code b92k."""
    digits, runs, zeros, lower = 0, 0, 0, False
    for at in range(start, end):
        if cells[at] & DIGIT:
            digit = (cells[at] & CODE) - _ZERO
            if not _LETTER_FOR_DIGIT[digit]:
                return
            digits += 1
            zeros += digit == 0
            runs += not cells[at - 1] & DIGIT
        elif cells[at] & CODE > 0x7F:
            return
        else:
            lower |= not cells[at] & UPPER
    if runs == 1 and zeros and digits >= (2 if cells[start] & DIGIT else 3):
        return
    if runs == 1 and digits >= 3 and cells[end - digits - 1] & CODE == _X:
        return
    for at in range(start, end):
        if cells[at] & DIGIT:
            letter = _LETTER_FOR_DIGIT[(cells[at] & CODE) - _ZERO]
            cells[at] = letter | LETTER | STAND_IN | (0 if lower else UPPER)


@step
def _respell_signs(cells: Cells, count: int) -> None:
    """Read p@y and ca$h as words, but not name@example.com or US$5."""
    for at in range(1, count):
        if (cells[at] != _AT and cells[at] != _DOLLAR) or not cells[at - 1] & LETTER:
            continue
        end = at + 1
        while cells[end] & ALNUM or cells[end] & CODE == _HYPHEN:
            end += 1
        if cells[at] == _DOLLAR:
            if not cells[at + 1] & DIGIT:
                cells[at] = _S | LETTER | STAND_IN
        elif end > at + 1 and not (cells[end] == DOT and cells[end + 1] & ALNUM):
            cells[at] = _A | LETTER | STAND_IN


@step
def _respell(cells: Cells, count: int) -> None:
    at = 1
    while at < count:
        if (cells[at] | cells[at + 1]) & ALNUM == ALNUM:
            start = at
            while cells[start - 1] & ALNUM:
                start -= 1
            while cells[at] & ALNUM:
                at += 1
            _respell_word(cells, start, at)
        at += 1


@kernel
def fold_codes(codes: Cells, table: Cells, cells: Cells, origin: Indices) -> int:
    """Fold one post. Its cells are `cells[1:count]`, with blanks before and after them."""
    count = _look_up(codes, table, cells, origin)
    close(cells, count)
    found = _suspicions(cells, count)
    if found & _SPACED:
        count = _join_spaced(cells, origin, count)
        close(cells, count)
        found = _suspicions(cells, count)
    if found & _DEFANGED:
        count = _restore_links(cells, origin, count)
    if found & _GAPS:
        count = _close_gaps(cells, origin, count)
    if count > 1 and cells[count - 1] == BLANK:
        count -= 1
    close(cells, count)
    if found & _SIGNED:
        _respell_signs(cells, count)
    if found & (_MIXED | _SIGNED):
        _respell(cells, count)
    return count


def room_for(length: int) -> int:
    """How many cells a text of this length can need."""
    return LONGEST_LIGATURE * length + MARGIN + 1


_DOTTED = re.compile(r"(?<![^ ])[^ ]*?[^ .]\.[^ .][^ ]*")
_ALIKE = str.maketrans("l123456789", "i000000000")


def _folded(text: str) -> tuple[str, Cells, Indices]:
    cells, origin = np.empty((2, room_for(len(text))), np.int32)
    count = fold_codes(code_points(text), character_table(), cells, origin)
    return (cells[1:count] & CODE).tobytes().decode("utf-32-le"), cells[1:count], origin[1:count]


def fold(text: str) -> str:
    """A skeleton for comparing texts: no disguises or case, every digit 0, and l the same as i."""
    return _folded(text)[0].translate(_ALIKE)


def undisguise(text: str) -> str:
    """The text in lower case without disguises, but with its numbers and its links' true hosts.

    `paypa1.com` is not `paypal.com`, so look-alikes stay in any word with a dot inside it.
    """
    plain, cells, origin = _folded(text)
    stand_ins = cells & STAND_IN
    if not stand_ins.any():
        return plain
    characters = list(plain)
    for link in _DOTTED.finditer(plain):
        for at in np.flatnonzero(stand_ins[link.start() : link.end()]) + link.start():
            characters[at] = text[origin[at]].lower()
    return "".join(characters)
