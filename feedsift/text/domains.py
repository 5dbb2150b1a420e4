"""A list of domains, and a compiled way to rule out most posts before their links are named."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from feedsift.text import scan
from feedsift.text.characters import DIGIT, Cells
from feedsift.text.compiled import code_points, kernel, packed
from feedsift.text.contacts import canonical_host
from feedsift.text.hashing import WORD, key_of
from feedsift.text.scan import END, KIND, START, TOKEN, Buffers, buffers_for
from feedsift.text.tables import Tables, standard_tables
from feedsift.text.tokens import Keys

_PUNYCODE = key_of(WORD, "xn")


class Domains:
    def __init__(self, names: Iterable[str]) -> None:
        self._names = frozenset(map(canonical_host, names))
        self._clues: Keys | None = None

    def __bool__(self) -> bool:
        return bool(self._names)

    def covering(self, host: str) -> str | None:
        """The listed domain that is this host or a parent of it."""
        while host and host not in self._names:
            host = host.partition(".")[2]
        return host or None

    def may_be_in(self, texts: Sequence[str]) -> list[int]:
        """The rows in which either reading may find a host that is covered."""
        if self._clues is None:  # each domain's first token, as each reading has it
            readings = (scan.AS_SEEN, scan.LITERAL)
            firsts = (_first_token(name, each) for name in self._names for each in readings)
            self._clues = np.unique([_PUNYCODE, *firsts])
        codes, lengths, longest = packed(texts)
        found, text = np.zeros(len(texts), np.bool_), buffers_for(longest)
        _find_clues(codes, lengths, standard_tables(), text, self._clues, found)
        rows: list[int] = np.flatnonzero(found).tolist()
        return rows


def _first_token(name: str, literal: bool) -> int:
    text = buffers_for(len(name))
    scan.scan(code_points(name), standard_tables(), text, literal)
    return int(text.keys[0])


@kernel
def _find_clues(
    codes: Cells,
    lengths: NDArray[np.int64],
    tables: Tables,
    text: Buffers,
    clues: Keys,
    found: NDArray[np.bool_],
) -> None:
    start = 0
    for post in range(len(lengths)):
        own, start = codes[start : start + lengths[post]], start + lengths[post]
        for literal in (scan.AS_SEEN, scan.LITERAL):
            _, tokens, marks, _ = scan.scan(own, tables, text, literal)
            for mark in text.marks[:marks]:
                kind = mark[KIND] & scan.KINDS
                if kind > scan.AUTHORITY:
                    continue
                token = mark[TOKEN]
                while token and text.starts[token] > mark[START]:
                    token -= 1
                # Tokens tell nothing of an IP address, or of a host that touches another script.
                is_address = mark[KIND] & scan.MARKED and text.cells[mark[START]] & DIGIT
                if kind == scan.AUTHORITY or is_address or text.starts[token] < mark[START]:
                    found[post] = True
                while token < tokens and text.starts[token] < mark[END]:
                    at = np.searchsorted(clues, text.keys[token])
                    found[post] |= at < len(clues) and clues[at] == text.keys[token]
                    token += 1
