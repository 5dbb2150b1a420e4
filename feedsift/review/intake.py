"""Reads `review` and `flagged` into the store. Rows and offsets commit together."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from feedsift.review.history import LONGEST_ID, StoredVerdict, read_verdict
from feedsift.review.projection import Projection
from feedsift.review.store import read_cursor, write_cursor
from feedsift.settings.stream import TopicRole
from feedsift.times import now_ms
from feedsift.transport.broker import Offsets

log = logging.getLogger(__name__)

ROLES: tuple[TopicRole, ...] = ("flagged", "review")
STEP, STEP_BYTES = 1500, 2**21  # of one transaction, for which an answer may have to wait
Ends = Mapping[TopicRole, Offsets]


class Intake:
    def __init__(self, projection: Projection) -> None:
        self.newest_at = 0  # up to when the store is current
        self._projection, self._broker = projection, projection.services.broker
        self._keep_ms = projection.services.settings.learning.keep_ms
        self._topic_ids: dict[TopicRole, str] = {}
        self._positions: dict[TopicRole, Offsets] = {}

    def lag(self, ends: Ends) -> int:
        lag = sum(
            ends[role][partition] - position
            for role in ROLES
            for partition, position in self._behind(role, ends[role]).items()
        )
        self.newest_at = self.newest_at if lag else now_ms()
        return lag

    def has_reached(self, ends: Ends) -> bool:
        positions = self._positions
        return all(
            positions.get(role, {}).get(at, 0) >= end
            for role in ROLES
            for at, end in ends[role].items()
        )

    def steps(self, ends: Ends) -> Iterator[bool]:
        """One fetch from each topic, a transaction at a time."""
        for role in ROLES:
            if behind := self._behind(role, ends[role]):
                if self._topic_ids[role] != self._broker.topic_id(role):
                    del self._topic_ids[role]
                    return
                records, reached = self._broker.read(role, behind)
                parts = list(_in_parts(records))
                for part in parts[:-1]:
                    self._take(role, part, {one.partition: one.offset + 1 for one in part})
                    yield True
                self._take(role, parts[-1], reached)
                yield True

    def _behind(self, role: TopicRole, ends: Offsets) -> Offsets:
        """The next offset in each partition that has unread records."""
        if role not in self._topic_ids:
            self._topic_ids[role] = self._broker.topic_id(role)
            with self._projection.services.store.reading() as db:
                stored = read_cursor(db, role, self._topic_ids[role])
            self._positions[role] = {
                at: one for at, one in stored.items() if one <= ends.get(at, 0)
            }
        positions = {at: self._positions[role].get(at, 0) for at in ends}
        if any(positions[at] > end for at, end in ends.items()):  # the topic was recreated
            del self._topic_ids[role]
            return self._behind(role, self._broker.ends(role))
        return {at: position for at, position in positions.items() if position < ends[at]}

    def _take(self, role: TopicRole, records: Sequence[Any], reached: Offsets) -> None:
        oldest = now_ms() - self._keep_ms
        verdicts, deleted = [], {}
        for record in records:
            if record.value is None:
                deleted[(record.key or b"").decode(errors="replace")[:LONGEST_ID]] = (
                    record.timestamp
                )
            elif verdict := _verdict_in(record):
                verdicts.append(verdict)
        recent = [verdict for verdict in verdicts if verdict.at > oldest]
        changes = self._projection.take_in(recent, deleted)
        changes.expired_flags = (len(verdicts) - len(recent)) * (role == "flagged")
        with self._projection.writing() as db:
            self._projection.write(db, changes)
            write_cursor(db, role, self._topic_ids[role], reached)
        self._positions[role] |= reached
        self.newest_at = max((record.timestamp for record in records), default=self.newest_at)


def _in_parts(records: Sequence[Any]) -> Iterator[list[Any]]:
    """Split into transactions. An empty one is given too, to record an offset that a transaction
    marker moved."""
    part: list[Any] = []
    size = 0
    for record in records:
        if len(part) == STEP or size > STEP_BYTES:
            yield part
            part, size = [], 0
        part.append(record)
        size += record.serialized_value_size
    yield part


def _verdict_in(record: Any) -> StoredVerdict | None:
    try:
        return read_verdict(record.value)
    except (ValueError, RecursionError):
        place = (record.topic, record.partition, record.offset)
        log.warning("%s, partition %d, offset %d is no verdict with a post", *place)
        return None
