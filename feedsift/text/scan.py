"""The compiled pass over one post: fold it, cut it into tokens, and mark its contacts."""

from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from feedsift.text import links
from feedsift.text.cells import cells_for, is_code, spells
from feedsift.text.characters import ALNUM, CODE, DIGIT, DOT, HOMOGLYPH, JOINED, Cells
from feedsift.text.compiled import Indices, glue, kernel, step
from feedsift.text.folding import fold_codes
from feedsift.text.hashing import Lookup
from feedsift.text.numbers import read_number
from feedsift.text.spacing import split_joined
from feedsift.text.tables import Tables
from feedsift.text.tokens import (
    Keys,
    list_letters,
    spells_a_number,
    token_end,
    tokenise,
    write_digits,
)

Marks = NDArray[np.int32]  # a row for each contact, with these columns
KIND, TOKEN, START, END, DETAIL = range(5)
COLUMNS = 5

# Kinds. The first four are hosts, and their detail is where the path ends.
LINK, EMAIL, NAME, AUTHORITY, NUMBER, HANDLE, WALLET, SERVICE_CODE = range(8)
KINDS = 7  # as a mask. A name is any other host, and a number's detail is its shape.
MARKED = 8  # by a scheme or `www.`
ACCENTED = 16  # a combining accent, which no cell shows, makes it another host
INSIDE = 32  # nested in a word or another contact: rules see it, and models ignore it

# The value for `literal=False`. With Python's own False, numba would compile `scan` again.
AS_SEEN = cast(bool, np.False_)

_AT, _COLON, _STAR, _HASH, _UNDERSCORE = b"@:*#_"
_SHORTEST_WALLET = 24


class Buffers(NamedTuple):
    """Working arrays for one post. Each call allocates its own, so that threads share nothing."""

    cells: Cells
    origin: Indices  # for each cell, its place in the post
    letters: Indices  # for each cell, its skeleton
    starts: Indices  # for each token, its first cell
    keys: Keys  # for each token, its hash
    marks: Marks


class Scanned(NamedTuple):
    cells: int  # one more than there are, since they start at 1
    tokens: int
    marks: int
    flags: int  # of all the cells together
    is_guessed: bool  # the literal reading may find other contacts


def buffers_for(longest: int) -> Buffers:
    size = cells_for(longest)
    cells, origin, letters, starts = np.empty((4, size), np.int32)
    marks = np.empty((size, COLUMNS), np.int32)
    return Buffers(cells, origin, letters, starts, np.empty(size, np.int64), marks)


@step
def _mark(
    marks: Marks, count: int, kind: int, token: int, start: int, end: int, detail: int
) -> int:
    marks[count, KIND], marks[count, TOKEN], marks[count, DETAIL] = kind, token, detail
    marks[count, START], marks[count, END] = start, end
    return count + 1


@step
def _has_an_accent(codes: Cells, first: int, last: int) -> bool:
    """One or two combining accents make another host. Heaps of them are only a disguise."""
    accents = 0
    for at in range(first, last):
        accents += 0x300 <= codes[at] < 0x370
    return 0 < accents <= 2


@step
def _read_host(
    codes: Cells, text: Buffers, dot: int, lexicon: Lookup, literal: bool
) -> tuple[int, int, int, int]:
    """At a host's first dot: its kind or -1, its start after `www.`, its end and its path's."""
    cells = text.cells
    start, end = links.host_around(cells, dot, literal)
    is_user = is_code(cells[end], _AT) and (not literal or links.opens_host(cells, end + 1))
    if end <= dot or start >= dot or is_user:
        return -1, start, end, end
    before, has_www = cells[start - 1], links.has_www(cells, start, end)
    kind = MARKED if has_www or links.follows_scheme(cells, start) else 0
    if _has_an_accent(codes, text.origin[start], text.origin[end - 1]):
        cells[end - 1] |= HOMOGLYPH
        kind |= ACCENTED
    start += 4 * has_www
    path_end = links.path_end(cells, end)
    if not links.is_link(cells, start, end, kind & MARKED != 0, lexicon):
        return kind | NAME, start, end, path_end
    return (
        kind | (EMAIL if is_code(before, _AT) and path_end == end else LINK),
        start,
        end,
        path_end,
    )


@step
def _read_after_sign(cells: Cells, at: int) -> tuple[int, int, int]:
    """At a colon, an at sign or a star: the kind, start and end of what it opens."""
    end = at + 1
    if spells(cells, at, b"://"):
        start, end = links.odd_authority(cells, at + 3)
        return AUTHORITY | MARKED, start, end
    if is_code(cells[at], _AT):
        while cells[end] & ALNUM or is_code(cells[end], _UNDERSCORE):
            end += 1
        return HANDLE, at + 1, end
    while end - at < links.LONGEST_HOST and (cells[end] & DIGIT or is_code(cells[end], _STAR)):
        end += 1
    is_dialled = is_code(cells[at], _STAR) and cells[at + 1] & DIGIT and is_code(cells[end], _HASH)
    return SERVICE_CODE, at, end + 1 if is_dialled else at


