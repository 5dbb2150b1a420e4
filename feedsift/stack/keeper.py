"""Keeps each post on the private Kafka until it is scored, and blocks producers when it is full.

Kafka's own retention cannot tell read posts from unread ones, so on the inputs this replaces it.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from kafka import TopicPartition
from kafka.admin import ConfigResource

from feedsift.errors import Unavailable
from feedsift.health.lag import Lag
from feedsift.settings import Settings
from feedsift.stack.kafka import PrivateKafka
from feedsift.stack.retention import topic_share
from feedsift.stack.segments import Segment, segments, spare
from feedsift.times import HOUR_MS
from feedsift.transport.disk_space import BACKLOG, disk_shortage
from feedsift.transport.kafka import admin, producer
from feedsift.transport.scanner import Scanner
from feedsift.transport.topics import inputs

ROUND_S = 1.0
PATIENCE_S = 10
HEAD_BYTES = 64 * 1024
FOR_EVER = {"retention.ms": "-1", "retention.bytes": "-1"}
OPEN = {"max.message.bytes": ("DELETE", None)}
CLOSED = {"max.message.bytes": "0"}  # holds for every client, feedsift's or not


class Keeper:
    def __init__(self, settings: Settings, kafka: PrivateKafka) -> None:
        self.has_backlog = False  # unscored posts fill a topic's share of the disk
        self._settings, self._data = settings, kafka.data
        self._share = topic_share(settings, kafka.folder)
        self._closed: dict[str, bool] = {}

    @property
    def trouble(self) -> str | None:
        return disk_shortage(self._settings) or (BACKLOG if self.has_backlog else None)

    @contextmanager
    def running(self) -> Iterator[None]:
        for entry in inputs(self._settings):
            self._set_access(entry.topic, closed=bool(disk_shortage(self._settings)))
        stop = threading.Event()
        threading.Thread(target=self._keep, args=[stop], name="keeper", daemon=True).start()
        try:
            yield
        finally:
            stop.set()

    def _keep(self, stop: threading.Event) -> None:
        with Scanner(self._settings, PATIENCE_S, HEAD_BYTES) as scanner:
            lag = Lag(self._settings, scanner)
            while not stop.is_set():
                with suppress(Unavailable, OSError):  # nothing is deleted meanwhile
                    self.attend(lag)
                stop.wait(ROUND_S)

    def attend(self, lag: Lag) -> None:
        topics: dict[str, list[Segment]] = {}
        for partition in lag.measure():
            topics.setdefault(partition.topic, []).extend(segments(self._data, partition))
        full = {
            topic: sum(each.size for each in stored if not each.scored) >= self._share
            for topic, stored in topics.items()
        }
        self.has_backlog = any(full.values())
        for topic, stored in topics.items():
            self._set_access(topic, closed=full[topic] or bool(disk_shortage(self._settings)))
            self._trim(topic, stored)

    def _set_access(self, topic: str, closed: bool) -> None:
        if self._closed.get(topic) == closed:
            return
        wanted = ConfigResource("topic", topic, {**FOR_EVER, **(CLOSED if closed else OPEN)})
        self._closed.pop(topic, None)  # if the request times out, the state is unknown
        with admin(self._settings) as kafka:
            answer = kafka.alter_configs([wanted], raise_on_unknown=False)["topic"][topic]
        if answer != "OK":
            raise Unavailable(f"cannot change the settings of topic {topic}: {answer}")
        self._closed[topic] = closed

    def _trim(self, topic: str, stored: list[Segment]) -> None:
        expiry = time.time() - self._settings.topics.retention_hours * HOUR_MS / 1000
        if cuts := spare(stored, self._share, expiry):
            with admin(self._settings) as kafka:
                kafka.delete_records({TopicPartition(topic, at): cut for at, cut in cuts.items()})
        for each in stored:
            if each.is_open and each.scored and each.written_at < expiry:
                self._roll_segment(topic, each.partition)

    def _roll_segment(self, topic: str, partition: int) -> None:
        """Kafka rolls an old segment only on a write. Workers never see an aborted write."""
        if self._closed[topic]:
            return
        with producer(self._settings, transactional_id=self._settings.group("keeper")) as kafka:
            kafka.init_transactions()
            kafka.begin_transaction()
            kafka.send(topic, b"", partition=partition).get(PATIENCE_S)
            kafka.abort_transaction()
