"""A list as it is stored: a file of entries, and the control record that names it.

The file is UTF-8 text, compressed with Zstandard. After a heading, each line is an entity's
canonical name and, if it expires, a tab and the time in epoch milliseconds.
"""

import io
import secrets
from collections.abc import Iterable, Iterator, Mapping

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
    upload: str | None = None  # a file that is being stored, which garbage collection must keep


def encode_entries(entries: Mapping[str, int]) -> bytes:
    """The random heading gives each file a new checksum, so that garbage collection of an old
    file cannot remove a new one with the same entries."""
    lines = (name if until == NEVER else f"{name}\t{until}" for name, until in entries.items())
    heading = f"{_HEADING} {FORMAT} {secrets.token_hex(8)}"
    return zstd.compress("\n".join([heading, *lines, ""]).encode())


def decode_entries(content: bytes, now: int) -> Iterator[tuple[str, int]]:
    """Those that have not expired. The file is streamed, so that a large one takes no memory."""
    with zstd.open(io.BytesIO(content), "rt", encoding="utf-8", newline="\n") as lines:
        _check_heading(lines.readline())
        yield from unexpired(lines, now)


def entry_lines(content: bytes) -> bytes:
    """The whole file but its heading, with a line break before and after each entry."""
    text = zstd.decompress(content)
    start = text.find(b"\n")
    _check_heading(text[:start].decode())
    return text[start:]


def unexpired(lines: Iterable[str], now: int) -> Iterator[tuple[str, int]]:
    for line in lines:
        name, _, expiry = line.removesuffix("\n").partition("\t")
        if (until := int(expiry) if expiry else NEVER) > now:
            yield name, until


def _check_heading(line: str) -> None:
    if (found := line.split()[:2]) != [_HEADING, str(FORMAT)]:
        raise FeedsiftError(
            f"its file has format {' '.join(found[1:])}, and this feedsift reads format "
            f"{FORMAT}; upgrade feedsift"
        )
