"""Excel workbooks: every sheet that has a text column."""

import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain, islice
from typing import IO, Any

from feedsift.connectors.files.archive import MAGIC, is_bomb
from feedsift.connectors.files.fields import Fields, as_text
from feedsift.connectors.files.header import (
    SEARCHED_ROWS,
    Header,
    filled,
    find_header,
    no_header,
    title_notes,
)
from feedsift.connectors.files.layout import Layout
from feedsift.connectors.files.names import listed
from feedsift.connectors.files.rows import Record, Rows, in_batches
from feedsift.connectors.files.source import Source
from feedsift.errors import FeedsiftError

MAX_HELD_BYTES = 512 * 1024 * 1024  # of the parts that cannot be streamed, chiefly shared strings
_ZERO_PADDED = re.compile(r'(?:\\?(\+)|"(\+)")?(0+)')
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-F])_")


def recognises(source: Source, layout: Layout) -> bool:
    return source.head.startswith(MAGIC)


def read(source: Source, layout: Layout) -> Iterator[Rows]:
    with source.seekable() as stream:
        try:
            _check_sizes(source.name, stream)
            yield from _read_sheets(source.name, _opener(stream), layout)
        except FeedsiftError:
            raise
        except Exception as error:  # openpyxl passes on whatever a damaged part makes it raise
            raise FeedsiftError(f"{source.name}: not a readable xlsx file ({error})") from error


def _check_sizes(name: str, stream: IO[bytes]) -> None:
    with zipfile.ZipFile(stream) as archive:
        parts = archive.infolist()
    if not any(part.filename.startswith("xl/") for part in parts):
        raise FeedsiftError(f"{name}: an office file that is no xlsx; save it as xlsx or CSV")
    for part in parts:
        is_too_large = part.file_size > MAX_HELD_BYTES and "worksheets/" not in part.filename
        if is_too_large or is_bomb(part.file_size, part.compress_size):
            raise FeedsiftError(f"{name}: unpacks to too much to read safely; save it as CSV")


def _opener(stream: IO[bytes]) -> Callable[..., Any]:
    from openpyxl import load_workbook

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles, which are not used here
    return cache(partial(load_workbook, stream, read_only=True, keep_links=False))


def _read_sheets(name: str, open_book: Callable[..., Any], layout: Layout) -> Iterator[Rows]:
    book = open_book()
    sheets = [sheet for sheet in book.worksheets if layout.sheet in (None, sheet.title)]
    if not sheets:
        raise FeedsiftError(f'{name}: no sheet "{layout.sheet}" among {listed(book.sheetnames)}')
    others, any_read = {}, False
    for sheet in sheets:
        cells = _cells(sheet, open_book)
        top = list(islice(cells, SEARCHED_ROWS))
        if header := find_header(top, layout):
            any_read = True
            where = f"{name}[{sheet.title}]" if len(book.worksheets) > 1 else name
            yield Rows(where, notes=title_notes(top, header))
            yield from _read_sheet(where, chain(top, cells), header, layout)
        elif any(map(filled, top)):
            others[sheet.title] = top
    if others and not any_read:
        raise no_header(next(iter(others.values())), layout)
    if others:
        yield Rows(name, notes=[f"sheets without a text column, not read: {listed(others)}"])


def _cells(sheet: Any, open_book: Callable[..., Any]) -> Iterator[list[str]]:
    """A formula gives its saved value. It has none if a script stored a post that starts with =."""
    saved_rows = None  # a second pass over the sheet, from its first formula on
    for number, row in enumerate(_rows_from(sheet, 1), 1):
        if saved_rows is None and any(cell.data_type == "f" for cell in row):
            saved_rows = _rows_from(open_book(data_only=True)[sheet.title], number)
        if saved_rows:
            pairs = zip(row, next(saved_rows), strict=True)
            row = [cell if _is_unsaved(saved) else saved for cell, saved in pairs]
        yield list(map(_shown, row))


def _is_unsaved(cell: Any) -> bool:
    return cell.value is None and cell.data_type == "n"  # an empty text has another type


def _rows_from(sheet: Any, first: int) -> Iterator[Any]:
    sheet.reset_dimensions()  # some programs state them wrongly, which would cut rows off
    return islice(sheet.iter_rows(), first - 1, None)


def _read_sheet(
    name: str, cells: Iterator[list[str]], header: Header, layout: Layout
) -> Iterator[Rows]:
    fields = Fields(header.names[: header.named], layout)
    below = islice(enumerate(cells, 1), header.row + 1, None)
    records = ((number, _record(row, header)) for number, row in below if filled(row))
    for batch in in_batches(records, lambda record: sum(map(len, record[1].values()))):
        yield Rows(name, unit="row", notes=fields.notes).fill(batch, fields.post, keep_own=True)


def _record(row: list[str], header: Header) -> Record:
    names = header.names[: header.named]
    record = dict.fromkeys(names, "") | dict(zip(names, row, strict=False))
    beyond = enumerate(row[header.named :], header.named + 1)
    return record | {f"column_{number}": cell for number, cell in beyond if cell}


def _shown(cell: Any) -> str:
    """A cell as Excel shows it, where a number's format adds a plus or leading zeros."""
    text = as_text(cell.value)
    if isinstance(cell.value, str):
        return _ESCAPED_CONTROL.sub(lambda escape: chr(int(escape[1], 16)), text)
    if text.isdecimal() and (padded := _ZERO_PADDED.fullmatch(cell.number_format)):
        return (padded[1] or padded[2] or "") + text.zfill(len(padded[3]))
    return text
