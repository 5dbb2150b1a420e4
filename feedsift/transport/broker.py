"""Blocking reads and writes of feedsift's own topics, by role. A missing one is created."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from aiokafka import TopicPartition

from feedsift.errors import FeedsiftError
from feedsift.settings import Settings
from feedsift.settings.stream import TopicRole
from feedsift.transport.publisher import Column, Publisher
from feedsift.transport.scanner import Scanner
from feedsift.transport.session import Session
from feedsift.transport.topics import ensure_topics

TIMEOUT_S = 10
Offsets = dict[int, int]  # for each partition


class Broker:
    """Connects on first use, and afresh after a failure. Any thread may use it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._scanner = Scanner(settings, TIMEOUT_S)
        self._writing = Session(settings, TIMEOUT_S)
        self._ensured: set[TopicRole] = set()

    def close(self) -> None:
        self._scanner.close()
        self._writing.close()

    def publish(self, role: TopicRole, keys: Column, values: Column, lane: int | None = 0) -> None:
        async def write() -> None:
            publisher = await self._writing.client(Publisher, lambda: Publisher(self._settings))
            await publisher.publish(topic, keys, values, lane)

        if values:
            with self._topic(role) as topic:
                self._writing.run(write, f"write to {topic}", repeatable=False)

    def ends(self, role: TopicRole) -> Offsets:
        with self._topic(role) as topic:
            return _by_number(self._scanner.ends(topic))

    def starts(self, role: TopicRole, since_ms: int | None = None) -> Offsets:
        """Where each partition's records begin, or those from a time on."""
        with self._topic(role) as topic:
            stored = self._scanner.stored([topic], since_ms)
        return {each.partition.partition: each.start for each in stored}

    def read(
        self, role: TopicRole, positions: Offsets, most: int | None = None
    ) -> tuple[list[Any], Offsets]:
        """As `Scanner.advance`."""
        with self._topic(role) as topic:
            wanted = {TopicPartition(topic, number): at for number, at in positions.items()}
            records, reached = self._scanner.advance(wanted, most)
        return records, _by_number(reached)

    @contextmanager
    def _topic(self, role: TopicRole) -> Iterator[str]:
        try:
            if role not in self._ensured:
                ensure_topics(self._settings, (role,))
                self._ensured.add(role)
            yield self._settings.topic(role)
        except FeedsiftError:
            self._ensured.clear()  # the broker may come back without them
            raise


def _by_number(offsets: Mapping[TopicPartition, int]) -> Offsets:
    return {partition.partition: offset for partition, offset in offsets.items()}
