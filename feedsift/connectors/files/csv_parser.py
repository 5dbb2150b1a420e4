"""The lines below a CSV's header, parsed as they arrive."""

import csv
from functools import partial

from feedsift.connectors.files.fields import Fields
from feedsift.connectors.files.header import Header, filled
from feedsift.connectors.files.layout import Layout
from feedsift.connectors.files.rows import Rows
from feedsift.connectors.files.spreadsheet import original_cell
from feedsift.connectors.files.table import Columns, fill_from_columns
from feedsift.connectors.files.text import LINE_TOO_LONG, MAX_LINE_BYTES

MAX_ROW_LINES = 2000
OPEN_QUOTE = "a quote is left open, or text follows a closing quote"
TALL_ROW = f"a quote is left open for more than {MAX_ROW_LINES:,} lines"


class CsvParser:
    """A row that does not parse costs only its first line: reading goes on at the next."""

    def __init__(
        self, name: str, separator: str, top: list[list[str]], header: Header, layout: Layout
    ) -> None:
        self._name, self._separator, self._header = name, separator, header
        named = header.names[: header.named]
        self._text_is_last = named[-1] in Fields(named, layout).texts
        self._names = named if self._text_is_last else header.names
        self._fields = Fields(self._names, layout)
        cells = top[header.row] if header.row >= 0 and header.named > 1 else []
        is_spaced = bool(cells) and all(cell.startswith(" ") for cell in cells[1 : header.named])
        # Files that were joined end to end repeat their header.
        self._header_cells = [cell.lstrip(" ") for cell in cells] if is_spaced else cells
        # Corpora of tab-separated lines without a header never quote, and their texts hold quotes.
        is_corpus = header.row < 0 and separator == "\t"
        self._reader = partial(
            csv.reader,
            delimiter=separator,
            quoting=csv.QUOTE_NONE if is_corpus else csv.QUOTE_MINIMAL,
            skipinitialspace=is_spaced,
            strict=True,
        )
        self._waiting: list[str] = []  # lines that are not parsed yet
        wraps = sum(name.count("\n") for name in cells)  # a heading may have several lines
        self.line = header.row + wraps + 2  # the number of the first of them
        self._rows = Rows(name)
        self._table: dict[int, list[str]] = {}  # the cells of each row, by its line

    def take(self, lines: list[str], last: bool = False) -> Rows:
        """The rows that these lines complete."""
        self._rows, self._table = Rows(self._name), {}
        self._waiting += lines
        done = 0
        while parsed := self._parse(done, last):
            done += parsed
        del self._waiting[:done]
        self.line += done
        if not self._table:
            return self._rows
        return fill_from_columns(self._rows, list(self._table), self._columns(), self._fields)

    def pass_long_line(self) -> Rows:
        rows = self.take([], last=True)
        rows.reject(self.line, LINE_TOO_LONG)
        self.line += 1
        return rows

    def _parse(self, start: int, last: bool) -> int:
        """Parse waiting lines from `start` up to the first error. Returns how many were used."""
        window = self._waiting[start : start + MAX_ROW_LINES]
        reader = self._reader(window)
        first, width = self.line + start, len(self._names)
        done = 0
        try:
            for cells in reader:
                if len(cells) == width and cells[0].strip() and cells != self._header_cells:
                    self._table[first + done] = cells
                else:
                    self._add_odd_row(cells, first + done, reader.line_num - done)
                done = reader.line_num
        except csv.Error as error:
            may_go_on = len(window) < MAX_ROW_LINES and sum(map(len, window)) < MAX_LINE_BYTES
            if done or ("end of data" in str(error) and may_go_on and not last):
                return done
            is_tall = "end of data" in str(error) and len(window) == MAX_ROW_LINES
            self._add_unquoted(window[0], first, TALL_ROW if is_tall else OPEN_QUOTE)
            return 1
        return done

    def _add_odd_row(self, cells: list[str], line: int, span: int) -> None:
        if cells == self._header_cells or not filled(cells):
            return
        if fitted := self._fitted(cells):
            self._table[line] = fitted
        elif span > 1:
            raise csv.Error(OPEN_QUOTE)
        else:
            self._rows.reject(line, f"cells: {len(cells)}, but the header has {self._header.named}")

    def _fitted(self, cells: list[str]) -> list[str] | None:
        """Pad or trim a row to the header's width, and rejoin a last text that had separators."""
        named, width = self._header.named, len(self._names)
        if len(cells) < named:
            return None
        used = len(cells)
        while used > named and not cells[used - 1].strip():
            used -= 1
        if used <= width:
            return (cells + [""] * width)[:width]
        may_spill = named == 1 or self._header.row < 0 or used <= len(self._header.names)
        if self._text_is_last and may_spill:
            return [*cells[: width - 1], self._separator.join(cells[width - 1 : used])]
        return None

    def _add_unquoted(self, text: str, line: int, fault: str) -> None:
        """Between tabs or in a single column, quotes that do not pair up are part of the text."""
        if self._separator == "\t" or len(self._header.names) == 1:
            self._add_odd_row(text.rstrip("\r\n").split(self._separator), line, 1)
        else:
            self._rows.reject(line, fault)

    def _columns(self) -> Columns:
        columns = dict(zip(self._names, zip(*self._table.values(), strict=True), strict=True))
        for name in map(self._fields.chosen.get, ("id", "author", "recipient", "conversation")):
            if name and "'" in "".join(columns[name]):
                columns[name] = tuple(map(original_cell, columns[name]))
        return columns
