"""Cells cut into tokens, with numbers that were written in words put back into digits."""

import numpy as np
from numpy.typing import NDArray

from feedsift.text.cells import close, is_code
from feedsift.text.characters import ALNUM, BREAK, DIGIT, SPACE, Cells
from feedsift.text.compiled import Indices, step
from feedsift.text.hashing import WORD, Lookup, look_up, mix, skeleton

Keys = NDArray[np.int64]

_ZERO, _HYPHEN, _COMMA = b"0-,"
_FEWEST_WORDS, _FEWEST_CELLS = 3, 7  # of a number in words; 三四十 is no telephone number


@step
def list_letters(cells: Cells, count: int, letters: Indices) -> int:
    """Leave each cell's skeleton in `letters`. Returns all the cells' flags together."""
    flags = 0
    for at in range(count + 2):
        letters[at] = skeleton(cells[at])
        flags |= cells[at]
    return flags


@step
def tokenise(cells: Cells, count: int, letters: Indices, starts: Indices, keys: Keys) -> int:
    """A token is a word, a number or one other character. The loop is branch-free, for speed."""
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
def token_end(cells: Cells, starts: Indices, token: int) -> int:
    end = starts[token + 1]
    return end - (cells[end - 1] & SPACE != 0)  # type: ignore[no-any-return]


@step
def _number_in_words(
    cells: Cells, starts: Indices, keys: Keys, first: int, tokens: int, spellings: Lookup
) -> tuple[int, bool]:
    """The token after the digits and digits' names from `first` on, and if there are enough."""
    words, end = 0, first + 1
    for token in range(first, tokens):
        cell = cells[starts[token]]
        if look_up(spellings, keys[token]):
            words, end = words + 1, token + 1
        elif not (cell & DIGIT or is_code(cell, _HYPHEN) or is_code(cell, _COMMA)):
            break
    return end, words >= _FEWEST_WORDS and starts[end] - starts[first] >= _FEWEST_CELLS


@step
def spells_a_number(
    cells: Cells, starts: Indices, keys: Keys, tokens: int, spellings: Lookup
) -> bool:
    found = 0
    for token in range(0, tokens, 3):  # meets any run of three words, with hyphens or without
        found |= look_up(spellings, keys[token])
    token, is_number = 0, False
    while found and token < tokens and not is_number:
        if look_up(spellings, keys[token]):
            token, is_number = _number_in_words(cells, starts, keys, token, tokens, spellings)
        else:
            token += 1
    return is_number


@step
def write_digits(
    cells: Cells, origin: Indices, starts: Indices, keys: Keys, tokens: int, spellings: Lookup
) -> int:
    """Returns the new count of cells. The tokens are then out of date."""
    kept, token = starts[0], 0
    while token < tokens:
        end, is_number = token + 1, False
        if look_up(spellings, keys[token]):
            end, is_number = _number_in_words(cells, starts, keys, token, tokens, spellings)
        for member in range(token, end):
            start, digit = starts[member], is_number and look_up(spellings, keys[member])
            if digit:
                after = token_end(cells, starts, member)
                cells[kept], origin[kept] = (_ZERO + digit - 1) | DIGIT, origin[start]
                kept, start = kept + 1, after
            for at in range(start, starts[member + 1]):
                cells[kept], origin[kept] = cells[at], origin[at]
                kept += not is_number or cells[at] & ALNUM != 0 or member == end - 1
        token = end
    close(cells, kept)
    return kept  # type: ignore[no-any-return]
