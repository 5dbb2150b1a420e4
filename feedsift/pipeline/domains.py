"""A list of domains, and quick ways to rule out most texts before their links are read."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from feedsift.models.fast.compiled import code_points
from feedsift.pipeline.links import canonical

_AROUND_DOT = re.compile(r"\.(?<=(?=(...))..)")  # a dot and its neighbours; quick, as it leads
_OTHER_DOTS = np.array([0x2024, 0x3002, 0xFE52, 0xFF0E, 0xFF61])
_LOWER = 0x20  # the bit in which an ASCII capital differs from its small letter


def _table(characters: Iterable[str]) -> np.ndarray:
    """Whether a code point, clipped to the table's end, is one of these."""
    table = np.zeros(0x3002, bool)
    table[list(map(ord, characters))] = True
    return table


_BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001))))
_SETS_APART, _ENDS_SENTENCE = _table(_BLANKS + "[({"), _table(_BLANKS + ".")


class Domains:
    def __init__(self, names: Iterable[str]) -> None:
        self._names = frozenset(map(canonical, names))
        clues = [_AROUND_DOT.findall(name)[-1:] for name in self._names]
        self._clues = {clue for [clue] in clues} if all(clues) else None  # `top` has no dot

    def __bool__(self) -> bool:
        return bool(self._names)

    def covering(self, host: str) -> str | None:
        """The listed domain that is this host or a parent of it."""
        while host and host not in self._names:
            host = host.partition(".")[2]
        return host or None

    def may_be_in(self, text: str) -> bool:
        """If not, `find_links` finds no host in this text that is covered."""
        text = text.lower()
        if self._clues is None or "xn--" in text:
            return True
        return not self._clues.isdisjoint(_AROUND_DOT.findall(text))


def may_link(texts: Sequence[str]) -> list[int]:
    """The rows worth a closer look. Most posts have no dot but at the end of a sentence."""
    codes = code_points(" ".join(["", *texts, "  "]))
    dots = (codes == ord(".")).nonzero()[0]
    high = (codes >= _OTHER_DOTS[0]).nonzero()[0]
    dots = np.concatenate([dots, high[(codes[high] == _OTHER_DOTS[:, None]).any(axis=0)]])
    apart = _SETS_APART.take(codes[dots - 1], mode="clip")
    signs = [dots[apart | ~_ENDS_SENTENCE.take(codes[dots + 1], mode="clip")]]
    small = codes | _LOWER
    for first, second, third in map(str.encode, ("dot", "%2e", "://")):
        at = (small == first).nonzero()[0]
        signs.append(at[(small[at + 1] == second) & (small[at + 2] == third)])
    ends = np.fromiter(map(len, texts), np.int64, len(texts)) + 1
    rows: list[int] = np.unique(ends.cumsum().searchsorted(np.concatenate(signs))).tolist()
    return rows
