"""Reads a command's files: shows progress, reports bad rows and sets the exit status."""

import gc
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

import typer

from feedsift.cli.terminal import printable
from feedsift.connectors.files import Layout, Problem, Rows, read_posts, stream_labelled
from feedsift.errors import FeedsiftError
from feedsift.schema import LabelledPost

if TYPE_CHECKING:
    from rich.progress import Progress

PROGRESS_AFTER_S = 0.5


def _name(path: Path | str) -> str:
    return "stdin" if str(path) == "-" else str(path)


class Reading:
    """Do the command's whole job inside the `with`: it ends with status 1 if a row was bad."""

    def __init__(self, paths: Sequence[Path | str], layout: Layout, progress: bool = True) -> None:
        self._paths, self._layout = paths, layout
        self._shows_progress = progress and sys.stderr.isatty()
        self._bar: Progress | None = None
        self.bad_rows = 0
        self._bad_files = 0

    def __enter__(self) -> Self:
        for path in self._paths:
            if str(path) != "-" and not Path(path).exists():
                raise FeedsiftError(f"{path}: no such file")
        # A batch's rows are thousands of short-lived lists, which the collector need not visit.
        gc.set_threshold(50_000)
        return self

    def __exit__(self, kind: type[BaseException] | None, *rest: object) -> None:
        self._hide_progress()
        if kind is None and self.bad_rows:
            self.say(f"rows that could not be read: {self.bad_rows:,}")
        if kind is None and (self.bad_rows or self._bad_files):
            raise typer.Exit(1)

    def report(self, problem: Problem) -> None:
        self.bad_rows += 1
        self.say(str(problem))

    def batches(self) -> Iterator[tuple[Path | str, Rows]]:
        """Problems that the caller adds to a batch are reported along with the reader's.

        A file that cannot be read to its end is reported too, and the next one is served.
        """
        for path in self._paths:
            try:
                for rows in self._read(path):
                    yield path, rows
                    for problem in sorted(rows.problems):
                        self.report(problem)
            except FeedsiftError as error:
                self._bad_files += 1
                self.say(str(error))

    def labelled(self, only: Sequence[Path | str] = ()) -> Iterator[LabelledPost]:
        """A file that cannot be read ends the command: a model must not quietly go without it."""
        for path in only or self._paths:
            yield from stream_labelled(self._read(path), self._layout, self.report)

    def _read(self, path: Path | str) -> Iterable[Rows]:
        show_at = time.monotonic() + PROGRESS_AFTER_S
        posts = others = 0
        said: set[str] = set()
        for rows in read_posts(path, self._layout):
            for note in rows.notes:
                if (line := f"{rows.name}: {note}") not in said:
                    said.add(line)
                    self.say(line)
            yield rows
            posts += len(rows.posts)
            others += rows.skipped + len(rows.deleted)
            if self._shows_progress and time.monotonic() > show_at:
                self._show_progress(Path(path), rows, posts)
        self._hide_progress()
        if others:
            self.say(
                f"{_name(path)}: entries that are no posts, such as likes or photos: {others:,}"
            )

    def _show_progress(self, path: Path, rows: Rows, posts: int) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

        if self._bar is None:
            words = TextColumn("{task.description}", markup=False)
            columns = (words, BarColumn(), TimeRemainingColumn())
            console = Console(stderr=True)
            self._bar = Progress(*columns, console=console, transient=True, redirect_stdout=False)
            self._bar.add_task("", total=path.stat().st_size if path.is_file() else None)
            self._bar.start()
        description = f"{printable(rows.name)}: {posts:,} posts"
        self._bar.update(self._bar.task_ids[0], completed=rows.bytes_read, description=description)

    def _hide_progress(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def say(self, message: str) -> None:
        print(f"feedsift: {printable(message)}", file=sys.stderr)
