"""Where a post's fields are in a JSON record, and how to read them as columns."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from operator import attrgetter
from typing import Annotated, Any, cast

import msgspec

from feedsift.schema import MAX_ID_LENGTH, Post
from feedsift.settings.stream import PostField

_TYPES: dict[PostField, Any] = {
    "id": Annotated[str, msgspec.Meta(max_length=MAX_ID_LENGTH)] | int | None,
    "text": str,
    "context": list[str] | None,
    "source": str | None,
    "author": str | int | None,
    "created_at": str | int | float | None,
    "revision": Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)] | None,
}
_Path = tuple[str, ...]
# The columns that every batch needs. Spelled out, they are read at a third of `attrgetter`'s cost.
_READERS: dict[str, Callable[[Sequence[Any]], list[Any]]] = {
    "id": lambda posts: [post.id for post in posts],
    "text": lambda posts: [post.text for post in posts],
    "context": lambda posts: [post.context for post in posts],
    "source": lambda posts: [post.source for post in posts],
    "revision": lambda posts: [post.revision for post in posts],
}


class Shape:
    """The standard post, or a user's own record with `paths` such as `payload.body`.

    In a user's record, a field with no path is read under its usual name if its type fits:
    their `source` or `context` may well mean something else.
    """

    def __init__(
        self,
        paths: Mapping[PostField, str] | None = None,
        source: str | None = None,
        id_prefix: str = "",
    ) -> None:
        self.source, self.id_prefix = source, id_prefix
        self.standard = not (paths or source or id_prefix)
        self._paths = {field: tuple(path.split(".")) for field, path in (paths or {}).items()}
        taken = {path[0] for path in self._paths.values()}
        usual = [field for field in _TYPES if field not in self._paths]
        self._paths |= {field: (field,) for field in usual if field not in taken or field == "text"}
        self._loose = {field for field in usual if paths and field != "text"}
        leaves = {
            path: Any if field in self._loose else _TYPES[field]
            for field, path in self._paths.items()
        }
        record = _struct(leaves, self._paths["text"])
        self.parse = msgspec.json.Decoder(record).decode
        exact = msgspec.defstruct("Record", [], bases=(record,), forbid_unknown_fields=True)
        # Refuses a record with any field that `parse` would skip unchecked.
        self.parse_exactly = None if paths else msgspec.json.Decoder(exact).decode

    def column(self, field: PostField, parsed: Sequence[Any]) -> list[Any]:
        """One field of every parsed record, with None where it is missing."""
        if field == "source" and self.source:
            return [self.source] * len(parsed)
        if field not in self._paths:
            return [None] * len(parsed)
        first, *inner = map(_attribute, self._paths[field])
        reader = _READERS.get(first)
        values = reader(parsed) if reader else list(map(attrgetter(first), parsed))
        for name in inner:
            values = [getattr(value, name, None) for value in values]
        return _fitting(values, _TYPES[field]) if field in self._loose else values

    def post(self, record: bytes, post_id: str) -> Post:
        """The record as a standard post, with all of its other fields."""
        fields = msgspec.json.decode(record)
        if not self.standard:
            parsed = [self.parse(record)]
            for field in _TYPES:
                if (value := self.column(field, parsed)[0]) is not None:
                    fields[field] = value
                elif fields.get(field) is not None:  # it means something else to the user
                    fields[f"original_{field}"] = fields.pop(field)
            if isinstance(fields.get("created_at"), int | float):
                fields["created_at"] = _iso_time(fields["created_at"])
        return cast(Post, fields | {"id": post_id})


def _attribute(key: str) -> str:
    return key if key in _TYPES else f"f_{key.encode().hex()}"  # a key need not be an identifier


def _struct(leaves: dict[_Path, Any], required: _Path) -> Any:
    """A struct type that reads the given paths and skips everything else."""
    fields = []
    for key in dict.fromkeys(path[0] for path in leaves):
        needed = required[:1] == (key,)
        kind = leaves.get((key,))
        if kind is None:
            inner = {path[1:]: leaf for path, leaf in leaves.items() if path[0] == key}
            kind = _struct(inner, required[1:]) if needed else _struct(inner, ()) | None
        field = msgspec.field(name=key) if needed else msgspec.field(name=key, default=None)
        fields.append((_attribute(key), kind, field))
    return msgspec.defstruct("Record", fields, kw_only=True, gc=False)


def _fitting(values: list[Any], kind: Any) -> list[Any]:
    fitting = list(values)
    for row in [row for row, value in enumerate(values) if value is not None]:
        try:
            msgspec.convert(values[row], kind)
        except msgspec.ValidationError:
            fitting[row] = None
    return fitting


def _iso_time(epoch: float) -> str | float:
    """Seconds, milli-, micro- or nanoseconds: from 1973 to 5138 their sizes do not overlap."""
    for unit in (1, 10**3, 10**6, 10**9):
        if abs(epoch) < 10**11 * unit:
            with suppress(ValueError):
                return datetime.fromtimestamp(epoch / unit, UTC).isoformat().replace("+00:00", "Z")
    return epoch


STANDARD = Shape()
