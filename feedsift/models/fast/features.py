"""A post's features, as rows of the weight table. Scoring, training and reasons all start here."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from feedsift.models.fast.characters import ALNUM, BREAK, CODE, DIGIT, JOINED, SPACE, UPPER, Cells
from feedsift.models.fast.compiled import Indices, glue, kernel, step
from feedsift.models.fast.contacts import read_link, read_number
from feedsift.models.fast.folding import DOT, fold_codes, room_for
from feedsift.models.fast.hashing import SHAPE, WORD, Lookup, look_up, mix, pair, skeleton
from feedsift.models.fast.signs import MOST_PAIRS, SIGN_ROWS
from feedsift.models.fast.spacing import split_joined

# The table's parts. Each pair of signs has a row; the rest are hashed.
CONTACTS_AT = SIGN_ROWS
CONTACT_BITS = 16
TEXT_AT = CONTACTS_AT + (1 << CONTACT_BITS)
GRAM_BITS = 17
WORDS_AT = TEXT_AT + (1 << GRAM_BITS)
WORD_BITS = 18
ROWS = WORDS_AT + (1 << WORD_BITS)

TOKEN_ROWS = 3  # a word, a pair of words and a run of three shapes

_ROWS_FOR_A_CELL = TOKEN_ROWS + 3  # and a character n-gram, a contact and a word's tone
_SPARE_ROWS = 2 * MOST_PAIRS
_PAST_LATIN, _FIRST_PICTURE = 0x250, 0x2500
_LONGEST_NUMBER = 6  # longer ones have the same shape


class Tables(NamedTuple):
    characters: Cells
    lexicon: Lookup
    vocabulary: Lookup


class Scratch(NamedTuple):
    """Room for one post. Each call makes its own, so that threads share nothing."""

    cells: Cells
    origin: Indices  # for each cell, its place in the post
    starts: Indices  # for each token, its first cell
    contacts: Indices  # for each token, how many rows of contacts come before it
    keys: NDArray[np.int64]  # for each token, its hash
    signs: NDArray[np.int64]  # for each token
    rows: Indices


class Extent(NamedTuple):
    """`rows` holds an n-gram for each cell, `TOKEN_ROWS` for each token, then contacts."""

    tokens: int
    words_at: int
    contacts_at: int
    end: int
    has_capitals: bool


def scratch_for(longest: int) -> Scratch:
    room = room_for(longest)
    cells, origin, starts, contacts = np.empty((4, room), np.int32)
    keys, signs = np.empty((2, room), np.int64)
    rows = np.empty(_ROWS_FOR_A_CELL * room + _SPARE_ROWS, np.int32)
    return Scratch(cells, origin, starts, contacts, keys, signs, rows)


@step
def text_row(key: int) -> int:
    return WORDS_AT + ((key >> (64 - WORD_BITS)) & ((1 << WORD_BITS) - 1))


@step
def _contact_row(key: int) -> int:
    return CONTACTS_AT + ((key >> (64 - CONTACT_BITS)) & ((1 << CONTACT_BITS) - 1))


@step
def _list_grams(cells: Cells, count: int, letters: Indices, rows: Indices) -> int:
    """Four characters from each place on, in loops that the compiler can vectorise."""
    flags = 0
    for at in range(count + 2):
        letters[at] = skeleton(cells[at])
        flags |= cells[at]
    for at in range(count - 1):
        key = np.uint32(letters[at] * 0x9E3779B1 + letters[at + 1] * 0x85EBCA77)
        key = np.uint32(key + letters[at + 2] * 0xC2B2AE3D + letters[at + 3] * 0x27D4EB2F)
        key = np.uint32((key ^ (key >> 15)) * 0x2C1B3C6D)
        rows[at] = TEXT_AT + (key >> (32 - GRAM_BITS))
    return flags


@step
def _tokenise(
    cells: Cells, count: int, letters: Indices, starts: Indices, keys: NDArray[np.int64]
) -> int:
    """A token is a word, a number or one other character. No branch depends on the text."""
    tokens, key, in_word = np.uint64(0), WORD, False
    for at in range(1, count):
        cell = cells[at]
        is_blank = cell & SPACE != 0
        goes_on = in_word & (cell & (BREAK | SPACE) == 0)
        key = mix(key if goes_on else WORD, letters[at])
        # Both are written at every cell. What is not yet true is written over later.
        starts[tokens] = at
        keys[tokens - np.uint64(goes_on)] = key
        tokens += np.uint64(not (goes_on | is_blank))
        in_word = cell & ALNUM != 0
    starts[tokens] = count
    return np.int64(tokens)  # type: ignore[return-value]


@step
def _shape(cells: Cells, start: int, end: int) -> int:
    """A token without its wording, in 16 bits: a word, a number of some length, or which sign;
    and whether a blank follows. Capitals are left out, as they would make an easy disguise."""
    end -= cells[end - 1] & SPACE != 0
    first, last = cells[np.uint64(start)], cells[np.uint64(end - 1)]
    word = 1 + (first & CODE >= _PAST_LATIN) + 2 * ((first | last) & DIGIT != 0)
    word = 4 + min(end - start, _LONGEST_NUMBER) if first & last & DIGIT else word
    kind = word if first & ALNUM else min(first & CODE, _FIRST_PICTURE)
    return 2 * kind + (cells[np.uint64(end)] & SPACE != 0)  # type: ignore[no-any-return]


@step
def _list_words(scratch: Scratch, tokens: int, lexicon: Lookup, words_at: int) -> None:
    rows, starts, before, shapes = scratch.rows[words_at:], scratch.starts, 0, 0
    for token in range(tokens):
        key, at = scratch.keys[token], TOKEN_ROWS * token
        shapes = (shapes & 0xFFFFFFFF) << 16 | _shape(
            scratch.cells, starts[token], starts[token + 1]
        )
        rows[at], rows[at + 1] = text_row(key), text_row(pair(before, key))
        rows[at + 2] = text_row(mix(SHAPE, shapes))
        scratch.signs[token] = (1 << look_up(lexicon, key)) & ~1
        before = key


@glue
def _list_contacts(codes: Cells, scratch: Scratch, tokens: int, lexicon: Lookup, start: int) -> int:
    cells, end, read_to = scratch.cells, start, 0
    for token in range(tokens):
        scratch.contacts[token] = end - start
        at, last = int(scratch.starts[token]), scratch.starts[token + 1] - 1
        last -= cells[last] & SPACE != 0
        is_host = cells[last + 1] == DOT and cells[last + 2] & ALNUM and cells[last] & ALNUM
        if at < read_to or not (is_host or (cells[at] | cells[last]) & DIGIT):
            continue
        signs = owner = exact = 0
        if is_host:
            signs, owner, exact, read_to = read_link(
                codes, cells, scratch.origin, last + 1, lexicon
            )
        if not signs and (cells[at] | cells[last]) & DIGIT:
            first = at
            while not cells[first] & DIGIT:
                first += 1
            signs, owner, number_end = read_number(cells, first)
            exact, read_to = mix(owner, 2), max(read_to, number_end)
        scratch.signs[token] |= signs
        if owner:
            scratch.rows[end], scratch.rows[end + 1] = _contact_row(owner), _contact_row(exact)
            end += 2
    scratch.contacts[tokens] = end - start
    return end


@kernel
def extract(codes: Cells, tables: Tables, scratch: Scratch) -> Extent:
    cells, letters = scratch.cells, scratch.contacts  # which is not needed until later
    count = fold_codes(codes, tables.characters, cells, scratch.origin)
    flags = _list_grams(cells, count, letters, scratch.rows)
    if flags & JOINED:
        count = split_joined(cells, scratch.origin, count, tables.vocabulary, scratch.keys, letters)
        _list_grams(cells, count, letters, scratch.rows)
    tokens = _tokenise(cells, count, letters, scratch.starts, scratch.keys)
    words_at = count - 1
    _list_words(scratch, tokens, tables.lexicon, words_at)
    contacts_at = words_at + TOKEN_ROWS * tokens
    end = _list_contacts(codes, scratch, tokens, tables.lexicon, contacts_at)
    return Extent(tokens, words_at, contacts_at, end, flags & UPPER != 0)
