"""The tables that the compiled pass reads. A model brings its own lexicon and vocabulary."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from feedsift.text.cells import cells_for, look_up_characters
from feedsift.text.characters import CODE, Cells, character_table
from feedsift.text.compiled import code_points
from feedsift.text.hashing import HOST, JOINER, TWIN, WORD, Lookup, build_lookup, key_of
from feedsift.text.hosts import kinds_of_hosts, public_suffixes, read_lists

_ALIKE = str.maketrans("l123456789", "i000000000")


class Tables(NamedTuple):
    characters: Cells
    spellings: Lookup  # the names of digits, and decorative letters
    lexicon: Lookup  # kinds of host and joiners of numbers; a model adds its words
    vocabulary: Lookup  # for putting word breaks back; one slot if there is none
    suffixes: Lookup  # public suffixes, for counting contacts; no model's features use them


def plain_letters(text: str) -> str:
    """Each character as it folds by itself. It needs no compiled code, and suits short texts."""
    if text.isascii():
        return text.lower()
    cells, origin = np.empty((2, cells_for(len(text))), np.int32)
    count = look_up_characters(code_points(text), character_table(), cells, origin)
    return (cells[1:count] & CODE).tobytes().decode("utf-32-le")


def skeleton_of(folded: str) -> str:
    return folded.translate(_ALIKE)


def word_key(word: str, seed: int = WORD) -> int:
    return key_of(seed, skeleton_of(plain_letters(word)))


@cache
def spelling_lists() -> dict[str, list[str]]:
    return read_lists(Path(__file__).with_name("spellings.toml"))


@cache
def _spellings() -> Lookup:
    lists = spelling_lists()
    values = {word_key(name): digit + 1 for digit in range(10) for name in lists[str(digit)]}
    for letter in map(chr, range(ord("a"), ord("z") + 1)):
        twins = "".join(lists[letter])
        twins += plain_letters(twins)
        values |= {key_of(TWIN, twin): ord(letter) for twin in twins if not twin.isascii()}
    return build_lookup(values)


def contact_entries() -> dict[int, int]:
    """A lexicon's entries about hosts and numbers."""
    joiners = {key_of(JOINER, sign): 1 for sign in spelling_lists()["joiners"]}
    return _host_entries(kinds_of_hosts()) | joiners


def _host_entries(values: dict[str, int]) -> dict[int, int]:
    """Hosts are hashed from the right, so that one pass meets each of their parents."""
    return {key_of(HOST, plain_letters(host)[::-1]): value for host, value in values.items()}


@cache
def _suffixes() -> Lookup:
    return build_lookup(_host_entries(public_suffixes()))


def tables_of(lexicon: Lookup, vocabulary: Lookup) -> Tables:
    return Tables(character_table(), _spellings(), lexicon, vocabulary, _suffixes())


@cache
def standard_tables() -> Tables:
    """For rules and campaigns, which must not change with the model."""
    return tables_of(build_lookup(contact_entries()), build_lookup({}))
