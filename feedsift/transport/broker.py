"""Blocking reads and writes of feedsift's own topics, by role. A missing one is created."""

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from aiokafka import TopicPartition
from kafka.errors import KafkaError

from feedsift.errors import FeedsiftError, Unavailable
from feedsift.settings import Settings
from feedsift.settings.stream import TopicRole
from feedsift.transport.batch_limits import BatchLimits
from feedsift.transport.disk_space import is_too_large
from feedsift.transport.kafka import admin
from feedsift.transport.publisher import Column, Publisher
from feedsift.transport.scanner import Scanner
from feedsift.transport.session import Session
from feedsift.transport.topics import ensure_topics

TIMEOUT_S = 10
TOPIC_ID_S = 2  # how long a topic's id is cached
Offsets = dict[int, int]  # for each partition


class Broker:
    """Connects on first use, and afresh after a failure. Any thread may use it."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._scanner = Scanner(settings, TIMEOUT_S)
        self._writing = Session(settings, TIMEOUT_S)
        self._limits = BatchLimits(settings)
        self._ensured: set[TopicRole] = set()
        self._admin_lock, self._admin_stack = threading.Lock(), ExitStack()
        self._admin: Any = None
        self._topic_ids: dict[TopicRole, tuple[float, str]] = {}

    def close(self) -> None:
        self._scanner.close()
        self._writing.close()
        with self._admin_lock:
            self._close_admin()

    def publish(self, role: TopicRole, keys: Column, values: Column) -> None:
        """Waits for Kafka. If the topic's size limit was lowered, some may be written twice."""
        if not values:
            return
        with self._topics(role) as (topic,):
            while True:
                limit = self._limits.of(role)
                write = partial(self._write, limit, role, keys, values)
                try:
                    self._writing.run(write, f"write to {topic}", repeatable=False)
                    return
                except Unavailable as error:
                    if not is_too_large(error):
                        raise
                    # Another thread may have lowered it meanwhile.
                    if self._limits.of(role) < limit or self._limits.lower(role):
                        continue
                    reasons = map(partial(self._limits.oversize, role), keys, values)
                    if reason := next(filter(None, reasons), None):
                        raise Unavailable(f"{reason}; raise that limit") from None
                    raise

    async def _write(self, limit: int, role: TopicRole, keys: Column, values: Column) -> None:
        make = partial(Publisher, self.settings, batch_bytes=limit)
        await (await self._writing.client(limit, make)).publish(role, keys, values)

    def ends(self, role: TopicRole) -> Offsets:
        return self.ends_of([role])[role]

    def ends_of(self, roles: Sequence[TopicRole]) -> dict[TopicRole, Offsets]:
        """The end offsets of several topics, in one request."""
        with self._topics(*roles) as topics:
            ends = self._scanner.ends(topics)
        return {role: _of_topic(ends, topic) for role, topic in zip(roles, topics, strict=True)}

    def starts(self, role: TopicRole) -> Offsets:
        with self._topics(role) as topics:
            return {each.partition.partition: each.start for each in self._scanner.stored(topics)}

    def read(
        self, role: TopicRole, positions: Offsets, most: int | None = None
    ) -> tuple[list[Any], Offsets]:
        """One fetch from these positions: the records, and each partition's next offset."""
        with self._topics(role) as (topic,):
            wanted = {TopicPartition(topic, number): at for number, at in positions.items()}
            records, reached = self._scanner.advance(wanted, most)
        return records, _of_topic(reached, topic)

    def topic_id(self, role: TopicRole) -> str:
        """Offsets mean nothing in a mirrored or recreated topic, which has another id."""
        with self._admin_lock, self._topics(role) as topics:
            asked_at, found = self._topic_ids.get(role, (-TOPIC_ID_S, ""))
            if time.monotonic() >= asked_at + TOPIC_ID_S:
                try:
                    [described] = self._describe(topics)
                except KafkaError as error:
                    self._close_admin()
                    raise Unavailable(f"Kafka topic {topics[0]}: {error}") from error
                if described["error_code"]:
                    raise Unavailable(f"Kafka topic {topics[0]} is missing")
                found = str(described.get("topic_id"))
                self._topic_ids[role] = time.monotonic(), found
            return found

    def _describe(self, topics: list[str]) -> Any:
        if self._admin:
            with suppress(KafkaError):  # after an outage, the client may be backing off
                return self._admin.describe_topics(topics)
            self._close_admin()
        self._admin = self._admin_stack.enter_context(admin(self.settings))
        return self._admin.describe_topics(topics)

    def _close_admin(self) -> None:
        self._admin = None
        self._admin_stack.close()

    @contextmanager
    def _topics(self, *roles: TopicRole) -> Iterator[list[str]]:
        try:
            if not self._ensured.issuperset(roles):
                ensure_topics(self.settings, roles)
                self._ensured.update(roles)
            yield list(map(self.settings.topic, roles))
        except FeedsiftError:
            self._ensured.clear()  # the broker may restart without the topics
            raise


def _of_topic(offsets: Mapping[TopicPartition, int], topic: str) -> Offsets:
    return {number: offset for (name, number), offset in offsets.items() if name == topic}
