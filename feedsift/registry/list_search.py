"""Finds entries by scanning a list's bytes, since parsing a million lines takes too long."""

import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

from feedsift.errors import FeedsiftError
from feedsift.text import Contact, read
from feedsift.text.entities import contact_names, entity_named, forms, sender_names
from feedsift.text.phones import number_of

_NATIONAL_DIGITS = 8


class ListQuery:
    """It matches entries that hold its text, in any ASCII case, and those that cover the entity
    which it names, as a domain covers its links."""

    def __init__(self, text: str) -> None:
        text = " ".join(text.split())
        parts, names = [text], list[str]()
        with suppress(FeedsiftError):  # it names no entity
            entity = entity_named(text)
            names = [entity, *_names_in_a_post(entity)]
            parts += [_distinctive_part(entity)]
        self.names = set(names)
        self._parts = [part.encode(errors="replace").lower() for part in dict.fromkeys(parts)]

    def is_covered_by(self, entry: str) -> bool:
        """Whether the entry matches every post that has the entity."""
        return bool(self.names) and not self.names.isdisjoint([entry, *forms(entry)])

    def lines_in(self, lines: bytes) -> Iterator[bytes]:
        """Those of `entry_lines` that match, those among `names` first. One may come twice."""
        if self.names:
            names = b"|".join(re.escape(name.encode(errors="replace")) for name in self.names)
            yield from re.findall(rb"\n((?:%b)(?:\t\d+)?)(?=\n)" % names, lines)
        lowered = lines.lower()
        for part in self._parts:
            end = 0
            while 0 < (at := lowered.find(part, end + 1)) < len(lines):
                start, end = lines.rfind(b"\n", 0, at) + 1, lines.find(b"\n", at)
                if part in lowered[start:end].partition(b"\t")[0]:  # not in its expiry
                    yield lines[start:end]


def _names_in_a_post(entity: str) -> Iterator[str]:
    """Those that a worker looks up in the lists for a post that has it."""
    kind, _, name = entity.partition(":")
    if kind == "sender":
        source, _, author = name.partition(":")
        yield from sender_names(unquote(source), author)
    elif kind == "phone":
        yield from contact_names(Contact("phone", name))
    else:
        for contact in read(f"http://{name}" if kind == "domain" else name).contacts[:1]:
            yield from contact_names(contact)


def _distinctive_part(entity: str) -> str:
    """Of a number, the digits that it has with or without its country's code."""
    name = entity.split(":", 2 if entity.startswith("sender:") else 1)[-1]
    number = number_of(name)
    return number[0][-_NATIONAL_DIGITS:] if number else name
