"""Avro, through fastavro."""

import json
from collections.abc import Callable
from io import BytesIO
from typing import Any

from fastavro import parse_schema, schemaless_reader

from feedsift.formats.schemas import Read, Schema, Unreadable


def reader(schema: Schema) -> Read:
    typed, plain = _parsed(schema, dict), _parsed(schema, _without_logical_type)

    def read(payload: bytes) -> Any:
        record: Any
        try:
            record = schemaless_reader(stream := BytesIO(payload), typed)
        except (ValueError, OverflowError):
            # Such as the largest long for "never expires". The post matters more than the date.
            record = schemaless_reader(stream := BytesIO(payload), plain)
        if stream.tell() < len(payload):
            raise Unreadable("the record goes on after its Avro schema ends")
        return record["value"]

    return read


def _parsed(schema: Schema, adapt: Callable[[dict[str, Any]], dict[str, Any]]) -> Any:
    """As the one field of a record, which is encoded the same. fastavro finds the named types
    of references only from a record, and a topic's schema may be a union."""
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
