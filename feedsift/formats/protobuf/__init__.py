"""Protobuf, through Google's library. After its frame, a record says which of the schema's
messages it is."""

from collections.abc import Iterator, Mapping
from typing import Any

from google.protobuf.descriptor import Descriptor
from google.protobuf.message_factory import GetMessageClass

from feedsift.formats.protobuf.files import load
from feedsift.formats.protobuf.values import Converters
from feedsift.formats.schemas import Read, Schema, Unreadable

_Path = tuple[int, ...]


def reader(schema: Schema) -> Read:
    pool, file = load(schema)
    package, converters = f"{file.package}." if file.package else "", Converters()

    def read_as(message: Descriptor) -> Read:
        parse, convert = GetMessageClass(message).FromString, converters.of(message)
        return lambda payload: convert(parse(payload))

    readers: Mapping[_Path, Read] = {
        path: read_as(pool.FindMessageTypeByName(name))
        for path, name in _messages(file.message_type, (), package)
    }

    def read(payload: bytes) -> Any:
        path, start = ((0,), 1) if payload[0] == 0 else _indexes(payload)
        if path not in readers:
            raise Unreadable("the record names a message that its Protobuf schema does not have")
        return readers[path](payload[start:])

    return read


def _messages(declared: Any, path: _Path, scope: str) -> Iterator[tuple[_Path, str]]:
    """Each message's place in the file, and its full name."""
    for index, message in enumerate(declared):
        yield (*path, index), scope + message.name
        yield from _messages(message.nested_type, (*path, index), f"{scope}{message.name}.")


def _indexes(payload: bytes) -> tuple[_Path, int]:
    """A count and that many indexes, and where the message begins after them."""
    count, at = _zigzag(payload, 0)
    path = []
    for _ in range(count):
        index, at = _zigzag(payload, at)
        path.append(index)
    return tuple(path), at


def _zigzag(payload: bytes, start: int) -> tuple[int, int]:
    number = 0
    for place, byte in enumerate(payload[start : start + 5]):
        number |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return (number >> 1) ^ -(number & 1), start + place + 1
    raise Unreadable("the record's Protobuf message indexes are damaged")
