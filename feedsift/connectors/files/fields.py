"""A record with the user's own column names, as a post."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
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
    usual_columns,
)
from feedsift.connectors.files.rows import Record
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


def _name(value: Any) -> str:
    return as_text(value).strip()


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
    "source": _name,
    "created_at": _moment,
    "revision": _revision,
}


class Fields:
    """Which column holds each field of a post. The other columns travel on under their names."""

    def __init__(self, columns: Collection[str], layout: Layout) -> None:
        if len(columns) > MAX_COLUMNS:
            raise NoColumn(f"{len(columns):,} columns, and the limit is {MAX_COLUMNS:,}")
        chosen = {
            field: named_column(column, columns, f"--{field}")
            for field, column in layout.columns().items()
        }
        for field in USUAL_NAMES:
            free = [column for column in columns if column not in chosen.values()]
            found = [] if field in chosen else usual_columns(field, free)
            if len(found) == 1:
                chosen[field] = found[0]
            elif found and field == "text":
                raise NoColumn(f"the text may be any of {listed(found)}; name one with --text")
        if "text" not in chosen:
            raise NoColumn(f"no text column among {listed(columns)}; name one with --text")
        self.chosen = chosen
        self._text = chosen["text"]
        self._titled = not layout.text and self._text == "selftext" and "title" in columns
        self._fields = [
            (field, column, _CONVERTERS[field])
            for field, column in chosen.items()
            if field != "text"
        ]
        self._others = [
            (f"original_{column}" if column in USUAL_NAMES else column, column)
            for column in columns
            if column not in chosen.values()
        ]

    def post(self, record: Record) -> Record:
        post = {"text": self._text_of(record[self._text], record.get("title"))}
        for field, column, convert in self._fields:
            if (value := _converted(record[column], convert)) != "":
                post[field] = value
        for name, column in self._others:
            post[name] = record[column]
        return post

    def posts(self, columns: Mapping[str, Sequence[Any]]) -> Iterator[Any]:
        """What `post` gives for each row of the columns, several times faster."""
        texts = columns[self._text]
        if self._titled or not _all_text(texts):
            texts = list(map(self._text_of, texts, columns.get("title") or repeat(None)))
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

    def _text_of(self, text: Any, title: Any) -> str:
        if self._titled:
            return f"{as_text(title)}\n{as_text(text)}".strip()
        if text is None or isinstance(text, dict | list):
            raise ValueError(f'"{self._text}" holds no text')
        return as_text(text)


def _converted(value: Any, convert: Converter) -> Any:
    """An empty text stands for a field that is left out."""
    return "" if value is None or value == "" else convert(value)


def _converted_column(values: Sequence[Any], convert: Converter) -> Iterable[Any]:
    if convert in (_name, _moment) and _all_text(values):
        return map(str.strip, values)
    return map(_converted, values, repeat(convert))


def _all_text(values: Sequence[Any]) -> bool:
    return set(map(type, values)) == {str}
