"""How far the workers are behind, from the broker's offsets, so it is right when they are dead."""

from datetime import datetime
from time import time
from typing import NamedTuple

from aiokafka import TopicPartition
from msgspec import Struct

from feedsift.settings import Settings
from feedsift.settings.stream import Input
from feedsift.transport.scanner import Offsets, Scanner, Stretch
from feedsift.transport.topics import inputs

COUNTED = 500  # waiting posts that are read in each partition; the rest is extrapolated


class PartitionLag(Struct):
    """`seconds` is the age of the first waiting post. `expired` posts were deleted unread."""

    topic: str
    partition: int
    posts: int
    seconds: float
    expired: int
    position: int
    end: int
    retention_used: float | None = None  # the backlog's share; at 1, Kafka deletes posts


class _Head(NamedTuple):
    """The first waiting posts. Transaction markers and aborted posts take up offsets too."""

    start: int
    reached: int
    posts: int
    oldest_ms: int | None


class Lag:
    def __init__(self, settings: Settings, scanner: Scanner) -> None:
        self._settings, self._scanner = settings, scanner
        self._heads: dict[TopicPartition, _Head] = {}

    def measure(self) -> list[PartitionLag]:
        """Every partition of every input."""
        entries = inputs(self._settings)
        # Commits first: read after the ends, they could be ahead of them.
        positions = self._scanner.committed(self._settings.group("worker"))
        begun = {partition.topic for partition in positions}
        for entry in entries:
            if entry.topic not in begun:
                positions |= self._first_positions(entry)
        stretches = self._scanner.stored([entry.topic for entry in entries])
        return [self._lag(each, positions.get(each.partition, -1)) for each in stretches]

    def _first_positions(self, entry: Input) -> Offsets:
        """Where the workers will begin in a topic that they have never read."""
        if isinstance(entry.start, datetime):
            stretches = self._scanner.stored([entry.topic], int(entry.start.timestamp() * 1000))
            return {each.partition: each.start for each in stretches}
        if entry.start == "latest":
            return {each.partition: each.end for each in self._scanner.stored([entry.topic])}
        return {}

    def _lag(self, stored: Stretch, committed: int) -> PartitionLag:
        expired = stored.start - committed if 0 <= committed < stored.start else 0
        # A commit outside the log is void, and the workers start over from its beginning.
        position = committed if stored.start <= committed <= stored.end else stored.start
        head = self._head(stored._replace(start=position))
        density = head.posts / max(head.reached - head.start, 1)
        posts = head.posts + round((stored.end - head.reached) * density)
        seconds = 0 if head.oldest_ms is None else max(0, time() - head.oldest_ms / 1000)
        topic, number = stored.partition
        return PartitionLag(topic, number, posts, round(seconds, 3), expired, position, stored.end)

    def _head(self, waiting: Stretch) -> _Head:
        head = self._heads.get(waiting.partition)
        if head is None or head.start != waiting.start or head.reached > waiting.end:
            head = _Head(waiting.start, waiting.start, 0, None)
        while head.reached < waiting.end and head.posts < COUNTED:
            rest = waiting._replace(start=head.reached)
            records, reached = self._scanner.fetch(rest, COUNTED - head.posts)
            oldest_ms = head.oldest_ms
            if oldest_ms is None and records and (records[0].timestamp or 0) > 0:
                oldest_ms = records[0].timestamp
            head = _Head(head.start, reached, head.posts + len(records), oldest_ms)
        self._heads[waiting.partition] = head
        return head
