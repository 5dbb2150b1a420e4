"""Reads `flagged`, and commits an offset only when every verdict before it is settled."""

import asyncio
import time
from contextlib import suppress
from typing import Any

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import KafkaError

from feedsift.connectors.health import Health
from feedsift.connectors.outbox import SHUTDOWN_S, Outbox
from feedsift.connectors.retrying import keep_connected
from feedsift.connectors.web_client import web_session
from feedsift.connectors.webhook.endpoint import Endpoint
from feedsift.errors import Unavailable
from feedsift.pipeline.dead import dead_letter
from feedsift.settings import Settings
from feedsift.settings.connectors import Webhook
from feedsift.transport.kafka import find_cluster

WINDOW = 200  # verdicts in flight; the rest wait in Kafka
COMMIT_S = 0.5
KAFKA_S = 30


async def run(settings: Settings, options: Webhook, outbox: Outbox, health: Health) -> None:
    async with web_session(options.timeout_s) as session:
        endpoint = Endpoint(session, options, health)
        await keep_connected(
            "Kafka", health, lambda: _Sink(settings, endpoint, outbox, health).forward()
        )


class _Sink:
    def __init__(
        self, settings: Settings, endpoint: Endpoint, outbox: Outbox, health: Health
    ) -> None:
        self._topic = settings.topic("flagged")
        self._endpoint = endpoint
        self._outbox = outbox
        self._health = health
        self._in_flight: dict[asyncio.Task[None], tuple[TopicPartition, int]] = {}
        self._fetched: dict[TopicPartition, int] = {}
        self._committed: dict[TopicPartition, int] = {}
        self._consumer = AIOKafkaConsumer(
            self._topic,
            **find_cluster(settings).options(),
            client_id=settings.prefix,
            group_id=settings.group("webhook"),
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            max_poll_interval_ms=2**31 - 1,  # a full window waits as long as the endpoint is down
        )

    async def forward(self) -> None:
        try:
            await asyncio.wait_for(self._consumer.start(), KAFKA_S)
            self._health.connected(f"sending {self._topic} to {self._endpoint.name}")
            while True:
                commit_at = time.monotonic() + COMMIT_S
                while time.monotonic() < commit_at:
                    await self._fill_window()
                await asyncio.wait_for(self._commit(), KAFKA_S)
        except KafkaError as error:
            raise Unavailable(str(error)) from error
        finally:
            await self._leave()

    async def _fill_window(self) -> None:
        self._forget_settled()
        if len(self._in_flight) >= WINDOW:
            await asyncio.wait(self._in_flight, timeout=COMMIT_S, return_when="FIRST_COMPLETED")
            return
        room = WINDOW - len(self._in_flight)
        found = await self._consumer.getmany(timeout_ms=COMMIT_S * 1000, max_records=room)
        for partition, records in found.items():
            await self._report_expired(partition, records[0].offset)
            for record in records:
                task = asyncio.create_task(self._settle(record))
                self._in_flight[task] = (partition, record.offset)
                self._fetched[partition] = record.offset + 1

    async def _report_expired(self, partition: TopicPartition, first: int) -> None:
        """The consumer silently passes over what the topic's retention has removed."""
        expected = self._fetched.get(partition) or await self._consumer.committed(partition)
        if expected is None or first <= expected:
            return
        start = (await self._consumer.beginning_offsets([partition]))[partition]
        if start > expected:
            self._health.count("expired", start - expected)
            self._health.warn(
                "expired",
                f"{start - expected:,} verdicts expired from {self._topic} before they were sent; "
                "its retention must outlast an outage",
            )

    async def _settle(self, record: Any) -> None:
        if record.value and (reason := await self._endpoint.deliver(record.value)):
            self._health.warn("dead", f"a verdict goes to the dead letters: {reason}")
            place = (record.topic, record.partition, record.offset)
            self._outbox.put_dead(dead_letter(*place, reason, record.value))
            await self._outbox.delivered()

    def _forget_settled(self) -> None:
        for task in [task for task in self._in_flight if task.done()]:
            task.result()
            del self._in_flight[task]

    async def _commit(self) -> None:
        self._forget_settled()
        settled = dict(self._fetched)
        for partition, offset in self._in_flight.values():
            settled[partition] = min(settled[partition], offset)
        mine = self._consumer.assignment()
        settled = {partition: offset for partition, offset in settled.items() if partition in mine}
        if settled and settled != self._committed:
            await self._consumer.commit(settled)
            self._committed = settled

    async def _leave(self) -> None:
        try:
            with suppress(KafkaError, TimeoutError):
                await asyncio.wait_for(self._commit(), SHUTDOWN_S)
        finally:
            for task in self._in_flight:
                task.cancel()
            with suppress(KafkaError, TimeoutError):
                await asyncio.wait_for(self._consumer.stop(), SHUTDOWN_S)
