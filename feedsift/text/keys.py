"""A post's contacts as 64-bit hashes, computed in the scoring pass. Parsing contacts in Python
costs several times as much as scoring, so workers count and look up hashes, and parse only the
hits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from feedsift.text import hosts, numbers, scan
from feedsift.text.cells import cell_of, cells_for, in_label, is_code, spells
from feedsift.text.characters import (
    ALNUM,
    CODE,
    DIGIT,
    DOT,
    HOMOGLYPH,
    JOINED,
    LETTER,
    Cells,
    character_table,
)
from feedsift.text.compiled import Indices, kernel, packed, step
from feedsift.text.hashing import HOST, NUMBER, WORD, mix
from feedsift.text.links import LONGEST_HOST, exact_key, owner_in, registered_at
from feedsift.text.scan import DETAIL, END, KIND, KINDS, START, Buffers, buffers_for
from feedsift.text.tables import Tables, standard_tables

Keys = NDArray[np.int64]

ROLE = 7  # the low bits of a key, which say what it is for
CLUE = 0  # a prefilter hash: every post that names an entity has that entity's clue
UNSURE = 1  # the literal reading may find other clues
ODD = 2  # no clue can be trusted, as for an IP address or punycode, so the post is parsed
SENDER = 3  # from here on, a key is an entity that is counted
CONTACT = 4
COMMON = 5  # a short link or a mention: honest ones are new and spread fast too
WELL_KNOWN = 6  # a familiar or shared host

# An UNSURE key with this bit needs the usual reading again too: the post has percent escapes, or
# spaced letters that the model's vocabulary has split into words.
REREAD = 8

CLUE_DIGITS = 7  # the last ones, which every spelling of a telephone number has
MORE_DIGITS = 0x7F << 3  # the bits of its clue that hold the two before those, if it has them
_FEWEST_DIGITS = 3
_ZERO, _NINE, _A, _F, _SLASH, _COLON, _AT, _HASH, _PERCENT = b"09af/:@#%"
_IN_ADDRESS = tuple(b"._+-")


class ContactKeys(NamedTuple):
    """Each key, and the row of its post."""

    rows: Indices
    keys: Keys

    @classmethod
    def room_for(cls, characters: int) -> "ContactKeys":
        size = 3 * cells_for(characters)
        return cls(np.empty(size, np.int32), np.empty(size, np.int64))

    @classmethod
    def joined(cls, parts: Sequence["ContactKeys"]) -> "ContactKeys":
        none = cls(np.empty(0, np.int32), np.empty(0, np.int64))
        return cls(*map(np.concatenate, zip(none, *parts, strict=True)))

    def where(self, chosen: NDArray[np.bool_]) -> "ContactKeys":
        return ContactKeys(self.rows[chosen], self.keys[chosen])


def contact_keys(texts: Sequence[str], literal: bool = False) -> ContactKeys:
    codes, lengths, longest = packed(texts)
    found = ContactKeys.room_for(len(codes))
    count = _list_all(codes, lengths, standard_tables(), buffers_for(longest), literal, found)
    return ContactKeys(found.rows[:count], found.keys[:count])


def name_keys(names: Sequence[str]) -> tuple[Keys, Keys]:
    """Two hashes of each id or author: an exact key, and a clue for look-ups. A name that looks
    like a telephone number gets that number's clue. An empty name has the key 0."""
    codes, lengths, _ = packed(names)
    keys, clues = np.empty((2, len(names)), np.int64)
    _hash_names(codes, lengths, character_table(), keys, clues)
    return keys, clues


@step
def _add(found: ContactKeys, count: int, row: int, key: int, role: int) -> int:
    if key == 0 or count == len(found.keys):
        return count
    found.rows[count], found.keys[count] = row, key & ~ROLE | role
    return count + 1


@step
def _key_of(key: int, cells: Cells, start: int, end: int) -> int:
    for at in range(start, end):
        key = mix(key, cells[at] & CODE)
    return key


