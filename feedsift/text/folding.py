"""Disguises folded away: the text that features, campaigns and link rules all see.

Each step rewrites `cells` in place, and keeps in `origin` where each cell stood in the post.
"""

import numpy as np

from feedsift.text.cells import close, is_thai, look_up_characters, spells
from feedsift.text.characters import (
    ALNUM,
    BLANK,
    BRACKET,
    BREAK,
    CODE,
    DIGIT,
    DOT,
    HOMOGLYPH,
    JOINED,
    LETTER,
    SEPARATOR,
    SPACE,
    UPPER,
    Cells,
)
from feedsift.text.compiled import Indices, glue, step
from feedsift.text.decoration import replace_decorative
from feedsift.text.direction import apply_overrides
from feedsift.text.dots import join_spaced_dots
from feedsift.text.fillers import find_filler, replace_filler
from feedsift.text.tables import Tables

_LETTER_FOR_DIGIT = np.array([ord(letter) for letter in "oi\0eas\0t\0\0"], np.int32)
_AT, _DOLLAR = ord("@") | BREAK, ord("$") | BREAK
# Named, because ord() in a kernel makes numba compile its whole library of strings.
_A, _D, _H, _O, _S, _T, _X = b"adhostx"
_ZERO, _COLON, _HYPHEN, _SQUARE, _ROUND, _CURLY = b"0:-])}"
_SPACED, _GAPS, _DEFANGED, _MIXED, _SIGNED, _LOOSE_DOT = 1, 2, 4, 8, 16, 32


@step
def _suspicions(cells: Cells, count: int) -> int:
    """Which repairs may be needed. Free of branches, so that plain posts pay almost nothing."""
    found = 0
    for at in range(count - 1):
        a, b, c, d, e = cells[at], cells[at + 1], cells[at + 2], cells[at + 3], cells[at + 4]
        alone = _may_start_run(a, c) & (b & ALNUM != 0) & (d & SPACE == 0)
        spaced = alone & (e == c) & (cells[at + 6] == c) & (cells[at + 7] & SPACE == 0)
        gap = (b & SPACE != 0) & ((a & SPACE != 0) | (is_thai(a) & is_thai(c)))
        bracketed = (b & BRACKET != 0) & (
            (c & SEPARATOR != 0) | (c & CODE == _COLON) | (e & CODE == _T)
        )
        defanged = bracketed | ((b & CODE == _H) & (c & CODE == _X))
        signed = (b & LETTER != 0) & ((c == _AT) | (c == _DOLLAR))
        mixed = (b | c) & ALNUM == ALNUM
        spelt = (c & CODE == _D) & (d & CODE == _O) & (e & CODE == _T)
        loose_dot = (b == BLANK) & ((c == DOT) | spelt)
        found |= spaced * _SPACED | gap * _GAPS | defanged * _DEFANGED
        found |= mixed * _MIXED | signed * _SIGNED | loose_dot * _LOOSE_DOT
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
def _bracketed_sign(cells: Cells, at: int) -> tuple[int, int]:
    """The sign that `[.]`, `(dot)` or `[:]` at `at` stands for, and its width, else width 0."""
    inner = at + 1 + (cells[at + 1] == BLANK)
    sign, width = cells[inner], inner - at + 2
    if spells(cells, inner, b"dot"):
        sign, width = DOT, width + 2
    elif sign != DOT and sign & CODE != _COLON:
        return 0, 0
    width += cells[at + width - 1] == BLANK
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
            cells[at] = letter | LETTER | HOMOGLYPH | (0 if lower else UPPER)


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
                cells[at] = _S | LETTER | HOMOGLYPH
        elif end > at + 1 and not (cells[end] == DOT and cells[end + 1] & ALNUM):
            cells[at] = _A | LETTER | HOMOGLYPH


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


@glue
def fold_codes(
    codes: Cells, tables: Tables, cells: Cells, origin: Indices, literal: bool
) -> tuple[int, bool]:
    """Fold one post. Its cells are `cells[1:count]`, with blanks before and after them.

    A `literal` reading is that of an app that looks for links: it makes no guess at what a
    person would see, but takes every loose dot for a link's. Also says whether the two readings
    may part the post in other places.
    """
    count, filler = look_up_characters(codes, tables.characters, cells, origin), -1
    is_turned = False
    if not literal:
        filler = find_filler(codes, tables.characters)
        if filler >= 0:
            count = replace_filler(codes, filler, tables.characters, cells, origin)
        if not _is_ascii(codes):
            is_turned = apply_overrides(codes, cells, origin, count)
            replace_decorative(codes, tables.spellings, cells, origin, count)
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
    if found & _LOOSE_DOT or filler == DOT & CODE:
        count = join_spaced_dots(codes, tables.lexicon, cells, origin, count, literal)
    if found & _SIGNED and not literal:
        _respell_signs(cells, count)
    if found & (_MIXED | _SIGNED) and not literal:
        _respell(cells, count)
    return count, is_turned or filler >= 0 or found & (_LOOSE_DOT | _SIGNED) != 0


@step
def _is_ascii(codes: Cells) -> bool:
    bits = 0
    for at in range(len(codes)):
        bits |= codes[at]
    return bits < 0x80
