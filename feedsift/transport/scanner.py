"""Blocking reads of any topic by offset, outside every consumer group.

It uses the workers' client, so it reads whatever they read: every codec, and committed
transactions only.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager
from typing import Any, NamedTuple, Self, TypeVar

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import UnknownTopicOrPartitionError, for_code

from feedsift.settings import Settings
from feedsift.transport.kafka import find_cluster
from feedsift.transport.session import Session

Offsets = dict[TopicPartition, int]
T = TypeVar("T")


class Stretch(NamedTuple):
    """The offsets of a partition from `start` up to, but not including, `end`."""

    partition: TopicPartition
    start: int
    end: int


class Scanner:
    """Connects on first use, and afresh after a failure. Thread-safe."""

    def __init__(self, settings: Settings, timeout_s: float = 30, fetch_bytes: int = 2**20) -> None:
        self._settings, self._fetch_bytes = settings, fetch_bytes
        self._session = Session(settings, timeout_s)
        self._existing: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._session.close()

    def stored(self, topics: Sequence[str], since_ms: int | None = None) -> list[Stretch]:
        """Each partition's offset range, from `since_ms` on if given. A missing topic has none."""
        return self._run(lambda: self._stored(topics, since_ms), *topics)

    def ends(self, topics: Sequence[str]) -> Offsets:
        """End offsets of existing topics, in one request. New partitions show within 30 s."""
        return self._run(lambda: self._ends(topics), *topics)

    def committed(self, group: str) -> Offsets:
        return self._run(lambda: self._committed(group), f"the offsets of {group}")

    def advance(self, positions: Offsets, most: int | None = None) -> tuple[list[Any], Offsets]:
        """One fetch from partitions of one topic: the records, and each one's next offset.

        At least one of them must have records from its position on.
        """
        return self._run(lambda: self._advance(positions, most), min(positions).topic)

    def fetch(self, stretch: Stretch, most: int | None = None) -> tuple[list[Any], int]:
        """The first records of a stretch that is not empty, and the offset to go on from."""
        records, positions = self.advance({stretch.partition: stretch.start}, most)
        reached = positions[stretch.partition]
        if reached > stretch.end:
            records = [record for record in records if record.offset < stretch.end]
        return records, min(reached, stretch.end)

    def read(self, stretch: Stretch) -> Iterator[list[Any]]:
        while stretch.start < stretch.end:
            records, reached = self.fetch(stretch)
            stretch = stretch._replace(start=reached)
            if records:
                yield records

    def _run(self, work: Callable[[], Awaitable[T]], *sources: str) -> T:
        return self._session.run(work, f"read {', '.join(sources)}", repeatable=True)

    def _options(self) -> dict[str, Any]:
        return find_cluster(self._settings).options() | {"client_id": self._settings.prefix}

    async def _admin(self) -> Any:
        def make() -> Any:
            self._existing = set()  # the broker may have restarted without them
            admin = AIOKafkaAdminClient(**self._options())
            return _running(admin, admin.close)

        return await self._session.client(AIOKafkaAdminClient, make)

    async def _consumer(self, topic: str, partitions: Sequence[TopicPartition] = ()) -> Any:
        """One consumer a topic, since buffered records of one would delay a fetch of another.

        Partitions are assigned, so that their leaders are known, and paused, so that nothing is
        fetched unasked.
        """
        consumer: Any = await self._session.client(topic, self._new_consumer)
        held = consumer.assignment()
        if not held.issuperset(partitions):
            consumer.assign(list(held.union(partitions)))
            consumer.pause(*consumer.assignment())
        return consumer

    def _new_consumer(self) -> Any:
        consumer = AIOKafkaConsumer(
            **self._options(),
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            fetch_max_wait_ms=10,
            max_partition_fetch_bytes=self._fetch_bytes,
            metadata_max_age_ms=30_000,
        )
        return _running(consumer, consumer.stop)

    async def _partitions(self, topic: str) -> list[TopicPartition]:
        admin = await self._admin()
        # Asking about a missing topic by name makes some brokers create it.
        if topic not in self._existing:
            self._existing = set(await admin.list_topics())
        if topic not in self._existing:
            return []
        [found] = await admin.describe_topics([topic])
        fault = for_code(found["error_code"])
        if found["error_code"] and fault is not UnknownTopicOrPartitionError:
            raise fault(topic)
        return sorted(TopicPartition(topic, each["partition"]) for each in found["partitions"])

    async def _committed(self, group: str) -> Offsets:
        found = await (await self._admin()).list_consumer_group_offsets(group)
        return {partition: mark.offset for partition, mark in found.items() if mark.offset >= 0}

    async def _ends(self, topics: Sequence[str]) -> Offsets:
        consumer, partitions = await self._consumer(topics[0]), []
        for topic in topics:
            known = consumer.partitions_for_topic(topic) or ()
            own = [TopicPartition(topic, number) for number in known]
            while not (own := own or await self._partitions(topic)):
                await asyncio.sleep(0.01)  # this broker has yet to hear of a new topic
            partitions += own
        await self._consumer(topics[0], partitions)
        ends: Offsets = await consumer.end_offsets(partitions)
        return ends

    async def _stored(self, topics: Sequence[str], since_ms: int | None) -> list[Stretch]:
        stretches = []
        for topic in sorted(set(topics)):
            if partitions := await self._partitions(topic):
                consumer = await self._consumer(topic, partitions)
                starts = await _starts(consumer, partitions, since_ms)
                ends = await consumer.end_offsets(partitions)
                stretches += [Stretch(at, starts.get(at, ends[at]), ends[at]) for at in partitions]
        return stretches

    async def _advance(self, positions: Offsets, most: int | None) -> tuple[list[Any], Offsets]:
        consumer = await self._consumer(min(positions).topic, list(positions))
        for partition, position in positions.items():
            consumer.seek(partition, position)
        consumer.resume(*positions)
        try:
            while True:
                found = await consumer.getmany(*positions, timeout_ms=100, max_records=most)
                reached = {partition: await consumer.position(partition) for partition in positions}
                if reached != positions:
                    return [record for records in found.values() for record in records], reached
        finally:
            consumer.pause(*positions)


@asynccontextmanager
async def _running(client: Any, stop: Callable[[], Awaitable[None]]) -> AsyncIterator[Any]:
    try:
        await client.start()  # a start that fails leaves connections open too
        yield client
    finally:
        await stop()


async def _starts(consumer: Any, partitions: list[TopicPartition], since_ms: int | None) -> Offsets:
    if since_ms is None:
        return dict(await consumer.beginning_offsets(partitions))
    found = await consumer.offsets_for_times(dict.fromkeys(partitions, max(since_ms, 0)))
    return {partition: first.offset for partition, first in found.items() if first}
