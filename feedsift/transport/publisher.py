"""Writes whole batches of records to Kafka."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count, repeat
from typing import Any, Self

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError, KafkaTimeoutError

from feedsift.errors import Unavailable
from feedsift.settings import Settings
from feedsift.transport.kafka import find_cluster
from feedsift.transport.topics import BATCH_BYTES

Column = Sequence[bytes | None]


class Publisher:
    """An idempotent producer. A `send` for each record would cost six times as much."""

    def __init__(
        self, settings: Settings, timeout_s: float | None = 30, batch_bytes: int = BATCH_BYTES
    ) -> None:
        """With no timeout, `publish` waits for as long as Kafka is away."""
        self._batch_bytes = batch_bytes
        self._cluster = find_cluster(settings)
        self._client_id = settings.prefix
        self._timeout_s = timeout_s
        self._lanes = count()

    async def __aenter__(self) -> Self:
        self._producer = AIOKafkaProducer(
            **self._cluster.options(),
            client_id=self._client_id,
            enable_idempotence=True,
            max_batch_size=self._batch_bytes,
            metadata_max_age_ms=30_000,
        )
        try:
            await self._in_time(self._producer.start(), "connect")
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *error: object) -> None:
        # With the broker gone, `stop` would wait for ever on what nobody was told is delivered.
        stopping = asyncio.ensure_future(self._producer.stop())
        if not (await asyncio.wait([stopping], timeout=2))[0]:
            stopping.cancel()
            await self._producer.client.close()

    async def publish(
        self, topic: str, keys: Column, values: Column, lane: int | None = None
    ) -> None:
        """Return once Kafka has acknowledged every record; raise `Unavailable` if it has not.

        `lane` picks one of the topic's partitions. Without it, calls take them in turn.
        """
        if values:
            lane = next(self._lanes) if lane is None else lane
            await self._in_time(self._deliver(topic, keys, values, lane), f"write to {topic}")

    async def _deliver(self, topic: str, keys: Column, values: Column, lane: int) -> None:
        partitions = sorted(await self._producer.partitions_for(topic))
        partition = partitions[lane % len(partitions)]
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
            batch._relative_offset = next(offsets) - 1  # the last was refused, or had no record
            batch.close()
            start += batch.record_count()
            yield batch

    async def _in_time(self, work: Any, what: str) -> None:
        where = f"Kafka at {self._cluster.servers}: cannot {what}"
        try:
            async with asyncio.timeout(self._timeout_s):
                await work
        except TimeoutError:
            raise Unavailable(f"{where}: no answer in {self._timeout_s:g} s") from None
        except KafkaError as error:
            raise Unavailable(f"{where}: {error}") from error
