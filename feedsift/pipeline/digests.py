"""Digests: which senders and contacts a worker saw, as keyed hashes with the model's own score."""

import struct
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from feedsift.models.threads import SCAM
from feedsift.pipeline.outputs import Chunk
from feedsift.pipeline.verdicts import Verdicts
from feedsift.text.entities import sender_keys
from feedsift.text.hashing import MULTIPLIER
from feedsift.text.index import column_keys
from feedsift.text.keys import ROLE, SENDER, ContactKeys, Keys, name_keys

FORMAT = 2
MOST_CONTACTS = 8  # of one post
TOP_SCORE = 255
# `other` is a contact's sender, or a sender's recipient; 0 if the post names none.
# `partition` is a `partition_key`. `offset` is the post's, or too high if offsets have gaps.
SIGHTING = np.dtype(
    [
        ("entity", "<i8"),
        ("offset", "<i8"),
        ("partition", "<u4"),
        ("post", "<u4"),
        ("other", "<u4"),
        ("score", "u1"),
    ]
)
Sightings = NDArray[Any]
NO_SIGHTINGS = np.frombuffer(b"", SIGHTING)
_HEADER = struct.Struct("<Bqq")


class Digest(NamedTuple):
    at: int
    posts: int
    sightings: Sightings

    def encode(self) -> bytes:
        return _HEADER.pack(FORMAT, self.at, self.posts) + self.sightings.tobytes()


def salted(prefix: str, keys: Keys) -> Keys:
    """Hash the keys with the deployment's prefix, so that hashes differ between deployments."""
    secret = int.from_bytes(blake2b(prefix.encode(), digest_size=8).digest(), signed=True)
    mixed: Keys = (keys ^ secret) * MULTIPLIER
    return (mixed ^ mixed >> 29 & 0xFFFFFFFF) & ~ROLE | keys & ROLE


def partition_key(topic: str, partition: int) -> int:
    return crc32(f"{topic}:{partition}".encode())


class Digests:
    """Gathers a worker's sightings until they are written."""

    def __init__(self, prefix: str, record_limit: int) -> None:
        self._prefix, self._most = prefix, (record_limit - _HEADER.size) // SIGHTING.itemsize
        self._parts: list[Sightings] = []
        self._posts, self.record_limit = 0, record_limit

    def add(self, verdicts: Verdicts, chunks: Sequence[Chunk]) -> None:
        """`chunks` are the records that the batch was decoded from."""
        self._posts += len(verdicts.batch)
        if len(verdicts.batch) and SCAM in verdicts.detectors:
            self._parts.append(self._sightings(verdicts, chunks))

    def take(self, at: int) -> Iterator[bytes]:
        sightings = np.concatenate([NO_SIGHTINGS, *self._parts])
        posts, self._parts, self._posts = self._posts, [], 0
        for start in range(0, len(sightings) or posts > 0, self._most):
            yield Digest(at, 0 if start else posts, sightings[start : start + self._most]).encode()

    def _sightings(self, verdicts: Verdicts, chunks: Sequence[Chunk]) -> Sightings:
        batch, authors = verdicts.batch, verdicts.mentions.author_keys[0]
        rows, keys = _counted(verdicts.mentions.keys)
        others = authors[rows]
        if len(named := np.flatnonzero(authors)):
            senders = sender_keys(batch.column("source"), authors)
            given, talks = (column_keys(batch.column(n))[0] for n in ("recipient", "conversation"))
            recipients = np.where(given, given, talks)
            rows, keys = np.append(rows, named), np.append(keys, senders[named])
            others = np.append(others, recipients[named])
        found = np.empty(len(rows), SIGHTING)
        found["entity"] = salted(self._prefix, keys)
        found["post"] = salted(self._prefix, name_keys(batch.ids)[0][rows]) >> 32
        found["other"] = (salted(self._prefix, others) >> 32) * (others != 0)
        found["score"] = verdicts.scores[rows, verdicts.detectors.index(SCAM)] * TOP_SCORE
        positions = np.take(batch.positions, rows) if isinstance(batch.positions, list) else rows
        found["partition"], found["offset"] = _places(chunks, positions)
        return found


def _counted(contacts: ContactKeys) -> ContactKeys:
    """Each post's distinct contacts. If it has too many, well-known ones are dropped first."""
    rows, keys = contacts.where(contacts.keys & ROLE > SENDER)
    order = np.lexsort((keys, keys & ROLE, rows))
    rows, keys = rows[order], keys[order]
    is_new = (np.diff(rows, prepend=-1) != 0) | (np.diff(keys, prepend=0) != 0)
    distinct = ContactKeys(rows, keys).where(is_new)
    rank = np.arange(len(distinct.rows)) - distinct.rows.searchsorted(distinct.rows)
    return distinct.where(rank < MOST_CONTACTS)


def _places(chunks: Sequence[Chunk], positions: NDArray[Any]) -> tuple[Keys, Keys]:
    """The `partition` and `offset` of records, by their positions in the joined chunks."""
    ends = np.cumsum([len(chunk.values) for chunk in chunks])
    partitions = np.array([partition_key(chunk.topic, chunk.partition) for chunk in chunks])
    shifts = np.array([chunk.next_offset for chunk in chunks]) - ends
    own = ends.searchsorted(positions, side="right")
    return partitions[own], positions + shifts[own]


def decode_digest(raw: bytes) -> Digest | None:
    """None for a record of another format. Digests expire within a day, so none is migrated."""
    if len(raw) < _HEADER.size or raw[0] != FORMAT or (len(raw) - _HEADER.size) % SIGHTING.itemsize:
        return None
    _, at, posts = _HEADER.unpack_from(raw)
    return Digest(at, posts, np.frombuffer(raw, SIGHTING, offset=_HEADER.size))
