"""Rereads the input topics to find an entity's posts. Digests hold only hashes, and the store holds
no passed posts."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from feedsift.pipeline.decode import Batch, decode
from feedsift.pipeline.digests import partition_key
from feedsift.pipeline.outputs import within_limit
from feedsift.pipeline.shape import decode_whole
from feedsift.pipeline.step import Pipeline
from feedsift.settings import Settings
from feedsift.text.index import Mentions
from feedsift.times import now_ms
from feedsift.transport.broker import Broker
from feedsift.transport.inputs import chunk_of, shapes
from feedsift.transport.scanner import Scanner, Stretch
from feedsift.transport.topics import KEY_ROOM, batch_limit

IN_FLIGHT = 10_000  # records of a partition that a worker may have scored and not yet committed
CLOCK_SKEW_MS = 600_000  # a record's time is its producer's
FIRST_BLOCK, LARGEST_BLOCK = 1000, 16_000


class Posts(NamedTuple):
    batch: Batch
    mentions: Mentions
    records: Sequence[Any]


class Rereader:
    def __init__(self, settings: Settings, broker: Broker) -> None:
        self._settings, self._broker, self._scanner = settings, broker, Scanner(settings)
        self._shapes, self._record_limit = shapes(settings), 0

    def close(self) -> None:
        self._scanner.close()

    def latest(self, most: int, since: int, until: int) -> Iterator[Posts]:
        """About `most` served posts from between two times, the newest first."""
        topics, served = list(self._shapes), self._scanner.committed(self._settings.group("worker"))
        until += CLOCK_SKEW_MS
        later = self._scanner.stored(topics, until) if until <= now_ms() else []
        ends, left = {one.partition: one.start for one in later}, []
        for one in self._scanner.stored(topics, since):
            end = ends.get(one.partition, one.end)
            left.append(one._replace(end=min(end, served.get(one.partition, end) + IN_FLIGHT)))
        return self._backwards(left, most)

    def partitions(self) -> dict[int, Stretch]:
        """What each input partition holds, by its `partition_key`."""
        stored = self._scanner.stored(list(self._shapes))
        return {partition_key(*one.partition): one for one in stored}

    def around(self, stored: Stretch, offset: int) -> Iterator[Posts]:
        """The posts around an offset, and then earlier ones, in case offsets have gaps."""
        end = min(stored.end, offset + FIRST_BLOCK // 2)
        return self._backwards([stored._replace(end=end)], LARGEST_BLOCK)

    def send(self, posts: Posts, rows: list[int], pipeline: Pipeline, **fields: str) -> None:
        """Send these posts to the store through the review topic, each with its original time."""
        if not rows:
            return
        batch = posts.batch.take(rows)
        verdicts = map(decode_whole, pipeline.run(batch, 0).encode(reasons=True, post=True))
        times = (min(posts.records[at].timestamp, now_ms()) for at in batch.positions)
        records = [
            msgspec.json.encode(verdict | {"why": "wave", "at": at} | fields)
            for verdict, at in zip(verdicts, times, strict=True)
        ]
        self._record_limit = self._record_limit or batch_limit(self._settings, ("review",))
        limit = self._record_limit - KEY_ROOM
        self._broker.publish("review", batch.keys, within_limit(records, limit))

    def _backwards(self, left: list[Stretch], most: int) -> Iterator[Posts]:
        size = FIRST_BLOCK
        while most > 0 and (left := [one for one in left if one.start < one.end]):
            for stretch in left:
                block = stretch._replace(start=max(stretch.start, stretch.end - size))
                for records in self._scanner.read(block):
                    yield self._posts(records)
                    most -= len(records)
            left = [one._replace(end=one.end - size) for one in left]
            size = min(2 * size, LARGEST_BLOCK)

    def _posts(self, records: Sequence[Any]) -> Posts:
        chunk = chunk_of(records)
        batch = decode(chunk.values, chunk.place, self._shapes[chunk.topic])
        mentions = Mentions(batch.texts, batch.column("source"), batch.column("author"))
        return Posts(batch, mentions, records)
