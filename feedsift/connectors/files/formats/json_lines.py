"""One JSON object a line. Lines that are posts already are handed on unparsed."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from feedsift.connectors.files.layout import Layout
from feedsift.connectors.files.names import usual_columns
from feedsift.connectors.files.objects import Objects, feed_of
from feedsift.connectors.files.paths import is_path
from feedsift.connectors.files.rows import Rows
from feedsift.connectors.files.source import Source
from feedsift.connectors.files.text import head_lines, json_encoding, numbered_lines

SUFFIXES = (".jsonl", ".ndjson", ".jsonlines", ".json")
_OBJECT = re.compile(r'\s*\{\s*(?:"(?:text|id)"\s*:|"[^"]*"\s*:.*\}\s*$)')


def recognises(source: Source, layout: Layout) -> bool:
    """Most lines must look like objects: a message may well start with a brace."""
    if source.suffix in SUFFIXES:
        return True
    lines = head_lines(source, json_encoding(source, layout))
    objects = sum(1 for line in lines if _OBJECT.match(line))
    return objects > 0 and objects * 2 >= len(lines)


def read(source: Source, layout: Layout) -> Iterator[Rows]:
    objects = Objects(layout)
    are_posts = False if layout.named() or is_path(layout.label or "") else None
    for rows, lines in numbered_lines(source, json_encoding(source, layout)):
        if are_posts is None:
            are_posts = _are_posts(lines, rows.notes)
        if are_posts is False:
            yield objects.fill(rows, _decoded(rows, lines))
        else:
            rows.posts = lines
            yield rows


def _are_posts(lines: list[bytes], notes: list[str]) -> bool | None:
    """Whether any of a file's first objects has a `text`; None while there is no object."""
    found = None
    for _, record in _decoded(Rows("", lines=range(len(lines))), lines):
        if isinstance(record, dict):
            if "text" in record and not feed_of(record):
                notes += _title_notes(record)
                return True
            found = False
    return found


def _title_notes(post: dict[str, Any]) -> list[str]:
    """As on the stream, a title beside a `text` is not scored, so the user is told."""
    return [
        f'"{key}" is not scored; to score it, give --text {key} --text text'
        for key in usual_columns("title", post)
        if isinstance(post[key], str) and post[key] not in str(post["text"])
    ]


def _decoded(rows: Rows, lines: list[bytes]) -> Iterator[tuple[int, Any]]:
    for number, line in zip(rows.lines, lines, strict=True):
        try:
            yield number, msgspec.json.decode(line)
        except UnicodeError:
            rows.reject(number, "not valid UTF-8")
        except (ValueError, RecursionError) as error:
            rows.reject(number, str(error))
