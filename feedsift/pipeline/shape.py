"""Where a post's fields are in a JSON record, and how to read them as columns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from math import isfinite
from operator import attrgetter
from typing import Annotated, Any

import msgspec

from feedsift.schema import MAX_ID_LENGTH, Post, Turn
from feedsift.settings.stream import PostField

_Name = str | int | None
_TYPES: dict[PostField, Any] = {
    "id": Annotated[str, msgspec.Meta(max_length=MAX_ID_LENGTH)] | int | None,
    "text": str,
    "context": list[str | Turn] | None,
    "source": str | None,
    "author": _Name,
    "created_at": str | int | float | None,
    "revision": Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)] | None,
    "recipient": _Name,
    "conversation": _Name,
}
POST_FIELDS = frozenset(_TYPES)
_ALWAYS_LOOSE: set[PostField] = {"recipient", "conversation"}  # a list of recipients is no fault
_Path = tuple[str, ...]
# Turns records of another format into JSON, and says why some positions could not be.
Unpack = Callable[[Sequence[bytes | None]], tuple[list[bytes | None], dict[int, str]]]
# The columns that every batch needs. Spelled out, they are read at a third of `attrgetter`'s cost.
_READERS: dict[str, Callable[[Sequence[Any]], list[Any]]] = {
    "id": lambda posts: [post.id for post in posts],
    "text": lambda posts: [post.text for post in posts],
    "context": lambda posts: [post.context for post in posts],
    "source": lambda posts: [post.source for post in posts],
    "author": lambda posts: [post.author for post in posts],
    "revision": lambda posts: [post.revision for post in posts],
    "recipient": lambda posts: [post.recipient for post in posts],
    "conversation": lambda posts: [post.conversation for post in posts],
}


def _number(written: str) -> float | str:
    return number if isfinite(number := float(written)) else written


# Decodes a whole post. `Shape.parse` skips unknown fields, so they may hold a number such as 1e999.
decode_whole = msgspec.json.Decoder(float_hook=_number).decode


class Shape:
    """The standard post, or a user's own record with `paths` such as `payload.body`.

    In a user's record, a field with no path is read under its usual name if its type fits:
    their `source` or `context` may well mean something else.
    """

    def __init__(
        self,
        paths: Mapping[PostField, str | Sequence[str]] | None = None,
        source: str | None = None,
        id_prefix: str = "",
        unpack: Unpack | None = None,
        deletes: bool = False,
    ) -> None:
        """With `deletes`, a tombstone deletes the post that its key names."""
        self.source, self.id_prefix, self.unpack, self.deletes = source, id_prefix, unpack, deletes
        self.standard = not (paths or source or id_prefix)
        given = (paths or {}).items()
        self._paths = {field: _split(path) for field, path in given if isinstance(path, str)}
        self._text_parts = [
            _split(part) for _, path in given if not isinstance(path, str) for part in path
        ]
        taken = {path[0] for path in (*self._paths.values(), *self._text_parts)}
        usual = [field for field in _TYPES if field not in (paths or ())]
        self._paths |= {field: (field,) for field in usual if field not in taken or field == "text"}
        self._loose = _ALWAYS_LOOSE | {field for field in usual if paths and field != "text"}
        leaves = {
            path: Any if field in self._loose else _TYPES[field]
            for field, path in self._paths.items()
        }
        leaves |= dict.fromkeys(self._text_parts, str | None)
        self.parse = msgspec.json.Decoder(_struct(leaves, self._paths.get("text", ()))).decode

    def column(self, field: PostField, parsed: Sequence[Any]) -> list[Any]:
        """One field of every parsed record, with None where it is missing."""
        if field == "source" and self.source:
            return [self.source] * len(parsed)
        if field == "text" and self._text_parts:
            parts = zip(*(read_path(path, parsed) for path in self._text_parts), strict=True)
            return list(map(join_texts, parts))
        if field not in self._paths:
            return [None] * len(parsed)
        values = read_path(self._paths[field], parsed)
        return fitting(values, _TYPES[field]) if field in self._loose else values

    def posts(self, records: Sequence[bytes], parsed: Sequence[Any], ids: list[str]) -> list[Post]:
        """The records as standard posts, with all of their other fields."""
        posts = list(map(decode_whole, records))
        for field in () if self.standard else _TYPES:
            for post, value in zip(posts, self.column(field, parsed), strict=True):
                if field == "created_at" and isinstance(value, int | float):
                    post[field] = _iso_time(value)
                elif value is not None:
                    post[field] = value
                elif post.get(field) is not None and field not in _ALWAYS_LOOSE:
                    post[f"original_{field}"] = post.pop(field)  # it means something else
        for post, post_id in zip(posts, ids, strict=True):
            post["id"] = post_id
        return posts


def read_path(path: _Path, parsed: Sequence[Any]) -> list[Any]:
    names = list(map(_attribute, path))
    if reader := _READERS.get(".".join(names)):
        return reader(parsed)
    with suppress(AttributeError):
        return list(map(attrgetter(".".join(names)), parsed))
    values = list(parsed)
    for name in names:  # some record lacks an object on the way
        values = [getattr(value, name, None) for value in values]
    return values


def join_texts(parts: Iterable[str | None]) -> str:
    """A title and a body as one text, alike from a topic and from a file."""
    return "\n".join(filter(None, parts))


def value_at(path: str, record: Any) -> Any:
    """In one record of any shape, which was decoded whole."""
    for key in _split(path):
        record = record.get(key) if isinstance(record, dict) else None
    return record


def fitting(values: list[Any], kind: Any) -> list[Any]:
    """With None for each value that is not of this type."""
    if values.count(None) == len(values):
        return values
    with suppress(msgspec.ValidationError):
        return msgspec.convert(values, list[kind])
    fitted: list[Any] = []
    for value in values:
        try:
            fitted.append(value if value is None else msgspec.convert(value, kind))
        except msgspec.ValidationError:
            fitted.append(None)
    return fitted


def lenient_parser(paths: Iterable[_Path]) -> Callable[[Sequence[bytes]], list[Any]]:
    """Parses posts for `read_path`, whatever they hold at these paths or on the way there."""
    kind = _lenient_struct(list(paths))
    quick = msgspec.json.Decoder(kind).decode
    careful = msgspec.json.Decoder(kind, float_hook=float).decode  # also reads 1e999

    def parse_one(record: bytes) -> Any:
        try:
            return careful(record)
        except ValueError:
            return kind()

    def parse(records: Sequence[bytes]) -> list[Any]:
        with suppress(ValueError):
            return list(map(quick, records))
        return list(map(parse_one, records))

    return parse


def _lenient_struct(paths: list[_Path]) -> Any:
    fields = []
    for key in dict.fromkeys(path[0] for path in paths):
        inner = [path[1:] for path in paths if path[0] == key and path[1:]]
        kind = _lenient_struct(inner) | list | str | int | float | bool | None if inner else Any
        fields.append((_attribute(key), kind, msgspec.field(name=key, default=None)))
    return msgspec.defstruct("Record", fields, gc=False)


def _split(path: str) -> _Path:
    return tuple(path.split("."))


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


def _iso_time(epoch: float) -> str | float:
    """Seconds, milli-, micro- or nanoseconds: from 1973 to 5138 their sizes do not overlap."""
    for unit in (1, 10**3, 10**6, 10**9):
        if abs(epoch) < 10**11 * unit:
            with suppress(ValueError):
                return datetime.fromtimestamp(epoch / unit, UTC).isoformat().replace("+00:00", "Z")
    return epoch


STANDARD = Shape()
