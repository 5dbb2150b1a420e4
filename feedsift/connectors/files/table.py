"""A batch of a table's rows, turned into posts a column at a time."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from feedsift.connectors.files.fields import Fields
from feedsift.connectors.files.rows import Record, Rows, encode

Columns = Mapping[str, Sequence[Any]]


class Records:
    """The rows of some columns. They are built lazily."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns

    def __iter__(self) -> Iterator[Record]:
        for cells in zip(*self._columns.values(), strict=True):
            yield dict(zip(self._columns, cells, strict=False))


def verdict_columns(
    detectors: Sequence[str], more: Sequence[str], taken: Collection[object]
) -> list[str]:
    """The names under which verdicts stand beside a table's own columns."""
    names = ["action", *(f"{name}_score" for name in detectors), *more]
    while any(name in taken for name in names):
        names = [f"feedsift_{name}" for name in names]
    return names


def fill_from_columns(rows: Rows, lines: Sequence[int], columns: Columns, fields: Fields) -> Rows:
    rows.fixed_columns = True
    rows.notes += fields.notes
    with suppress(ValueError, OverflowError):
        rows.posts = list(map(encode, fields.posts(columns)))
        rows.lines, rows.own = lines, Records(columns)
        return rows
    # One of the rows is bad. Taking them one by one is slower, and says which.
    return rows.fill(zip(lines, Records(columns), strict=True), fields.post, keep_own=True)
