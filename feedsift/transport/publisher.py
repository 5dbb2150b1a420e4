"""Writes whole batches of records to Kafka."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count, repeat
from typing import Any, Self, cast

import msgspec
from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError, KafkaTimeoutError
from aiokafka.partitioner import murmur2

from feedsift.schema import MAX_ID_LENGTH
from feedsift.settings import Settings
from feedsift.settings.stream import TopicRole
from feedsift.transport.kafka import find_cluster
from feedsift.transport.topics import BATCH_BYTES, COMPACTED

Column = Sequence[bytes | None]
_FEW_KEYS = 16


class Publisher:
    """An idempotent producer. A `send` for each record would cost six times as much."""

    def __init__(
        self, settings: Settings, timeout_s: float | None = 30, batch_bytes: int = BATCH_BYTES
    ) -> None:
        """With no timeout, `publish` waits for as long as Kafka is away."""
        self._batch_bytes = batch_bytes
        self._cluster = find_cluster(settings)
        self._timeout_s = timeout_s
        self._settings, self._round_robin = settings, count()

    async def __aenter__(self) -> Self:
        self._producer = AIOKafkaProducer(
            **self._cluster.options(),
            client_id=self._settings.prefix,
            enable_idempotence=True,
            max_batch_size=self._batch_bytes,
            metadata_max_age_ms=30_000,
        )
        _wrap_sequences(self._producer._txn_manager)
        try:
            await self._in_time(self._producer.start(), "connect")
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *error: object) -> None:
        # With the broker gone, `stop` would wait for ever to flush unacknowledged batches.
        stopping = asyncio.ensure_future(self._producer.stop())
        if not (await asyncio.wait([stopping], timeout=2))[0]:
            stopping.cancel()
            await self._producer.client.close()

    async def publish(self, role: TopicRole, keys: Column, values: Column) -> None:
        """Return once Kafka has acknowledged every record; raise `Unavailable` if it has not."""
        if values:
            topic = self._settings.topic(role)
            await self._in_time(self._spread(role, topic, keys, values), f"write to {topic}")

    async def _spread(self, role: TopicRole, topic: str, keys: Column, values: Column) -> None:
        """Outputs go by key, so that one consumer of a group sees all of a post's records."""
        partitions = len(await self._producer.partitions_for(topic))
        if role in (*COMPACTED, "digests"):  # a total order, even if the topic has more partitions
            await self._deliver(topic, 0, keys, values)
        elif role == "posts" and (named := _conversation_keys(values)):
            keys = [named.get(row) or key or b"" for row, key in enumerate(keys)]
            await self._by_key(topic, partitions, keys, values)
        elif role == "posts" or keys[0] is None:
            await self._deliver(topic, next(self._round_robin) % partitions, keys, values)
        else:
            await self._by_key(topic, partitions, keys, values)

    async def _by_key(self, topic: str, partitions: int, keys: Column, values: Column) -> None:
        groups = enumerate(_rows_by_partition(cast(Sequence[bytes], keys), partitions))
        writes = [
            self._deliver(topic, number, [keys[r] for r in rows], [values[r] for r in rows])
            for number, rows in groups
            if rows
        ]
        await asyncio.gather(*writes)

    async def _deliver(self, topic: str, partition: int, keys: Column, values: Column) -> None:
        for batch in self._batches(keys, values):
            delivery = None
            while delivery is None:
                with suppress(KafkaTimeoutError):  # not queued: an earlier batch is still waiting
                    delivery = await self._producer.send_batch(batch, topic, partition=partition)
            await delivery

    def _batches(self, keys: Column, values: Column) -> Iterator[Any]:
        start = 0
        while start < len(values):
            batch, offsets = self._producer.create_batch(), count()
            now = repeat(time.time_ns() // 1_000_000)
            rest = (keys[start:], values[start:]) if start else (keys, values)
            # The compiled builder, driven by `map`, skips two Python calls for each record.
            all(map(batch._builder.append, offsets, now, *rest, repeat([])))  # None: it is full
            batch._relative_offset = next(offsets) - 1  # `map` took one offset too many
            batch.close()
            start += batch.record_count()
            yield batch

    async def _in_time(self, work: Any, what: str) -> None:
        try:
            async with asyncio.timeout(self._timeout_s):
                await work
        except (TimeoutError, KafkaError) as error:
            raise self._cluster.unavailable(what, error, self._timeout_s) from error


def _wrap_sequences(state: Any) -> None:
    """After 2**31 records to a partition, Kafka goes on from 0 and aiokafka from -2**31."""
    numbers = state._sequence_numbers

    def advance(partition: object, records: int) -> None:
        numbers[partition] = (numbers[partition] + records) % 2**31

    state.increment_sequence_number = advance


class _Turn(msgspec.Struct):
    conversation: str | int


def _conversation_keys(posts: Column) -> dict[int, bytes]:
    """A key for each post that has a conversation, so that one worker gets all of its turns."""
    keys = {}
    for row in [row for row, post in enumerate(posts) if post and b'"conversation"' in post]:
        with suppress(ValueError, RecursionError):
            turn = msgspec.json.decode(posts[row] or b"", type=_Turn)
            keys[row] = str(turn.conversation)[:MAX_ID_LENGTH].encode()
    return keys


def _rows_by_partition(keys: Sequence[bytes], partitions: int) -> list[list[int]]:
    if len(keys) > _FEW_KEYS:  # for a few keys, loading numba is not worth it
        from feedsift.transport.partitioner import rows_by_partition

        return rows_by_partition(keys, partitions)
    groups: list[list[int]] = [[] for _ in range(partitions)]
    for row, key in enumerate(keys):
        groups[(murmur2(key) & 0x7FFFFFFF) % partitions].append(row)
    return groups