@step
def _is_wallet(codes: Cells, text: Buffers, start: int, end: int) -> bool:
    """By the post's own characters, since folding reads some digits as letters."""
    has_digit = False
    for at in range(start, end):
        code = codes[text.origin[at]]
        if code > 0x7F:
            return False
        has_digit |= 0x30 <= code <= 0x39
    return has_digit


@step
def _may_hold_a_contact(cells: Cells, start: int, end: int) -> bool:
    """A quick, branch-free filter. It samples every seventh cell, so it sees any run of seven
    digits."""
    at, last = np.uint64(start), np.uint64(end - 1)
    first, looks = cells[at] & CODE, cells[at] | cells[last]
    for offset in (7, 14, 21):
        looks |= cells[min(at + np.uint64(offset), last)]
    is_sign = (first == _AT) | (first == _COLON) | (first == _STAR)
    before_dot = (cells[np.uint64(end)] == DOT) & (cells[np.uint64(end + 1)] & ALNUM != 0)
    return is_sign | before_dot | (looks & DIGIT != 0) | (end - start >= _SHORTEST_WALLET)  # type: ignore[no-any-return]


@step
def _ascii_end(cells: Cells, start: int, end: int) -> int:
    while start < end and cells[start] & CODE < 0x80:
        start += 1
    return start


@glue
def _mark_contacts(codes: Cells, text: Buffers, tokens: int, lexicon: Lookup, literal: bool) -> int:
    cells, marks = text.cells, text.marks
    # What starts before `read_to` is inside something. Before `taken_to`, it is only a part of a
    # number or a link, unless it is a host. Before `host_to`, it is a part of a host.
    count = read_to = taken_to = host_to = 0
    for token in range(tokens):
        at, end = int(text.starts[token]), token_end(cells, text.starts, token)
        if not _may_hold_a_contact(cells, at, end):
            continue
        inside = INSIDE if at < read_to else 0
        if not cells[at] & ALNUM:
            kind, start, stop = _read_after_sign(cells, at)
            if start < stop and (at >= taken_to or kind & KINDS == AUTHORITY):
                count = _mark(marks, count, kind | inside, token, start, stop, stop)
            continue
        if cells[end] == DOT and cells[end + 1] & ALNUM and not (inside and at < host_to):
            kind, start, host_to, path_end = _read_host(codes, text, end, lexicon, literal)
            if kind >= 0:
                count = _mark(marks, count, kind | inside, token, start, host_to, path_end)
            if kind >= 0 and kind & KINDS != NAME:
                if not inside:
                    read_to = links.next_link(cells, host_to, path_end)
                    taken_to = _ascii_end(cells, host_to, read_to)
                continue
            read_to = read_to if inside else host_to
        if inside and at < taken_to:
            continue
        if end - at >= _SHORTEST_WALLET and _is_wallet(codes, text, at, end):
            count = _mark(marks, count, WALLET | inside, token, at, end, end)
        inside |= 0 if (cells[at] | cells[end - 1]) & DIGIT else INSIDE
        while at < end and not cells[at] & DIGIT:
            at += 1
        if at < end:
            shape, taken_to = read_number(cells, at, lexicon)
            count = _mark(marks, count, NUMBER | inside, token, at, taken_to, shape)
            read_to = read_to if inside else max(read_to, taken_to)
    return count


@kernel
def scan(codes: Cells, tables: Tables, text: Buffers, literal: bool) -> Scanned:
    """Takes time in proportion to the post's length, whatever it holds."""
    cells, origin, letters, starts, keys, _ = text
    count, is_guessed = fold_codes(codes, tables, cells, origin, literal)
    flags = list_letters(cells, count, letters)
    if flags & JOINED and len(tables.vocabulary) > 1:
        count = split_joined(cells, origin, count, tables.vocabulary, keys, letters)
        list_letters(cells, count, letters)
    tokens = tokenise(cells, count, letters, starts, keys)
    if spells_a_number(cells, starts, keys, tokens, tables.spellings):
        count = write_digits(cells, origin, starts, keys, tokens, tables.spellings)
        list_letters(cells, count, letters)
        tokens = tokenise(cells, count, letters, starts, keys)
    marks = _mark_contacts(codes, text, tokens, tables.lexicon, literal)
    return Scanned(count, tokens, marks, flags, is_guessed)
