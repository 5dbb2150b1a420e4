"""How far a feeder has given verdicts. Kafka keeps this, so it outlasts Redis."""

from typing import Any

from kafka import OffsetAndMetadata, TopicPartition, errors

from feedsift.errors import Unavailable
from feedsift.settings import Settings
from feedsift.settings.stream import TopicRole
from feedsift.transport.broker import Offsets

FOLLOWED: tuple[TopicRole, ...] = ("labels", "review", "flagged")


class Handled:
    """The committed offsets of the group `<prefix>.pool`, which never has members."""

    def __init__(self, settings: Settings, admin: Any) -> None:
        self._admin = admin
        self._group = settings.group("pool")
        self._topics = {role: settings.topic(role) for role in FOLLOWED}
        found = admin.list_group_offsets({self._group: None})[self._group]
        self._stored = {part: one.offset for part, one in found.items()}
        self.at_start: dict[str, Offsets] = {
            role: {part.partition: at for part, at in self._stored.items() if part.topic == topic}
            for role, topic in self._topics.items()
        }

    def store(self, positions: dict[str, Offsets]) -> None:
        offsets = {
            TopicPartition(topic, partition): offset
            for role, topic in self._topics.items()
            for partition, offset in positions[role].items()
        }
        if offsets and offsets != self._stored:
            wanted = {part: OffsetAndMetadata(offset, "", -1) for part, offset in offsets.items()}
            for fault in self._admin.alter_group_offsets(self._group, wanted).values():
                if fault is not errors.NoError:
                    raise Unavailable(f"Kafka group {self._group}: {fault.__name__}")
            self._stored = offsets
