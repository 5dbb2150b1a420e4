"""The compacted `control` topic: the durable record of models, the policy and erasures."""

import threading
from collections.abc import Mapping
from typing import NamedTuple, Self, TypeVar

import msgspec

from feedsift.errors import FeedsiftError
from feedsift.settings import Settings
from feedsift.transport.broker import Broker

FORMAT = 1
T = TypeVar("T")


class Record(NamedTuple):
    offset: int
    value: bytes


class Control:
    """The latest record of each key, which is `kind` or `kind/name`. Any thread may use it."""

    def __init__(self, source: Settings | Broker) -> None:
        self._broker = source if isinstance(source, Broker) else Broker(source)
        self._lock = threading.Lock()
        self._position = 0
        self._records: dict[str, Record] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._broker.close()

    def read(self, prefix: str = "") -> dict[str, Record]:
        """The keys that start with `prefix`, after reading the topic up to its current end."""
        with self._lock:
            try:
                self._catch_up()
            except FeedsiftError:
                self._position, self._records = 0, {}  # the topic may be recreated meanwhile
                raise
            return {key: one for key, one in self._records.items() if key.startswith(prefix)}

    def write(self, records: Mapping[str, bytes | None]) -> None:
        """Append in order (None deletes a key), and wait for Kafka."""
        self._broker.publish("control", [key.encode() for key in records], list(records.values()))

    def _catch_up(self) -> None:
        end = self._broker.ends("control")[0]
        if end < self._position:
            self._position, self._records = 0, {}
        while self._position < end:
            records, reached = self._broker.read("control", {0: self._position})
            self._position = reached[0]
            for record in records:
                key = (record.key or b"").decode(errors="replace")
                if record.value is None:
                    self._records.pop(key, None)
                else:
                    self._records[key] = Record(record.offset, record.value)


def encode(record: object) -> bytes:
    return msgspec.json.encode({"format": FORMAT, **msgspec.to_builtins(record)})


def decode(raw: bytes, kind: type[T], name: str) -> T:
    try:
        fields = msgspec.json.decode(raw, type=dict)
        if (found := fields.pop("format", None)) != FORMAT:
            raise FeedsiftError(
                f"{name} has format {found}, and this feedsift reads format {FORMAT}; "
                "upgrade feedsift"
            )
        return msgspec.convert(fields, kind)
    except ValueError as error:
        raise FeedsiftError(f"{name} is damaged: {error}") from error
