"""Reads the input topics, and commits an offset only after its outputs are acknowledged."""

import asyncio
import logging
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError, KafkaError

from feedsift.settings import Settings
from feedsift.settings.stream import Input
from feedsift.streams import fetching
from feedsift.streams.fetching import Fetched
from feedsift.transport.kafka import find_cluster

log = logging.getLogger(__name__)

SESSION_S = 10
DRAIN_S = 8  # longer, and the posts in flight are left to be delivered again
FETCH_BYTES = 4 * 2**20
IN_FLIGHT = 2  # fetches: one is scored while Kafka takes the outputs of the one before


@dataclass
class Fetch:
    parts: list[Fetched]
    delivered: asyncio.Event = field(default_factory=asyncio.Event)


class Intake(ConsumerRebalanceListener):
    def __init__(self, settings: Settings, inputs: list[Input]) -> None:
        self.joined = False
        self._inputs = inputs
        self._in_flight: deque[Fetch] = deque()
        self._uncommitted: dict[TopicPartition, int] = {}
        self._begun: set[TopicPartition] = set()
        self._fault: BaseException | None = None
        self._consumer = AIOKafkaConsumer(
            **find_cluster(settings).options(),
            client_id=settings.prefix,
            group_id=settings.group("worker"),
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            fetch_max_bytes=FETCH_BYTES,
            session_timeout_ms=SESSION_S * 1000,
            rebalance_timeout_ms=(SESSION_S + DRAIN_S) * 1000,
            heartbeat_interval_ms=1000,
            metadata_max_age_ms=10_000,  # how soon new partitions are noticed
            request_timeout_ms=(SESSION_S + DRAIN_S + 2) * 1000,
        )

    async def start(self) -> None:
        await self._consumer.start()
        fetching.fetch_whole_chunks(self._consumer)
        self._consumer.subscribe([entry.topic for entry in self._inputs], listener=self)

    async def stop(self) -> None:
        """Finish what is in flight, commit it, and leave the group."""
        await self._drain()
        await asyncio.wait([asyncio.ensure_future(self._consumer.stop())], timeout=2)

    async def fetch(self) -> Fetch:
        """The next records. Set the fetch's `delivered` once Kafka has all of their outputs."""
        while len(self._in_flight) >= IN_FLIGHT:
            await self._in_flight[0].delivered.wait()
            self._collect()
        while not (found := await self._consumer.getmany(timeout_ms=1000)):
            fetching.check_alive(self._consumer)
        if self._fault:
            raise self._fault
        fetch = Fetch([self._marked(at, part) for at, parts in found.items() for part in parts])
        self._in_flight.append(fetch)
        return fetch

    def _marked(self, partition: TopicPartition, part: Fetched) -> Fetched:
        if partition in self._begun or not part.chunk.values:
            return part
        self._begun.add(partition)
        return part._replace(is_first=True)

    async def commit(self) -> None:
        self._collect()
        if offsets := dict(self._uncommitted):
            try:
                await self._consumer.commit(offsets)
            except (CommitFailedError, IllegalStateError):
                return  # the group has moved on, and the next owner serves these posts again
            self._uncommitted = dict(self._uncommitted.items() - offsets.items())

    def abandon(self) -> None:
        """Keep what was delivered, and give up the rest to be delivered again."""
        self._collect()
        self._in_flight.clear()
        self._fault = asyncio.CancelledError()

    def _collect(self) -> None:
        """Mark delivered fetches for commit, in order, since an offset covers all earlier
        records."""
        while self._in_flight and self._in_flight[0].delivered.is_set():
            for part in self._in_flight.popleft().parts:
                partition = TopicPartition(part.chunk.topic, part.chunk.partition)
                self._uncommitted[partition] = part.chunk.next_offset

    async def _drain(self) -> None:
        with suppress(TimeoutError, KafkaError):
            async with asyncio.timeout(DRAIN_S):
                for fetch in list(self._in_flight):
                    await fetch.delivered.wait()
                await self.commit()
        for fetch in self._in_flight:
            fetch.parts = []  # still counted as in flight, but no longer ours to commit
        self._uncommitted = {}

    async def on_partitions_revoked(self, revoked: Any) -> None:
        await self._drain()

    async def on_partitions_assigned(self, assigned: Any) -> None:
        self._consumer.pause(*assigned)  # fetching has begun, and not yet from the right place
        self._begun = set()
        try:
            for entry in self._inputs:
                if entry.start != "earliest":
                    await self._set_start(entry.topic, entry.start, assigned)
        except Exception as error:  # aiokafka would only log it, and read from the beginning
            self._fault = error
        self._consumer.resume(*assigned)
        log.info("serving %d partitions", len(assigned))
        self.joined = True

    async def _set_start(self, topic: str, start: str | datetime, assigned: Any) -> None:
        """Only for a topic that the group has never read: a partition added later is all new."""
        consumer = self._consumer
        every = [TopicPartition(topic, each) for each in consumer.partitions_for_topic(topic)]
        starts = {partition: await consumer.committed(partition) for partition in every}
        if all(offset is None for offset in starts.values()):
            starts = await consumer.end_offsets(every)
            if isinstance(start, datetime):
                times = dict.fromkeys(every, int(start.timestamp() * 1000))
                found = await consumer.offsets_for_times(times)
                starts |= {partition: at.offset for partition, at in found.items() if at}
            await fetching.commit_any(consumer, starts)
        for partition, offset in starts.items():
            if partition in assigned and offset is not None:
                consumer.seek(partition, offset)
