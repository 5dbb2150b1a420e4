"""CSV and TSV, with whichever separator the header uses."""

import csv
from collections.abc import Iterator
from typing import NamedTuple

from feedsift.connectors.files.csv_parser import CsvParser
from feedsift.connectors.files.header import (
    SEARCHED_ROWS,
    Header,
    filled,
    find_header,
    no_header,
    title_notes,
    usual_names,
)
from feedsift.connectors.files.layout import Layout
from feedsift.connectors.files.rows import Rows
from feedsift.connectors.files.source import Source
from feedsift.connectors.files.text import (
    LINE_TOO_LONG,
    MAX_LINE_BYTES,
    encoding_notes,
    head_lines,
    line_blocks,
    text_encoding,
)
from feedsift.errors import FeedsiftError

SUFFIXES = (".csv", ".tsv", ".tab", ".psv")
SEPARATORS = (",", "\t", ";", "|")


class _Dialect(NamedTuple):
    separator: str
    top: list[list[str]]  # the row that starts on each of the first lines
    header: Header | None


def recognises(source: Source, layout: Layout) -> bool:
    """Without a suffix such as .csv a file needs a clear header, since messages hold commas too."""
    if source.suffix in SUFFIXES or layout.separator or layout.named() or layout.label:
        return True
    _, top, header = _dialect(head_lines(source, text_encoding(source, layout)), layout)
    if header is None or header.named < 2:
        return False
    if header.row < 0:
        return not any(cells[1].startswith(" ") for cells in top if filled(cells))
    cells = top[header.row]
    if usual_names(cells) > 1:
        return header.row == 0 or not any(cell.startswith(" ") for cell in cells)
    below = [row for row in top[header.row + 1 :] if filled(row)]
    is_prose = any(cell.startswith(" ") or len(cell.split()) > 3 for cell in cells)
    fitting = sum(1 for row in below if len(row) == len(cells))
    return not is_prose and fitting * 2 >= len(below) and (header.row == 0 or fitting > 1)


def _lines(block: bytes) -> list[str]:
    return [line.decode("utf-8", "surrogateescape") for line in block.splitlines(keepends=True)]


def _dialect(lines: list[str], layout: Layout) -> _Dialect:
    """The separator that finds the widest header, or failing that the most cells."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE_BYTES))
    lines = lines[:SEARCHED_ROWS]
    dialects = []
    for separator in _separators(layout):
        top = [_first_row(lines[at:], separator) for at in range(len(lines))]
        dialects.append(_Dialect(separator, top, find_header(top, layout)))
    return max(dialects, key=_rank)


def _first_row(lines: list[str], separator: str) -> list[str]:
    try:
        return next(csv.reader(lines, delimiter=separator, strict=True))
    except csv.Error:
        return next(csv.reader(lines[:1], delimiter=separator))


def _separators(layout: Layout) -> tuple[str, ...]:
    separator = "\t" if layout.separator in ("tab", r"\t") else layout.separator
    if separator and (len(separator) > 1 or separator in '"\r\n'):
        raise FeedsiftError("--separator takes one character, or the word tab")
    return (separator,) if separator else SEPARATORS


def _rank(dialect: _Dialect) -> tuple[bool, int]:
    header = dialect.header
    if header and header.row >= 0:
        return True, header.named
    widths = sorted(len(cells) for cells in dialect.top if filled(cells)) or [0]
    return bool(header), widths[len(widths) // 4]


def read(source: Source, layout: Layout) -> Iterator[Rows]:
    encoding = text_encoding(source, layout)
    blocks = line_blocks(source, encoding)
    start = b""
    for block in blocks:
        if block is None:
            raise FeedsiftError(f"{source.name}: the header is {LINE_TOO_LONG}")
        start += block
        dialect = _dialect(_lines(start), layout)
        if dialect.header or len(dialect.top) == SEARCHED_ROWS:
            break
    if not start.strip():
        return
    if dialect.header is None:
        raise no_header(dialect.top, layout)
    parser = CsvParser(source.name, dialect.separator, dialect.top, dialect.header, layout)
    notes = encoding_notes(encoding, layout) + title_notes(dialect.top, dialect.header)
    yield Rows(source.name, notes=notes)
    yield parser.take(_lines(start)[parser.line - 1 :])
    for block in blocks:
        yield parser.pass_long_line() if block is None else parser.take(_lines(block))
    yield parser.take([], last=True)
