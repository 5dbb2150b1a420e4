"""Finds entries by scanning a list's bytes, since parsing a million lines takes too long."""

import re
from collections.abc import Iterator
from contextlib import suppress

from feedsift.errors import FeedsiftError
from feedsift.text import read
from feedsift.text.entities import ANY_SOURCE, contact_names, entity_named
from feedsift.text.numbers import PHONE_DIGITS


class ListQuery:
    """It matches entries that hold its text, in any ASCII case, and those that cover the entity
    which it names, as a domain covers its links."""

    def __init__(self, text: str) -> None:
        covering, parts = [], [text := " ".join(text.split())]
        with suppress(FeedsiftError):  # it names no entity
            covering.append(entity := entity_named(text))
            kind, _, name = entity.partition(":")
            if kind == "sender":
                covering.append(f"sender:{ANY_SOURCE}:{name.partition(':')[2]}")
            elif kind == "phone":  # with or without the country's code
                parts.append(name.lstrip("+0")[-PHONE_DIGITS:] or name)
            else:
                contacts = read(f"http://{name}" if kind == "domain" else name).contacts
                covering += [wider for one in contacts[:1] for wider in contact_names(one)]
                parts.append(name)
        self.covering = set(covering)
        self._parts = [part.encode(errors="replace").lower() for part in dict.fromkeys(parts)]

    def lines_in(self, lines: bytes) -> Iterator[bytes]:
        """Those of `entry_lines` that match, the covering ones first. One may come twice."""
        if self.covering:
            names = b"|".join(re.escape(name.encode(errors="replace")) for name in self.covering)
            yield from re.findall(rb"\n((?:%b)(?:\t\d+)?)(?=\n)" % names, lines)
        lowered = lines.lower()
        for part in self._parts:
            end = 0
            while 0 < (at := lowered.find(part, end + 1)) < len(lines):
                start, end = lines.rfind(b"\n", 0, at) + 1, lines.find(b"\n", at)
                if part in lowered[start:end].partition(b"\t")[0]:  # not in its expiry
                    yield lines[start:end]
