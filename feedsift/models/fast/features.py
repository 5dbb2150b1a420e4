"""A post's features, as rows of the weight table. Scoring, training and reasons all start here."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from feedsift.models.fast.contacts import describe_contact
from feedsift.models.fast.signs import MOST_PAIRS, SIGN_ROWS, listed_sign
from feedsift.text.characters import ALNUM, CODE, DIGIT, JOINED, SPACE, UPPER, Cells
from feedsift.text.compiled import Indices, glue, kernel, step
from feedsift.text.hashing import SHAPE, STEM, Lookup, mix, pair
from feedsift.text.scan import AS_SEEN, TOKEN, Buffers, Marks, buffers_for, scan
from feedsift.text.tables import Tables

# The table's parts. Each pair of signs has a row; the rest are hashed.
CONTACTS_AT = SIGN_ROWS
CONTACT_BITS = 16
TEXT_AT = CONTACTS_AT + (1 << CONTACT_BITS)
GRAM_BITS = 18
WORDS_AT = TEXT_AT + (1 << GRAM_BITS)
WORD_BITS = 19
ROWS = WORDS_AT + (1 << WORD_BITS)

TOKEN_ROWS = 3  # a word, a pair of words and a run of three shapes

_ROWS_FOR_A_CELL = TOKEN_ROWS + 3  # and a character n-gram, a contact and a word's tone
_SPARE_ROWS = 2 * MOST_PAIRS
_PAST_LATIN, _FIRST_PICTURE = 0x250, 0x2500
_FIRST_THAI, _FIRST_KANA, _LAST_HANGUL = 0xE00, 0x3040, 0xD7A3
_LONGEST_NUMBER = 6  # longer ones have the same shape


class Extractor(NamedTuple):
    """All that a model's features depend on."""

    tables: Tables
    short_grams: bool  # in Chinese, Japanese and Korean, where a character is a syllable
    split_windows: bool  # an opening and a close together, without what lies between


class Scratch(NamedTuple):
    """Room for one post: its `Buffers`, laid out flat, and its features."""

    cells: Cells
    origin: Indices
    letters: Indices
    starts: Indices
    keys: NDArray[np.int64]
    marks: Marks
    contacts: Indices  # for each token, how many rows of contacts come before it
    signs: NDArray[np.int64]  # for each token
    rows: Indices


class Extent(NamedTuple):
    """`rows` holds an n-gram for each cell, `TOKEN_ROWS` for each token, then contacts."""

    tokens: int
    words_at: int
    contacts_at: int
    end: int
    has_capitals: bool
    marks: int
    is_guessed: bool
    is_joined: bool


def scratch_for(longest: int) -> Scratch:
    text = buffers_for(longest)
    size = len(text.cells)
    rows = np.empty(_ROWS_FOR_A_CELL * size + _SPARE_ROWS, np.int32)
    return Scratch(*text, np.empty(size, np.int32), np.empty(size, np.int64), rows)


@step
def text_row(key: int) -> int:
    return WORDS_AT + ((key >> (64 - WORD_BITS)) & ((1 << WORD_BITS) - 1))


@step
def _contact_row(key: int) -> int:
    return CONTACTS_AT + ((key >> (64 - CONTACT_BITS)) & ((1 << CONTACT_BITS) - 1))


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
def _list_grams(letters: Indices, count: int, short: bool, rows: Indices) -> None:
    """Four characters from each place on, or two in Chinese, Japanese or Korean. The compiler
    can vectorise this loop."""
    for at in range(count - 1):
        first, second = letters[at], letters[at + 1]
        has_two = short & (second >= _FIRST_KANA) & (second <= _LAST_HANGUL)
        third = 0 if has_two else letters[at + 2]
        fourth = 0 if has_two else letters[at + 3]
        key = np.uint32(first * 0x9E3779B1 + second * 0x85EBCA77)
        key = np.uint32(key + third * 0xC2B2AE3D + fourth * 0x27D4EB2F)
        key = np.uint32((key ^ (key >> 15)) * 0x2C1B3C6D)
        rows[at] = TEXT_AT + (key >> (32 - GRAM_BITS))


@step
def stem_length(first: int) -> int:
    """How many letters stand for a word in all its forms, by the script of its first."""
    return 2 if first >= _FIRST_KANA else 4 if first >= _FIRST_THAI else 6


@step
def _stem(letters: Indices, start: int) -> int:
    first = np.uint64(start)
    key = mix(mix(STEM, letters[first]), letters[first + np.uint64(1)])
    for at in range(first + np.uint64(2), first + np.uint64(stem_length(letters[first]))):
        key = mix(key, letters[at])
    return key


@step
def _list_words(scratch: Scratch, tokens: int, lexicon: Lookup, words_at: int) -> None:
    rows, starts, before, shapes = scratch.rows[words_at:], scratch.starts, 0, 0
    last_word = 0
    for token in range(tokens):
        key, at, start = scratch.keys[token], TOKEN_ROWS * token, starts[token]
        shapes = (shapes & 0xFFFFFFFF) << 16 | _shape(scratch.cells, start, starts[token + 1])
        rows[at], rows[at + 1] = text_row(key), text_row(pair(before, key))
        rows[at + 2] = text_row(mix(SHAPE, shapes))
        first, signs = scratch.letters[np.uint64(start)], listed_sign(lexicon, key)
        if first < _FIRST_THAI:
            signs |= listed_sign(lexicon, pair(last_word, key))
        if first >= _PAST_LATIN and not signs:
            signs = listed_sign(lexicon, _stem(scratch.letters, start))
        scratch.signs[token], before = signs, key
        last_word = key if scratch.cells[np.uint64(start)] & ALNUM else last_word


@glue
def _list_contacts(
    codes: Cells, scratch: Scratch, tokens: int, marks: int, lexicon: Lookup, start: int
) -> int:
    end, counted = start, 0
    for number in range(marks):
        mark = scratch.marks[number]
        signs, owner, exact = describe_contact(codes, scratch.cells, scratch.origin, mark, lexicon)
        scratch.signs[mark[TOKEN]] |= signs
        if owner:
            for token in range(counted, mark[TOKEN] + 1):
                scratch.contacts[token] = end - start
            scratch.rows[end], scratch.rows[end + 1] = _contact_row(owner), _contact_row(exact)
            end, counted = end + 2, mark[TOKEN] + 1
    for token in range(np.uint64(counted), np.uint64(tokens + 1)):
        scratch.contacts[token] = end - start
    return end


@kernel
def extract(codes: Cells, extractor: Extractor, scratch: Scratch) -> Extent:
    text = Buffers(
        scratch.cells, scratch.origin, scratch.letters, scratch.starts, scratch.keys, scratch.marks
    )
    count, tokens, marks, flags, is_guessed = scan(codes, extractor.tables, text, AS_SEEN)
    lexicon, words_at = extractor.tables.lexicon, count - 1
    _list_grams(scratch.letters, count, extractor.short_grams, scratch.rows)
    _list_words(scratch, tokens, lexicon, words_at)
    contacts_at = words_at + TOKEN_ROWS * tokens
    end = _list_contacts(codes, scratch, tokens, marks, lexicon, contacts_at)
    has_capitals, is_joined = flags & UPPER != 0, flags & JOINED != 0
    return Extent(tokens, words_at, contacts_at, end, has_capitals, marks, is_guessed, is_joined)
