"""A list as it is stored: a file of entries, and the control record that names it.

The file is UTF-8 text, compressed with Zstandard. After a heading, each line is an entity's
canonical name and, if it expires, a tab and the time in epoch milliseconds.
"""

import io
import secrets
from collections.abc import Iterator, Mapping

from backports import zstd
from msgspec import Struct

from feedsift.errors import FeedsiftError
from feedsift.pipeline.lists import NEVER
from feedsift.settings.policy import RuleAction

FORMAT = 1
_HEADING = "feedsift-list"


class StoredList(Struct, frozen=True):
    action: RuleAction
    file: str  # a checksum
    entries: int  # as of `at`, when it last changed
    at: int
    expires: int | None = None  # when its last entry does


class ListRecord(Struct, frozen=True):
    """A deleted list keeps its record, so that the pointer's position never moves back."""

    current: StoredList | None
    upload: str | None = None  # a file that is being stored, and so is no leftover


def encode_entries(entries: Mapping[str, int]) -> bytes:
    """No two files are alike, so a new one is never mistaken for an old one that is collected."""
    lines = (name if until == NEVER else f"{name}\t{until}" for name, until in entries.items())
    heading = f"{_HEADING} {FORMAT} {secrets.token_hex(8)}"
    return zstd.compress("\n".join([heading, *lines, ""]).encode())


def decode_entries(content: bytes, now: int) -> Iterator[tuple[str, int]]:
    """Those that have not expired, one at a time."""
    with zstd.open(io.BytesIO(content), "rt", encoding="utf-8", newline="\n") as lines:
        if (found := lines.readline().split()[:2]) != [_HEADING, str(FORMAT)]:
            raise FeedsiftError(
                f"its file has format {' '.join(found[1:])}, and this feedsift reads format "
                f"{FORMAT}; upgrade feedsift"
            )
        for line in lines:
            name, _, expiry = line[:-1].partition("\t")
            if (until := int(expiry) if expiry else NEVER) > now:
                yield name, until
