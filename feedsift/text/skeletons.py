"""A post's wording alone: its letters, with 0 for each number or code and `SLOT` for each name."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from feedsift.text import names, scan
from feedsift.text.cells import cells_for, is_code
from feedsift.text.characters import ALNUM, CODE, DIGIT, JOINED, SPACE, UPPER, Cells
from feedsift.text.compiled import Indices, kernel, packed, step, unpacked
from feedsift.text.hashing import WORD, Lookup, look_up, mix
from feedsift.text.names import CODE_WORD, IGNORED, NAME, WORDING
from feedsift.text.scan import DETAIL, END, KIND, START, TOKEN, Buffers, Scanned, buffers_for
from feedsift.text.tables import Tables, standard_tables
from feedsift.text.tokens import token_end

SLOT = "*"
GENERIC_LETTERS = 12  # "ok, thanks" from two people is two posts
NAMED_LETTERS = 24  # in a shorter text, a name is most of the meaning
END_LETTERS = 16

# The columns of `Skeletons.facts`. HEAD and TAIL are hashes of the first and last letters.
# A post that HIDES_NAMES has no capitalised words. Its text begins at BODY, after any @mentions.
HEAD, TAIL, LETTERS, HIDES_NAMES, BODY, _WRITTEN = range(6)

_SLOT, _ZERO, _NINE, _AT, _QUERY, _FRAGMENT = b"*09@?#"
_IN_HANDLE, _LONGEST_HANDLE = tuple(b"_.-'"), 64


class Skeletons(NamedTuple):
    facts: NDArray[np.int64]  # a row for each post
    letters: Cells

    def texts(self) -> list[str]:
        return unpacked(self.letters, self.facts[:, _WRITTEN])


def skeletons_of(texts: Sequence[str]) -> Skeletons:
    codes, lengths, longest = packed(texts)
    letters = np.empty(cells_for(len(codes)), np.int32)
    found = Skeletons(np.empty((len(texts), _WRITTEN + 1), np.int64), letters)
    roles, text = np.empty(cells_for(longest), np.int32), buffers_for(longest)
    _read(codes, lengths, standard_tables(), names.cue_table(), text, roles, *found)
    return found


@step
def letters_in(code: int) -> int:
    """A Chinese, Japanese or Korean sign says about as much as three letters."""
    is_sign = (0x3040 <= code <= 0x9FFF) | (0xAC00 <= code <= 0xD7AF)
    return (code > _NINE) + 2 * is_sign


@step
def _is_handle(cells: Cells, start: int, end: int) -> bool:
    """Whether it holds only handles and signs, with no link or sentence joined to them."""
    letters, in_handle = 0, True
    for at in range(start, end):
        code = cells[at] & CODE
        if not cells[at] & ALNUM:
            in_handle = code == _AT or (in_handle and code in _IN_HANDLE)
        elif not in_handle:
            return False
        letters += max(letters_in(code), 1)
    return letters <= _LONGEST_HANDLE


@step
def _after_mentions(text: Buffers, tokens: int) -> int:
    first = 0
    while first < tokens and is_code(text.cells[text.starts[first]], _AT):
        after = first + 1
        while after < tokens and not text.cells[text.starts[after] - 1] & SPACE:
            after += 1
        if after == tokens or not _is_handle(
            text.cells, text.starts[first], text.starts[after] - 1
        ):
            break
        first = after
    return first


@step
def _is_code_word(codes: Cells, text: Buffers, token: int, cue: int) -> bool:
    """By the post's own digits, since folding reads those of "A1B3" as letters."""
    start, end = text.starts[token], token_end(text.cells, text.starts, token)
    digits, has_small, is_latin = 0, False, True
    for at in range(start, end):
        cell = text.cells[at]
        if cell & DIGIT and at - start <= 3 and is_latin and text.cells[end - 1] & CODE < 0x80:
            return True
        is_digit = _ZERO <= codes[text.origin[at]] <= _NINE
        digits += is_digit
        has_small |= not (is_digit or cell & UPPER)
        is_latin &= cell & CODE < 0x80
    is_cued = cue == names.REFERENCE or (cue == names.CODE_CUE and digits > 0)
    is_capitals = digits >= 2 and not has_small and end - start >= 5
    return is_latin and ((is_cued and 4 <= end - start <= 16) or is_capitals)