@step
def _labels_key(cells: Cells, start: int, dots: int) -> int:
    """Of a host from `start` to the first word after this many dots, or 0 if it has fewer.
    Whatever follows may be prose, as in "example.org-enjoy"."""
    key, at = HOST, start
    while at - start < LONGEST_HOST and (in_label(cells[at]) or (dots and cells[at] == DOT)):
        if not (dots or cells[at] & ALNUM):
            break
        dots -= cells[at] == DOT
        key, at = mix(key, cells[at] & CODE), at + 1
    return 0 if dots or not cells[at - 1] & ALNUM else key


@step
def _path_key(cells: Cells, start: int, end: int) -> int:
    """Of a host and the first word of its path, or 0 if there is none."""
    at = end
    while (0 < at - end < 6 and cells[at] & DIGIT) or (at == end and is_code(cells[at], _COLON)):
        at += 1
    stop = at + 1
    while is_code(cells[at], _SLASH) and cells[stop] & ALNUM and cells[stop] & CODE < 0x80:
        stop += 1
    return _key_of(_key_of(HOST, cells, start, end), cells, at, stop) if stop > at + 1 else 0


@step
def _host_clues(cells: Cells, mark: Indices, found: ContactKeys, count: int, row: int) -> int:
    """The most specific comes first, and the host's ending alone last."""
    start, end, flags = mark[START], mark[END], 0
    is_odd = mark[KIND] & KINDS == scan.AUTHORITY
    is_odd |= mark[KIND] & scan.MARKED != 0 and cells[start] & DIGIT != 0  # an IP address
    count = _add(found, count, row, _path_key(cells, start, end), CLUE)
    for at in range(start, end + 2 * (cells[end] == DOT)):
        flags |= cells[at]
        if at == start or cells[at - 1] == DOT:
            is_odd |= spells(cells, at, b"xn--")
            for dots in range(2, 0 if at == start else -1, -1):
                count = _add(found, count, row, _labels_key(cells, at, dots), CLUE)
    count = _add(found, count, row, flags & HOMOGLYPH != 0, UNSURE)
    return _add(found, count, row, is_odd, ODD)


@step
def _host_owner(
    codes: Cells, cells: Cells, origin: Indices, mark: Indices, tables: Tables
) -> tuple[int, int]:
    start, end = mark[START], mark[END]
    if mark[KIND] & KINDS == scan.EMAIL:
        first = start - 1
        while cells[first - 1] & ALNUM or cells[first - 1] & CODE in _IN_ADDRESS:
            first -= 1
            if start - first > 64:
                break
        is_mention = first == start - 1 or is_code(cells[first - 1], _AT)
        return _key_of(HOST, cells, first, end), COMMON if is_mention else CONTACT
    kind, ending_at, owner_at = owner_in(cells, start, end, tables.lexicon)
    if kind == hosts.SHORTENER or kind == hosts.CHAT:
        stop = end + is_code(cells[end], _SLASH)
        while stop < mark[DETAIL] and (
            cells[stop] & ALNUM or cells[stop] & CODE in _IN_ADDRESS[1:]
        ):
            stop += 1
        if stop > end + 1:
            return _key_of(HOST, cells, start, stop), CONTACT if kind == hosts.CHAT else COMMON
    registered = registered_at(codes, cells, origin, start, end, tables.suffixes)
    owner_at = max(min(owner_at, registered), start)
    is_known = (kind and kind != hosts.RENTED) or ending_at == start or registered < 0
    return exact_key(codes, cells, origin, owner_at, end), WELL_KNOWN if is_known else CONTACT


@step
def _number_clue(value: int, digits: int) -> int:
    more = value // 10**CLUE_DIGITS % 100 + 1 if digits >= CLUE_DIGITS + 2 else 0
    return mix(NUMBER, value % 10**CLUE_DIGITS) & ~MORE_DIGITS | more << 3


