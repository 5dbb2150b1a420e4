"""The `labels` topic. Only its first partition is used, so that labels have one order."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import msgspec

from feedsift.labels.records import Label, decode_label
from feedsift.transport.broker import Broker


class Change(NamedTuple):
    """A record of the topic. It replaces any earlier record with the same id."""

    offset: int
    id: str
    label: Label | None  # None once it is erased


class LabelTopic:
    def __init__(self, broker: Broker) -> None:
        self._broker = broker

    def id(self) -> str:
        return self._broker.topic_id("labels")

    def end(self) -> int:
        return self._broker.ends("labels")[0]

    def write(self, labels: Mapping[str, Label | None]) -> None:
        values = [msgspec.json.encode(label) if label else None for label in labels.values()]
        self._broker.publish("labels", [name.encode() for name in labels], values)

    def read(self, position: int) -> tuple[int, list[Change]]:
        """One fetch, and the position that follows it."""
        records, reached = self._broker.read("labels", {0: position})
        changes = []
        for record in records:
            if record.value is None:
                name = (record.key or b"").decode(errors="replace")
                changes.append(Change(record.offset, name, None))
            elif label := decode_label(record.value):
                changes.append(Change(record.offset, label.id, label))
        return reached[0], changes

    def changes(self, start: int, end: int) -> Iterator[Change]:
        while start < end:
            start, changes = self.read(start)
            yield from (change for change in changes if change.offset < end)

    def current(self) -> Iterator[Label]:
        """Every post's label that has an answer standing, the oldest change first."""
        end = self.end()
        # Two passes, so that memory holds an offset for each post and not its text.
        latest = {change.id: change.offset for change in self.changes(0, end)}
        for offset, name, label in self.changes(0, end):
            if label and latest.get(name) == offset and label.standing and not label.entity:
                yield label
