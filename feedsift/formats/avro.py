"""Avro, through fastavro."""

import json
from collections.abc import Callable
from io import BytesIO
from typing import Any

from fastavro import parse_schema, schemaless_reader
from fastavro.read import LOGICAL_READERS

from feedsift.formats.schemas import Read, Schema, Unreadable

MAX_DECIMAL_BYTES = 1024  # converting one takes quadratic time: 5 s for a record's 256 KiB
_read_decimal = LOGICAL_READERS["bytes-decimal"]


def _read_bounded_decimal(data: bytes, *schemas: Any) -> Any:
    if len(data) > MAX_DECIMAL_BYTES:
        raise Unreadable(f"the record has a decimal of over {MAX_DECIMAL_BYTES:,} bytes")
    return _read_decimal(data, *schemas)


LOGICAL_READERS["bytes-decimal"] = _read_bounded_decimal


def reader(schema: Schema) -> Read:
    typed, plain = _parsed(schema, dict), _parsed(schema, _without_logical_type)

    def read(payload: bytes) -> Any:
        record: Any
        try:
            record = schemaless_reader(stream := BytesIO(payload), typed)
        except (ValueError, OverflowError):
            # A date out of range, such as the largest long for "never": keep it as a number.
            record = schemaless_reader(stream := BytesIO(payload), plain)
        if stream.tell() < len(payload):
            raise Unreadable("the record goes on after its Avro schema ends")
        return record["value"]

    return read


def _parsed(schema: Schema, adapt: Callable[[dict[str, Any]], dict[str, Any]]) -> Any:
    """Wraps the schema as the only field of a record, which has the same encoding.

    fastavro resolves references only inside a record, and a topic's schema may be a union.
    """
    named: dict[str, Any] = {}
    for _, text in schema.parts():
        field = {"name": "value", "type": json.loads(text, object_hook=adapt)}
        outer = {"type": "record", "name": "_FeedsiftValue", "fields": [field]}
        # Defaults play no part in reading, and registries accept some that do not fit.
        parsed = parse_schema(outer, named, _ignore_default_error=True)
    return parsed


def _without_logical_type(part: dict[str, Any]) -> dict[str, Any]:
    if part.get("logicalType") != "decimal":
        part.pop("logicalType", None)
    return part