@step
def _number_keys(cells: Cells, mark: Indices, found: ContactKeys, count: int, row: int) -> int:
    """A clue for each group of digits, since a time or an amount may follow a number."""
    value = digits = 0
    for at in range(mark[START], mark[END]):
        if cells[at] & DIGIT:
            value, digits = value * 10 + (cells[at] & CODE) - _ZERO, digits + 1
            if digits >= _FEWEST_DIGITS and (at + 1 == mark[END] or not cells[at + 1] & DIGIT):
                count = _add(found, count, row, _number_clue(value, digits), CLUE)
    if mark[DETAIL] == numbers.PHONE and not mark[KIND] & scan.INSIDE:
        return _add(found, count, row, mix(WORD, value % 10**numbers.PHONE_DIGITS), CONTACT)
    return count


@step
def _is_hex(code: int) -> bool:
    return ((code >= _ZERO) & (code <= _NINE)) | ((code | 0x20 >= _A) & (code | 0x20 <= _F))


@step
def _has_percent_escape(codes: Cells) -> bool:
    """Free of branches, so that the compiler can vectorise it."""
    found = False
    for at in range(len(codes) - 2):
        found |= (codes[at] == _PERCENT) & _is_hex(codes[at + 1]) & _is_hex(codes[at + 2])
    return found


@step
def list_keys(
    codes: Cells,
    cells: Cells,
    origin: Indices,
    marks: scan.Marks,
    is_unsure: bool,
    is_joined: bool,
    tables: Tables,
    found: ContactKeys,
    count: int,
    row: int,
) -> int:
    """Add a scanned post's keys after the first `count`, and give the new count."""
    for mark in marks:
        kind, start, end = mark[KIND] & KINDS, mark[START], mark[END]
        key = role = 0
        if kind <= scan.AUTHORITY:
            count = _host_clues(cells, mark, found, count, row)
            if kind <= scan.EMAIL:
                key, role = _host_owner(codes, cells, origin, mark, tables)
        elif kind == scan.NUMBER:
            count = _number_keys(cells, mark, found, count, row)
        else:
            key, role = _key_of(WORD, cells, start, end), COMMON
            count = _add(found, count, row, key, CLUE)
            if kind == scan.WALLET and not is_code(cells[start - 1], _HASH):
                role = CONTACT
            elif cells[end] == DOT and cells[end + 1] & ALNUM:  # a part of an address
                key = 0
        if not mark[KIND] & scan.INSIDE:
            count = _add(found, count, row, key, role)
    reread = REREAD if is_joined or _has_percent_escape(codes) else 0
    return _add(found, count, row, reread | is_unsure, UNSURE)


@kernel
def _list_all(
    codes: Cells,
    lengths: NDArray[np.int64],
    tables: Tables,
    text: Buffers,
    literal: bool,
    found: ContactKeys,
) -> int:
    start = count = 0
    for row in range(len(lengths)):
        own, start = codes[start : start + lengths[row]], start + lengths[row]
        scanned = scan.scan(own, tables, text, literal)
        cells, origin, marks = text.cells, text.origin, text.marks[: scanned.marks]
        is_unsure, is_joined = scanned.is_guessed, scanned.flags & JOINED != 0
        count = list_keys(
            own, cells, origin, marks, is_unsure, is_joined, tables, found, count, row
        )
    return count


@kernel
def _hash_names(
    codes: Cells, lengths: NDArray[np.int64], table: Cells, keys: Keys, clues: Keys
) -> None:
    at = 0
    for row in range(len(lengths)):
        key, value, digits, is_word = WORD, 0, 0, False
        for code in codes[at : at + lengths[row]]:
            key, cell = mix(key, code + 1), cell_of(code, table)
            is_word = cell & CODE != _COLON and (is_word or cell & ALNUM == LETTER)
            if cell & DIGIT:
                value, digits = value * 10 + (cell & CODE) - _ZERO, digits + 1
                if digits % 8 == 0:  # before it overflows
                    value %= 10 ** (CLUE_DIGITS + 2)
        at += lengths[row]
        keys[row] = mix(key, key >> 32) if lengths[row] else 0
        is_number = digits >= CLUE_DIGITS and not is_word
        clues[row] = _number_clue(value, digits) if is_number else key
        clues[row] &= ~ROLE
