"""Records as a table, as JSON Lines, or in a file that is written whole."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, TextIO

import msgspec

from feedsift.cli.terminal import printable
from feedsift.errors import FeedsiftError


def local_time(at: int) -> str:
    return f"{datetime.fromtimestamp(at / 1000):%Y-%m-%d %H:%M}"


def print_json(records: Iterable[object], stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    on_terminal = stream.isatty()
    for record in records:
        line = msgspec.json.encode(record).decode()
        stream.write(f"{printable(line) if on_terminal else line}\n")


def print_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """The last column, a post's text, is cut to fit a terminal. An id never is."""
    from rich.console import Console
    from rich.text import Text

    if not rows:
        return
    safe = [[printable(" ".join(cell[:600].split())) for cell in row] for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*safe, strict=True)]
    console = Console(width=None if sys.stdout.isatty() else 200)
    for number, row in enumerate(safe):
        start = "  ".join(map(str.ljust, row[:-1], widths))
        text = Text(row[-1])
        text.truncate(max(20, console.width - len(start) - 2), overflow="ellipsis")
        console.print(
            Text.assemble(start, "  ", text, style="" if number else "bold"), soft_wrap=True
        )


@contextmanager
def writing(file: Path | None) -> Iterator[TextIO]:
    """Write a file atomically, readable by its owner alone. No file, or `-`, is stdout."""
    from tempfile import NamedTemporaryFile

    if file is None or str(file) == "-":
        yield sys.stdout
        return
    try:
        options: dict[str, Any] = {"encoding": "utf-8", "newline": ""}
        if file.exists() and not file.is_file():  # a pipe or a device
            with file.open("w", **options) as stream:
                yield stream
            return
        with NamedTemporaryFile("w", dir=file.resolve().parent, delete=False, **options) as draft:
            try:
                yield draft.file  # type: ignore[misc]
                draft.close()
                Path(draft.name).replace(file.resolve())
            finally:
                Path(draft.name).unlink(missing_ok=True)
    except OSError as error:
        raise FeedsiftError(f"{file}: cannot write: {error.strerror}") from error


def in_words(labels: dict[str, bool]) -> str:
    words = " ".join(f"{name}={'yes' if said else 'no'}" for name, said in labels.items())
    return words or "no label"
