"""A turn's text with its disguises removed, and the way back to the original."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from feedsift.text import scan
from feedsift.text.hosts import endings
from feedsift.text.strings import fold_all

Span = tuple[int, int]

_INVISIBLE = re.compile("[\u034f\u115f\u1160\u20e3\u3164\ufe00-\ufe0f\uffa0]")  # beside Cf
_LEADING_NUMBER = re.compile(r"\d{4,8}(?=\.)")


class Host(NamedTuple):
    """Without a scheme, a leading number may be a code instead, as in "4829.It expires soon"."""

    start: int
    certain_from: int
    end: int


class Turn:
    """`text` has no invisible characters, and has plain digits, blanks and dashes."""

    def __init__(self, original: str) -> None:
        self._original = self.text = original
        self._origin: Sequence[int] = range(len(original))
        if not original.isascii():
            plain = list(map(_plain, original))
            self.text = "".join(plain)
            self._origin = [at for at, character in enumerate(plain) if character]

    @cached_property
    def hosts(self) -> list[Host]:
        """Where links' hosts are, by the same reading that the model and the rules use."""
        text, marks = self.text, fold_all([self.text])[0].marks
        hosts = []
        for kind, *_, start, end in marks:
            if _is_host(kind, text[start:end]):
                number = None if kind & scan.MARKED else _LEADING_NUMBER.match(text, start)
                hosts.append(Host(start, number.end() if number else start, end))
        return hosts

    @cached_property
    def in_host(self) -> bytearray:
        return self.marks((host.certain_from, host.end) for host in self.hosts)

    def marks(self, spans: Iterable[Span]) -> bytearray:
        """For each character of `text`, whether one of the spans covers it."""
        covered = bytearray(len(self.text))
        for start, end in spans:
            covered[start:end] = b"\1" * (end - start)
        return covered

    def replaced(self, positions: Iterable[int], replacement: str) -> str:
        """The original, with the characters at these positions of `text` replaced."""
        characters = list(self._original)
        for at in positions:
            characters[self._origin[at]] = replacement
        return "".join(characters)


@lru_cache(maxsize=4096)
def _plain(character: str) -> str:
    """One character, or none for an invisible one."""
    category = unicodedata.category(character)
    if category == "Cf" or _INVISIBLE.match(character):
        return ""
    if character.isdigit():
        return str(unicodedata.digit(character))
    compatible = unicodedata.normalize("NFKC", character)
    if category[0] == "L" and len(compatible) == 1 and compatible.isascii():
        return compatible
    return {"Zs": " ", "Pd": "-"}.get(category, character)


def _is_host(kind: int, name: str) -> bool:
    """Two words around a dot, as in "482913.Do not share it", are no host."""
    if kind & scan.KINDS == scan.NAME:
        return name.count(".") > 1 and name.rpartition(".")[2] in endings()
    return kind & scan.KINDS in (scan.LINK, scan.EMAIL, scan.AUTHORITY)
