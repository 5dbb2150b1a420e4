"""Joins the parts of long messages.

The SMSC never repeats a part that was acknowledged, so parts wait on disk. A joined message leaves
its parts' digests there for a while, so that a part that does come again is not taken for a new
message.
"""

import sqlite3
import time
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple, cast

import msgspec

from feedsift.connectors.smpp.alphabets import alphabet_of, decode_text
from feedsift.connectors.smpp.pdus import Part
from feedsift.connectors.sms import fingerprint, sms_post
from feedsift.schema import Post

SOURCE = "smpp"
SCHEMA = """
CREATE TABLE parts (
    message BLOB, number INTEGER, digest TEXT, coding INTEGER, data BLOB, sent INTEGER, at REAL,
    PRIMARY KEY (message, number)
) WITHOUT ROWID;
CREATE INDEX oldest_parts ON parts (at)
"""
EXPIRED_AT_ONCE = 5000


class _Stored(NamedTuple):
    number: int
    digest: str
    coding: int
    data: bytes | None  # cleared once the message is sent; set again by a redelivery
    sent: bool


class Joiner:
    """The caller commits `state`, once Kafka has the posts and before it acknowledges."""

    def __init__(self, state: sqlite3.Connection, default_alphabet: str) -> None:
        self._state = state
        self._default_alphabet = default_alphabet

    def add(self, part: Part) -> Iterator[Post]:
        if part.total == 1:
            yield self._post([part])
            return
        message = msgspec.json.encode((part.sender, part.recipient, part.reference, part.total))
        digest = fingerprint(part.coding, part.data)
        before = self._stored(message).get(part.number)
        repeated = before is not None and before.digest == digest
        if before and not repeated and not before.sent:  # the reference now names a new message
            yield from self._flush_incomplete(message)
        sent = bool(before and repeated and before.sent)
        row = (message, part.number, digest, part.coding, part.data, sent)
        self._state.execute("REPLACE INTO parts VALUES (?, ?, ?, ?, ?, ?, 0)", row)
        self._state.execute("UPDATE parts SET at = ? WHERE message = ?", (time.time(), message))
        waiting = _waiting(message, self._stored(message))
        if len(waiting) == part.total:
            done = "UPDATE parts SET data = NULL, sent = 1 WHERE message = ?"
            self._state.execute(done, (message,))
            yield self._post(waiting)

    def expire(self, before: float) -> Iterator[Post]:
        """Posts for the incomplete messages whose latest part came before this time."""
        query = "SELECT message FROM parts WHERE at < ? ORDER BY at LIMIT ?"
        for (message,) in set(self._state.execute(query, (before, EXPIRED_AT_ONCE))):
            yield from self._flush_incomplete(message)

    def _stored(self, message: bytes) -> dict[int, _Stored]:
        query = "SELECT number, digest, coding, data, sent FROM parts WHERE message = ? ORDER BY 1"
        return {row[0]: _Stored(*row) for row in self._state.execute(query, (message,))}

    def _flush_incomplete(self, message: bytes) -> Iterator[Post]:
        stored = self._stored(message)
        self._state.execute("DELETE FROM parts WHERE message = ?", (message,))
        if not all(part.sent for part in stored.values()):
            yield self._post(_waiting(message, stored))

    def _post(self, parts: list[Part]) -> Post:
        first = parts[0]
        text = self._text(parts)
        # A deliver_sm has no id and no time, and its sequence number changes on a redelivery.
        message_id = fingerprint(first.sender, first.recipient, text)
        post = sms_post(SOURCE, message_id, text, first.sender, first.recipient)
        if missing := first.total - len(parts):
            return cast(Post, {**post, "missing_parts": missing})
        return post

    def _text(self, parts: list[Part]) -> str:
        """Bytes are joined first, since a surrogate pair or an escape can straddle two parts."""
        runs = []
        for _, adjacent in groupby(enumerate(parts), lambda pair: pair[1].number - pair[0]):
            text = ""
            for coding, alike in groupby((part for _, part in adjacent), lambda part: part.coding):
                data = b"".join(part.data for part in alike)
                text += decode_text(data, alphabet_of(coding, self._default_alphabet))
            runs.append(text)
        return " ".join(runs)


def _waiting(message: bytes, stored: dict[int, _Stored]) -> list[Part]:
    sender, recipient, reference, total = msgspec.json.decode(message)
    return [
        Part(sender, recipient, part.coding, part.data, reference, total, part.number)
        for part in stored.values()
        if part.data is not None
    ]
