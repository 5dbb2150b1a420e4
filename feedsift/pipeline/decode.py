"""Parses JSON records into a batch of columns. A bad record is rejected by itself."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import Any, cast

import msgspec
import numpy as np

from feedsift.models.interface import Contexts
from feedsift.models.threads import thread_of, turn_texts
from feedsift.pipeline.shape import STANDARD, Shape, decode_whole
from feedsift.schema import MAX_DEPTH, MAX_ID_LENGTH, MAX_POST_BYTES, Post
from feedsift.settings.stream import PostField

TOMBSTONE = "the record has no value (a tombstone)"
_TOO_DEEP = f"the post is nested more than {MAX_DEPTH} levels deep"
_ID_TOO_LONG = f"the id has more than {MAX_ID_LENGTH} digits"
_MOST_DIGITS = 4300  # of an integer that Python and msgspec will read
_TOO_MANY_DIGITS = b"0" * (_MOST_DIGITS + 1)
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_Parsed = tuple[list[Any], dict[int, str]]  # the posts, and an error for each bad record


@dataclass
class Batch:
    """The posts among some records. `positions` says which record each row came from."""

    shape: Shape
    records: Sequence[bytes]
    parsed: Sequence[Any]
    ids: list[str]
    positions: Sequence[int]
    rejected: list[tuple[int, str]] = field(default_factory=list)  # position, reason
    recalled: dict[int, list[Any]] = field(default_factory=dict)  # by row: a context from memory
    _columns: dict[PostField, list[Any]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def texts(self) -> list[str]:
        return self.column("text")

    @cached_property
    def turns(self) -> dict[int, list[Any]]:
        """The context of each row that has one."""
        given = self.column("context")
        return (dict(compress(enumerate(given), given)) if any(given) else {}) | self.recalled

    @cached_property
    def contexts(self) -> Contexts:
        contexts: list[list[str] | None] = [None] * len(self) if self.turns else []
        for row, turns in self.turns.items():
            contexts[row] = turn_texts(turns)
        return contexts or None

    @cached_property
    def threads(self) -> dict[int, str]:
        """For each row that has earlier turns by its author, those and its text together."""
        texts, authors = self.texts, self.column("author")
        found = (thread_of(texts[row], turns, authors[row]) for row, turns in self.turns.items())
        return {row: thread for row, thread in zip(self.turns, found, strict=True) if thread}

    @cached_property
    def keys(self) -> list[bytes]:
        return list(map(str.encode, self.ids))

    @cached_property
    def edits(self) -> dict[int, int]:
        """The revision of each row that is an edit."""
        revisions = self.column("revision")
        return dict(compress(enumerate(revisions), revisions)) if any(revisions) else {}

    def column(self, name: PostField) -> list[Any]:
        if name not in self._columns:
            self._columns[name] = self.shape.column(name, self.parsed)
        return self._columns[name]

    def post(self, row: int) -> Post:
        return self.posts([row])[0]

    def posts(self, rows: Sequence[int]) -> list[Post]:
        some = self.take(rows)
        posts = self.shape.posts(some.records, some.parsed, some.ids)
        for row, turns in some.recalled.items():
            posts[row]["context"] = turns
        return posts

    def take(self, rows: Sequence[int]) -> "Batch":
        columns: list[Sequence[Any]] = [self.records, self.parsed, self.ids, self.positions]
        records, parsed, ids, positions = ([column[row] for row in rows] for column in columns)
        recalled = {at: self.recalled[row] for at, row in enumerate(rows) if row in self.recalled}
        return Batch(self.shape, records, parsed, ids, positions, recalled=recalled)


def decode(
    records: Sequence[bytes | None], fallback_id: Callable[[int], str], shape: Shape = STANDARD
) -> Batch:
    """`fallback_id` names a post that has no id, from its position among the records."""
    records, unreadable = shape.unpack(records) if shape.unpack else (records, {})
    parsed, faults = _parse(records, shape)
    faults |= unreadable
    positions: Sequence[int] = range(len(records))
    if faults:
        positions = [at for at in positions if at not in faults]
        records = [records[at] for at in positions]
    given = ids = shape.column("id", parsed)
    too_long: list[int] = []
    if shape.id_prefix or set(map(type, given)) != {str} or not all(given):
        ids = [
            fallback_id(at) if one is None or one == "" else f"{shape.id_prefix}{one}"
            for at, one in zip(positions, given, strict=True)
        ]
        too_long = [row for row, one in enumerate(given) if len(str(one)) > MAX_ID_LENGTH]
    batch = Batch(shape, cast(Sequence[bytes], records), parsed, ids, positions)
    if too_long:  # the parser can limit only a string's length
        faults |= {positions[row]: _ID_TOO_LONG for row in too_long}
        batch = batch.take([row for row, at in enumerate(positions) if at not in faults])
    batch.rejected = sorted(faults.items())
    return batch


def check_post(record: bytes) -> str | None:
    """Why the record is not a post, if it is not."""
    rejected = decode([record], str).rejected
    return rejected[0][1] if rejected else None


def _parse(records: Sequence[Any], shape: Shape) -> _Parsed:
    faults = _screen(records)
    positions: Sequence[int] = range(len(records))
    if faults:
        positions = [at for at in positions if at not in faults]
        records = [records[at] for at in positions]
    parsed: list[Any] = []
    failed = 0
    remaining = map(shape.parse, records)
    while True:
        try:
            parsed.extend(remaining)  # keeps what it read before a failure, and goes on after it
        except (ValueError, RecursionError) as error:
            faults[positions[len(parsed) + failed]] = _reason(error)
            failed += 1
        else:
            return parsed, faults


def _reason(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return _TOO_DEEP
    if isinstance(error, UnicodeError):
        return "the record is not valid UTF-8"
    if isinstance(error, msgspec.ValidationError):
        return f"the record is not a post: {error}"
    return f"the record is not valid JSON: {str(error).removeprefix('JSON is malformed: ')}"


def _screen(records: Sequence[bytes | None]) -> dict[int, str]:
    """Check size, depth, UTF-8 and integers, which the parser does not do for skipped fields."""
    return {at: fault for at in _suspects(records) if (fault := _fault(records[at]))}


def _suspects(records: Sequence[Any]) -> Iterable[int]:
    """A quick check of the whole batch, for the records in which `_fault` may find something."""
    try:
        lines = b"\n".join(records)  # the line feed keeps two halves of a character apart
        lines.decode()
    except (TypeError, UnicodeError):
        return range(len(records))
    sizes = np.fromiter(map(len, records), np.int64, len(records))
    codes = np.frombuffer(lines, np.uint8)
    opening = np.flatnonzero(codes | 0x20 == ord("{"))  # "[" differs from "{" in that one bit
    openings = np.diff(opening.searchsorted((sizes + 1).cumsum()), prepend=0)
    suspects: list[int] = np.flatnonzero((sizes > _MOST_DIGITS) | (openings > MAX_DEPTH)).tolist()
    return suspects


def _fault(record: bytes | None) -> str | None:
    if record is None:
        return TOMBSTONE
    if len(record) > MAX_POST_BYTES:
        return f"the post has {len(record):,} bytes, and the limit is {MAX_POST_BYTES:,}"
    try:
        text = record.decode()
        may_be_deep = text.count("[") + text.count("{") > MAX_DEPTH
        if may_be_deep or _TOO_MANY_DIGITS in record.translate(_DIGITS_AS_ZERO):
            value = decode_whole(text)  # raises if an integer is too long
            return _TOO_DEEP if _too_deep(value) else None
    except (ValueError, RecursionError) as error:
        return _reason(error)
    return None


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
        ]
    return any(isinstance(item, dict | list) for item in level)
