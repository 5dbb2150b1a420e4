"""A schema as a registry stores it, and the types that the formats share."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

Read = Callable[[bytes], Any]  # a record without its frame, to values that msgspec can encode


class Unreadable(Exception):
    """Why a record cannot be read, in words that quote nothing of it."""


class Schema(NamedTuple):
    kind: str  # AVRO, PROTOBUF or JSON
    text: str
    references: dict[str, "Schema"]  # by the name that `text` knows each by

    def parts(self, name: str = "", seen: set[str] | None = None) -> Iterator[tuple[str, str]]:
        """The name and text of this schema and all that it refers to, dependencies first."""
        seen = set() if seen is None else seen
        for inner, schema in self.references.items():
            if inner not in seen:
                seen.add(inner)
                yield from schema.parts(inner, seen)
        yield name, self.text
