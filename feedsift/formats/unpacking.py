"""Strips a record's Confluent header (its frame), and decodes the rest with the named schema."""

import time
from collections.abc import Sequence
from functools import lru_cache
from importlib import import_module
from typing import NoReturn

import msgspec

from feedsift.errors import Unavailable
from feedsift.formats.schema_registry import SchemaRegistry
from feedsift.formats.schemas import Read, Unreadable
from feedsift.pipeline.shape import Unpack
from feedsift.schema import MAX_POST_BYTES
from feedsift.settings import Settings
from feedsift.settings.stream import Input

FRAME_BYTES = 5  # a zero, and the schema's id
KEPT_SCHEMAS = 1000
FAULT_S = 10  # how long a failed schema look-up is cached
_NAMES = {"AVRO": "Avro", "PROTOBUF": "Protobuf", "JSON": "JSON Schema"}
_encode = msgspec.json.Encoder(decimal_format="number").encode


def unpacker(settings: Settings, entry: Input) -> Unpack | None:
    """None for plain JSON. The function is thread-safe, and raises `Unavailable` if it needs a
    schema while the registry is down."""
    if entry.format is None:
        return None
    if entry.format == "json":
        return _unframed
    return _Unpacker(SchemaRegistry(settings), entry.format).unpack


def is_framed(value: bytes) -> bool:
    return len(value) >= FRAME_BYTES and value[0] == 0


def _unframed(values: Sequence[bytes | None]) -> tuple[list[bytes | None], dict[int, str]]:
    """JSON describes itself, and never begins with a zero."""
    return [value[FRAME_BYTES:] if value and value[0] == 0 else value for value in values], {}


class _Unpacker:
    def __init__(self, registry: SchemaRegistry, name: str) -> None:
        self._registry, self._kind = registry, name.upper()
        self._format = import_module(f"feedsift.formats.{name}")
        # Keyed by frame. Only the second caches failures, so garbage cannot evict a schema.
        self._built = lru_cache(KEPT_SCHEMAS)(self._build)
        self._recent = lru_cache(KEPT_SCHEMAS)(self._reader)

    def unpack(self, values: Sequence[bytes | None]) -> tuple[list[bytes | None], dict[int, str]]:
        unpacked: list[bytes | None] = [None] * len(values)
        faults: dict[int, str] = {}
        reader, period = self._recent, time.monotonic() // FAULT_S
        for at, value in enumerate(values):
            if value is None:
                continue
            read = reader(value[:FRAME_BYTES], period)
            try:
                if len(value) > MAX_POST_BYTES:
                    size = f"{len(value):,} bytes, and the limit is {MAX_POST_BYTES:,}"
                    raise Unreadable(f"the record has {size}")
                unpacked[at] = _encode(read(value[FRAME_BYTES:]))
            except Unreadable as fault:
                faults[at] = str(fault)
            except Exception as error:  # the libraries raise all sorts, and may quote the post
                schema = f"{_NAMES[self._kind]} schema {_number(value)}"
                faults[at] = f"the record does not fit {schema} ({type(error).__name__})"
        return unpacked, faults

    def _reader(self, frame: bytes, period: float) -> Read:
        """`period` is only part of the cache key, so that a cached failure expires."""
        try:
            return self._built(frame)
        except Unreadable as fault:
            reason = str(fault)

        def refuse(payload: bytes) -> NoReturn:
            raise Unreadable(reason)

        return refuse

    def _build(self, frame: bytes) -> Read:
        wanted, number = _NAMES[self._kind], _number(frame)
        if not is_framed(frame) or number < 0:
            hint = "; it looks like plain JSON" if frame.startswith(b"{") else ""
            raise Unreadable(f"the record does not begin with a zero byte and a schema id{hint}")
        schema = self._registry.schema(number, self._kind)
        if schema.kind != self._kind:
            found = _NAMES.get(schema.kind, "of an unknown type")
            raise Unreadable(f"schema {number} is {found}, and the input's format is {wanted}")
        try:
            read: Read = self._format.reader(schema)
        except OSError as error:  # this machine's fault, not the record's
            raise Unavailable(f"cannot compile schema {number}: {error}") from error
        except Exception as error:
            cause = str(error)[:200] or type(error).__name__
            raise Unreadable(f"schema {number} is not valid {wanted}: {cause}") from None
        return read


def _number(frame: bytes) -> int:
    return int.from_bytes(frame[1:FRAME_BYTES], signed=True)