@step
def _mark_codes(codes: Cells, text: Buffers, roles: Indices, found: Scanned, cues: Lookup) -> None:
    has_digits, cue = False, 0
    for at in range(len(codes)):
        has_digits |= _ZERO <= codes[at] <= _NINE
    for token in range(found.tokens):
        roles[token] = IGNORED
        if text.cells[text.starts[token]] & ALNUM:
            is_code_word = (has_digits or cue) and _is_code_word(codes, text, token, cue)
            cue = look_up(cues, text.keys[token])
            if cue != names.SCHEME:
                roles[token] = CODE_WORD if is_code_word else WORDING


@step
def _ignore_links(text: Buffers, roles: Indices, found: Scanned) -> bool:
    """Contacts are compared apart. Says whether the post seems to have one."""
    has_contact, token = False, 0
    for mark in text.marks[: found.marks]:
        kind, end = mark[KIND] & scan.KINDS, mark[DETAIL]
        has_contact |= mark[END] - mark[START] >= 7 if kind == scan.NUMBER else kind != scan.NAME
        if kind > scan.AUTHORITY or kind == scan.NAME or mark[START] < text.starts[token]:
            continue
        has_query = text.cells[end] & CODE in (_QUERY, _FRAGMENT)
        token = mark[TOKEN]
        while token and text.starts[token] > mark[START]:
            token -= 1
        token += text.starts[token] < mark[START] and text.cells[text.starts[token]] & CODE >= 0x530
        while token < found.tokens:
            at = text.starts[token]
            goes_on = has_query and not text.cells[at - 1] & SPACE
            if (at >= end and not goes_on) or (at >= mark[END] and text.cells[at] & CODE > 0x7F):
                break
            roles[token], token = IGNORED, token + 1
    return has_contact


@step
def _write(
    text: Buffers, roles: Indices, first: int, tokens: int, slots: bool, out: Cells
) -> tuple[int, int]:
    """Returns the skeleton's length, and how many letters it is worth."""
    length = letters = last = 0
    for token in range(first, tokens):
        role, start = roles[token], text.starts[token]
        if role == CODE_WORD or (role == NAME and slots):
            sign = _ZERO if role == CODE_WORD else _SLOT
            out[length] = sign
            length, last = length + (sign != last), sign
        elif role != IGNORED and text.cells[start] & ALNUM:
            for at in range(start, token_end(text.cells, text.starts, token)):
                out[length] = code = text.letters[at]
                if last == _ZERO and at > start and code < 0x80:  # a code that touches a word
                    continue
                length, last = length + (code != _ZERO or last != _ZERO), code
                letters += letters_in(code)
    return length, letters


@step
def _hash_of_end(skeleton: Cells, at: int, direction: int) -> int:
    key, letters = WORD + direction, 0
    while 0 <= at < len(skeleton) and letters < END_LETTERS:
        key, letters = mix(key, skeleton[at]), letters + letters_in(skeleton[at])
        at += direction
    return key


@kernel
def _read(
    codes: Cells,
    lengths: NDArray[np.int64],
    tables: Tables,
    cues: Lookup,
    text: Buffers,
    roles: Indices,
    facts: NDArray[np.int64],
    out: Cells,
) -> None:
    start = written = 0
    for post in range(len(lengths)):
        own, start = codes[start : start + lengths[post]], start + lengths[post]
        found = scan.scan(own, tables, text, scan.AS_SEEN)
        first, tokens = _after_mentions(text, found.tokens), found.tokens
        _mark_codes(own, text, roles, found, cues)
        fewest = GENERIC_LETTERS if _ignore_links(text, roles, found) else NAMED_LETTERS
        names.mark_greeted(text, roles, first, tokens, cues)
        shows_names = False
        if found.flags & UPPER and not found.flags & JOINED:
            names.mark_capitalised(text, roles, first, tokens, cues)
            for token in range(first + 1, tokens):
                shows_names |= roles[token] != IGNORED and names.is_capitalised(text, token)
        for slots in (True, False):
            length, letters = _write(text, roles, first, tokens, slots, out[written:])
            if letters >= fewest:
                break
        skeleton, written = out[written : written + length], written + length
        facts[post, HEAD] = _hash_of_end(skeleton, 0, 1)
        facts[post, TAIL] = _hash_of_end(skeleton, length - 1, -1)
        facts[post, LETTERS], facts[post, HIDES_NAMES] = letters, not shows_names
        facts[post, BODY] = text.origin[text.starts[first]] if first else 0
        facts[post, _WRITTEN] = written
