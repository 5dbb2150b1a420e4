"""Loads the verdicts and deletions that were already published into a ledger."""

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


class _Verdict(msgspec.Struct, gc=False):
    id: str
    revision: _Int64
    action: Action
    by: Decider
    at: _Int64
    undone: bool = False


_decode = msgspec.json.Decoder(_Verdict).decode


def load_past_verdicts(
    settings: Settings, scanner: Scanner, since_ms: int, ledger: Ledger
) -> Erased:
    """Returns the authors whose accounts were deleted."""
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
    decoded: list[_Verdict] = []
    remaining = map(_decode, filter(None, map(attrgetter("value"), records)))
    while True:
        with suppress(ValueError, RecursionError):  # skip a record that is no verdict
            decoded.extend(remaining)
            break
    return [
        (hash(one.id), one.revision, one.by == "moderator", one.at, one.undone, one.action)
        for one in decoded
    ]


def _deletions(records: list[Any]) -> dict[str, int]:
    """A tombstone on `review` says that the post was erased, or deleted at its source."""
    tombstones = (each for each in records if each.value is None and each.key)
    return {each.key.decode(errors="replace"): each.timestamp for each in tombstones}
