"""Messages as plain values.

Protobuf's own JSON would not do: it renames fields, writes 64-bit numbers as strings and leaves
out zeros, all of which paths and rules would trip over. It is also several times slower.
"""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from operator import attrgetter
from typing import Any

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.json_format import MessageToDict

_Convert = Callable[[Any], Any]
_EPOCH = datetime.fromtimestamp(0, UTC)
_WRAPPED = ("Double", "Float", "Int64", "UInt64", "Int32", "UInt32", "Bool", "String", "Bytes")


def _time(message: Any) -> datetime | int:
    try:
        return _EPOCH + timedelta(0, message.seconds, message.nanos // 1000)
    except OverflowError:
        return int(message.seconds)


def _decimal(message: Any) -> Decimal:
    return Decimal(f"{int.from_bytes(message.value, signed=True)}E{-message.scale}")


_WELL_KNOWN: dict[str, _Convert] = {
    "google.protobuf.Timestamp": _time,
    "google.protobuf.Duration": lambda message: message.seconds + message.nanos / 1e9,
    "confluent.type.Decimal": _decimal,
    **{f"google.protobuf.{name}Value": attrgetter("value") for name in _WRAPPED},
    **{f"google.protobuf.{name}": MessageToDict for name in ("Struct", "Value", "ListValue")},
}


class Converters:
    """Looks at each message type once, so that a record costs little more than its fields."""

    def __init__(self) -> None:
        self._by_name = dict(_WELL_KNOWN)

    def of(self, kind: Descriptor) -> _Convert:
        if kind.full_name in self._by_name:
            return self._by_name[kind.full_name]
        fields: list[tuple[str, bool, _Convert | None]] = []

        def convert(message: Any) -> dict[str, Any]:
            values: dict[str, Any] = {}
            for name, may_be_unset, inner in fields:
                if not may_be_unset or message.HasField(name):
                    value = getattr(message, name)
                    values[name] = inner(value) if inner else value
            return values

        self._by_name[kind.full_name] = convert  # first, since a message may hold its own kind
        for field in kind.fields:
            # A proto2 field with a default has that value even when it is not set.
            may_be_unset = field.has_presence and not field.has_default_value
            fields.append((field.name, may_be_unset, self._of_field(field)))
        return convert

    def _of_field(self, field: FieldDescriptor) -> _Convert | None:
        if field.message_type and field.message_type.GetOptions().map_entry:
            inner = self._of_item(field.message_type.fields_by_name["value"]) or _same
            return lambda entries: {_key(key): inner(entries[key]) for key in entries}
        item = self._of_item(field)
        if not field.is_repeated:
            return item
        return (lambda items: list(map(item, items[:]))) if item else lambda items: items[:]

    def _of_item(self, field: FieldDescriptor) -> _Convert | None:
        if field.enum_type:
            names = {value.number: value.name for value in reversed(field.enum_type.values)}
            return lambda number: names.get(number, number)
        return self.of(field.message_type) if field.message_type else None


def _same(value: Any) -> Any:
    return value


def _key(key: str | int | bool) -> str:
    return key if isinstance(key, str) else str(key).lower()
