"""The forms in which `classify` prints verdicts."""

import io
import sys
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import repeat
from typing import Any, Protocol

import msgspec

from feedsift.cli.terminal import printable
from feedsift.connectors.files.rows import Record, Rows
from feedsift.connectors.files.spreadsheet import SpreadsheetWriter
from feedsift.connectors.files.table import verdict_columns
from feedsift.pipeline.policy import ACTIONS
from feedsift.pipeline.verdicts import Verdicts

OTHER_FIELDS = "other_fields"
_STYLES = {"pass": "green", "review": "yellow", "flag": "bold red"}
_decode_record = msgspec.json.Decoder(Record, float_hook=Decimal).decode  # keeps every digit


class Output(Protocol):
    def write(self, rows: Rows, verdicts: Verdicts) -> None: ...


class JsonLines:
    def __init__(self, explain: bool) -> None:
        self._explain = explain

    def write(self, rows: Rows, verdicts: Verdicts) -> None:
        if self._explain:
            _write(b"\n".join([*verdicts.encode(reasons=True), b""]))
        else:
            _write(verdicts.lines())


class Table:
    """Its columns have fixed widths, so that a row can be shown before the next is known."""

    def __init__(self, explain: bool) -> None:
        from rich.console import Console

        if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may not know every character
            sys.stdout.reconfigure(errors="replace")
        self._explain = explain
        self._console = Console(highlight=False, width=None if sys.stdout.isatty() else 120)
        self._started = False

    def write(self, rows: Rows, verdicts: Verdicts) -> None:
        from rich.text import Text

        widths = [max(len(name), 4) for name in verdicts.detectors]
        lines = []
        if not self._started:
            self._started = True
            names = "  ".join(map(str.rjust, verdicts.detectors, widths))
            lines.append(Text(f"{rows.unit:>6}  action  {names}  text", "bold"))
        results = zip(verdicts.batch.positions, _results(verdicts, self._explain), strict=True)
        for text, (position, (action, scores, reasons)) in zip(
            verdicts.batch.texts, results, strict=True
        ):
            figures = "  ".join(map("{:{}.2f}".format, scores, widths))
            start = printable(" ".join(text[: 4 * self._console.width].split()))
            number = (f"{rows.lines[position]:>6}  ", "dim")
            styled = (f"{action:<6}", _STYLES[action])
            lines.append(Text.assemble(number, styled, f"  {figures}  {start}"))
            if reasons:
                lines.append(Text(f"{'':8}{printable(reasons)}", "dim"))
        self._console.print(Text("\n").join(lines), no_wrap=True, overflow="ellipsis")


class Spreadsheet:
    """The user's own columns, then the verdict's.

    The header is fixed by the first rows. Where later ones may bring other fields, a last column
    holds those as JSON.
    """

    def __init__(self, explain: bool, several_files: bool) -> None:
        self._explain, self._several_files = explain, several_files
        self._columns: dict[str, None] = {}
        self._has_others = False

    def write(self, rows: Rows, verdicts: Verdicts) -> None:
        records = _own_records(rows, verdicts)
        text = io.StringIO()
        writer = SpreadsheetWriter(text)
        if not self._columns:
            self._columns = {name: None for record in records for name in record}
            self._has_others = self._several_files or not rows.fixed_columns
            writer.writerow(self._header(verdicts.detectors))
        for record, (action, scores, reasons) in zip(
            records, _results(verdicts, self._explain), strict=True
        ):
            cells = [*map(record.get, self._columns), action, *map("{:.4f}".format, scores)]
            if self._explain:
                cells.append(reasons)
            if self._has_others:
                cells.append(self._others(record))
            writer.writerow(cells)
        _write(text.getvalue().encode(errors="replace"))

    def _header(self, detectors: Sequence[str]) -> list[str]:
        more = ["reasons"] * self._explain + [OTHER_FIELDS] * self._has_others
        return [*self._columns, *verdict_columns(detectors, more, self._columns)]

    def _others(self, record: Record) -> Record | None:
        if record.keys() <= self._columns.keys():
            return None
        return {name: value for name, value in record.items() if name not in self._columns}


def _own_records(rows: Rows, verdicts: Verdicts) -> list[Record]:
    if rows.own is None:
        return list(map(_decode_record, verdicts.batch.records))
    own = list(rows.own)
    return [own[position] for position in verdicts.batch.positions]


def _results(verdicts: Verdicts, explain: bool) -> Iterator[tuple[str, list[float], str]]:
    actions = [ACTIONS[action] for action in verdicts.actions.tolist()]
    reasons = map(_in_words, verdicts.reasons(range(len(actions)))) if explain else repeat("")
    return zip(actions, verdicts.scores.tolist(), reasons, strict=False)


def _in_words(reasons: Sequence[Any]) -> str:
    return "; ".join(
        reason["rule"] if "rule" in reason else f'"{reason["text"]}" {reason["weight"]:+.1f}'
        for reason in reasons
    )


def _write(lines: bytes) -> None:
    if sys.stdout.isatty():
        lines = printable(lines.decode().replace("\r\n", "\n"), keep_lines=True).encode()
    sys.stdout.buffer.write(lines)
