"""Reads what has been said of posts so far into a ledger."""

from contextlib import suppress
from operator import attrgetter
from typing import Annotated, Any

import msgspec

from feedsift.labels.erased import Erased
from feedsift.operations.ledger import DELETED, Entry, Ledger
from feedsift.schema import DELETED_AUTHOR, Action, Decider
from feedsift.settings import Settings
from feedsift.transport.scanner import Scanner

_Int64 = Annotated[int, msgspec.Meta(ge=0, le=DELETED)]


class _Said(msgspec.Struct, gc=False):
    id: str
    revision: _Int64
    action: Action
    by: Decider
    at: _Int64
    undone: bool = False


_decode = msgspec.json.Decoder(_Said).decode


def read_earlier(settings: Settings, scanner: Scanner, since_ms: int, ledger: Ledger) -> Erased:
    """Gives the authors whose accounts were deleted."""
    for stretch in scanner.stored([settings.topic("verdicts")], since_ms):
        for records in scanner.read(stretch):
            ledger.add(_verdicts(records))
    authors = Erased(settings.prefix)
    for stretch in scanner.stored([settings.topic("review")], since_ms):
        for records in scanner.read(stretch):
            deleted = _deletions(records)
            ledger.add(Entry(hash(key), DELETED, True, 0, False, "pass") for key in deleted)
            for key, at in deleted.items():
                if key.startswith(DELETED_AUTHOR):
                    authors.add_author(key.removeprefix(DELETED_AUTHOR), at)
    return authors


def _verdicts(records: list[Any]) -> list[Any]:
    said: list[_Said] = []
    remaining = map(_decode, filter(None, map(attrgetter("value"), records)))
    while True:
        with suppress(ValueError, RecursionError):  # someone else's record; go on after it
            said.extend(remaining)
            break
    return [
        (hash(one.id), one.revision, one.by == "moderator", one.at, one.undone, one.action)
        for one in said
    ]


def _deletions(records: list[Any]) -> dict[str, int]:
    """A tombstone on `review` says that the post was erased, or deleted at its source."""
    tombstones = (each for each in records if each.value is None and each.key)
    return {each.key.decode(errors="replace"): each.timestamp for each in tombstones}
