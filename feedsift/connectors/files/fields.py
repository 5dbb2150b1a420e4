"""A record with the user's own column names, as a post."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property
from itertools import repeat
from typing import Any

import msgspec

from feedsift.connectors.files.layout import Layout
from feedsift.connectors.files.names import (
    USUAL_NAMES,
    NoColumn,
    listed,
    named_column,
    text_columns,
    usual_columns,
)
from feedsift.connectors.files.rows import Record
from feedsift.pipeline.shape import join_texts
from feedsift.schema import Turn

Converter = Callable[[Any], Any]
MAX_COLUMNS = 2000
_EXACT_FLOATS = 2**53


def as_text(value: Any) -> str:
    """A typed cell, as it reads on the screen."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, float) and value.is_integer() and abs(value) < _EXACT_FLOATS:
        return str(int(value))
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, dict | list | bool):
        return msgspec.json.encode(value, enc_hook=str).decode()
    return "" if value is None else str(value)


def texts_in(value: Any) -> list[str]:
    """The texts in a value, with nested lists flattened."""
    if isinstance(value, dict):
        raise ValueError("an object stands in the place of a text")
    if isinstance(value, list):
        return [text for inner in value for text in texts_in(inner)]
    return [as_text(value)]


def _name(value: Any) -> str:
    """A value as a stripped text. An object, such as an account, gives its id or its name."""
    if isinstance(value, dict):
        value = next(filter(None, map(value.get, ("id", "username", "name"))), value)
    return as_text(value).strip()


def _name_or_names(value: Any) -> Any:
    return value if isinstance(value, list) else _name(value)


def _turns(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        return msgspec.json.decode(value, type=list[str | Turn])
    except ValueError:
        return [value]


def _moment(value: Any) -> Any:
    return value if isinstance(value, int | float) else _name(value)


def _revision(value: Any) -> int:
    digits = as_text(value).strip().removesuffix(".0")
    if not digits.isdecimal():
        raise ValueError("the revision is not a whole number")
    return int(digits)


_CONVERTERS: dict[str, Converter] = {
    "id": _name,
    "context": _turns,
    "author": _name,
    "recipient": _name_or_names,
    "conversation": _name,
    "source": _name,
    "created_at": _moment,
    "revision": _revision,
    "labelled_by": _name,
    "labelled_at": _moment,
}


class Fields:
    """Which column holds each field of a post. The other columns become extra fields."""

    def __init__(self, columns: Collection[str], layout: Layout) -> None:
        if len(columns) > MAX_COLUMNS:
            raise NoColumn(f"{len(columns):,} columns, and the limit is {MAX_COLUMNS:,}")
        named = [named_column(column, columns, "--text") for column in layout.texts()]
        chosen = {
            field: named_column(column, columns, f"--{field.replace('_', '-')}")
            for field, column in layout.columns().items()
        }
        free = [column for column in columns if column not in chosen.values()]
        self.texts = named or text_columns([column for column in free if column != layout.label])
        is_joined = len(self.texts) > 1
        self.notes = [f"scored together: {listed(self.texts)}"] if is_joined and not named else []
        free = [column for column in free if column not in self.texts]
        for field in USUAL_NAMES:
            if field != "text" and field not in chosen:
                found = usual_columns(field, free)
                chosen |= {field: found[0]} if len(found) == 1 else {}
        self.chosen = chosen
        self._fields = [(field, column, _CONVERTERS[field]) for field, column in chosen.items()]
        # The parts of a joined text are kept as extra fields, as they are from a topic.
        used = {*chosen.values(), *({"text"} & {*self.texts} if is_joined else self.texts)}
        self._others = [
            (f"original_{column}" if column in USUAL_NAMES or column in chosen else column, column)
            for column in columns
            if column not in used
        ]

    def post(self, record: Record) -> Record:
        text = record[self.texts[0]]
        if type(text) is not str or len(self.texts) > 1:
            text = self._text_of(*map(record.get, self.texts))
        post = {"text": text}
        for field, column, convert in self._fields:
            if (value := _converted(record[column], convert)) != "":
                post[field] = value
        for name, column in self._others:
            post[name] = record[column]
        return post

    def posts(self, columns: Mapping[str, Sequence[Any]]) -> Iterator[Any]:
        """What `post` gives for each row of the columns, several times faster."""
        parts = [columns[column] for column in self.texts]
        texts: Iterable[str] = parts[0]
        if not all(map(_all_text, parts)):
            texts = map(self._text_of, *parts)
        elif len(parts) > 1:
            texts = map(join_texts, zip(*parts, strict=True))
        others = [columns[column] for _, column in self._others]
        fields = [
            _converted_column(columns[column], convert) for _, column, convert in self._fields
        ]
        return map(self._struct, texts, *others, *fields)

    @cached_property
    def _struct(self) -> Any:
        always = ["text", *(name for name, _ in self._others)]
        names = [*always, *(field for field, _, _ in self._fields)]
        attributes = {f"field_{number}": name for number, name in enumerate(names)}
        fields: list[Any] = [
            attribute if number < len(always) else (attribute, Any, "")
            for number, attribute in enumerate(attributes)
        ]
        return msgspec.defstruct("Post", fields, rename=attributes, omit_defaults=True, gc=False)

    def _text_of(self, *parts: Any) -> str:
        """Of several parts, a missing one is empty."""
        with suppress(ValueError):
            if parts.count(None) < len(parts):
                return join_texts(texts_in(list(parts)))
        raise ValueError(f"{listed(self.texts)} holds no text")


def _converted(value: Any, convert: Converter) -> Any:
    """An empty text stands for a field that is left out."""
    return "" if value is None or value == "" else convert(value)


def _converted_column(values: Sequence[Any], convert: Converter) -> Iterable[Any]:
    if convert in (_name, _name_or_names, _moment) and _all_text(values):
        return map(str.strip, values)
    return map(_converted, values, repeat(convert))


def _all_text(values: Sequence[Any]) -> bool:
    return set(map(type, values)) == {str}
