"""The verdict that stands for each post, in a scratch SQLite file so that memory stays fixed."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from feedsift.schema import Action

DELETED = 2**63 - 1  # as a revision, it outranks every verdict

_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA cache_size = -64000;
CREATE TABLE standing (
    key INTEGER PRIMARY KEY, revision, by_moderator, at, undone, action
);
CREATE TABLE changes (key INTEGER PRIMARY KEY, seen_at, verdict);
"""
_ADD = """
INSERT INTO standing VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
SET (revision, by_moderator, at, undone, action) = (?2, ?3, ?4, ?5, ?6)
WHERE (?2, ?3, ?4) >= (revision, by_moderator, at)
"""
_FIND = "SELECT standing.* FROM json_each(?) JOIN standing ON standing.key = value"
_PROPOSE = """
INSERT INTO changes VALUES (?, ?, ?) ON CONFLICT DO UPDATE
SET (seen_at, verdict) = (?2, ?3) WHERE ?2 >= seen_at
"""
_CHANGES = """
SELECT standing.*, seen_at, verdict FROM changes JOIN standing USING (key) WHERE verdict IS NOT NULL
"""


class Entry(NamedTuple):
    """`key` is Python's hash of the post's id. That has a secret seed for each process, so ids
    cannot be made to collide."""

    key: int
    revision: int
    by_moderator: bool
    at: int
    undone: bool
    action: Action


class Ledger:
    def __init__(self, folder: Path) -> None:
        path = folder / "ledger.sqlite"
        self._db = sqlite3.connect(path)
        self._db.executescript(_SCHEMA)
        self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
        self._db.execute("BEGIN EXCLUSIVE")
        path.unlink()  # so that a crash leaves no posts on disk

    def close(self) -> None:
        self._db.close()

    def add(self, entries: Iterable[tuple[int, int, bool, int, bool, Action]]) -> None:
        """Verdicts in any order, each with the fields of an `Entry`."""
        self._db.executemany(_ADD, entries)

    def find(self, ids: Sequence[str]) -> list[Entry | None]:
        keys = list(map(hash, ids))
        rows = self._db.execute(_FIND, [msgspec.json.encode(keys).decode()])
        return list(map({row[0]: Entry._make(row) for row in rows}.get, keys))

    def propose(self, changes: Iterable[tuple[int, int, bytes | None]]) -> None:
        """A key, its record's time, and its new verdict or None. The latest record wins."""
        self._db.executemany(_PROPOSE, changes)

    def changes(self) -> Iterator[tuple[Entry, int, bytes]]:
        for *entry, seen_at, verdict in self._db.execute(_CHANGES):
            yield Entry._make(entry), seen_at, verdict
