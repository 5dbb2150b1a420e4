"""Opens a file, detects its format and reads it."""

from collections.abc import Iterator
from pathlib import Path

from feedsift.connectors.files.archive import Archive, is_archive
from feedsift.connectors.files.formats import choose_format
from feedsift.connectors.files.layout import Layout
from feedsift.connectors.files.names import NoColumn
from feedsift.connectors.files.rows import Rows
from feedsift.connectors.files.source import Source, open_source
from feedsift.errors import FeedsiftError


def read_posts(path: Path | str, layout: Layout | None = None) -> Iterator[Rows]:
    """A file's posts in order, a batch at a time. `-` is standard input."""
    layout = layout or Layout()
    with open_source(path) as source:
        for rows in (_read_archive if is_archive(source, layout) else _read)(source, layout):
            rows.bytes_read = source.bytes_read
            yield rows


def _read(source: Source, layout: Layout) -> Iterator[Rows]:
    try:
        yield from choose_format(source, layout).read(source, layout)
    except NoColumn as error:
        raise NoColumn(f"{source.name}: {error}") from None


def _read_archive(source: Source, layout: Layout) -> Iterator[Rows]:
    """A member that cannot be read is an error once the others have been served."""
    first_failure, failures = "", 0
    with source.seekable() as stream:
        archive = Archive(source.name, stream)
        if archive.unread:
            note = f"files in it that were read: {len(archive.members):,}; not: {archive.unread:,}"
            yield Rows(source.name, notes=[note])
        for member in archive.members:
            try:
                with archive.open(member) as inner:
                    if inner.is_packed or is_archive(
                        inner, layout
                    ):  # nesting could hide a zip bomb
                        raise FeedsiftError(f"{inner.name}: packed twice; unpack it first")
                    for rows in _read(inner, layout):
                        rows.fixed_columns &= len(archive.members) == 1
                        yield rows
            except FeedsiftError as error:
                first_failure, failures = first_failure or str(error), failures + 1
    if failures:
        more = f" (other files in it that failed: {failures - 1:,})" if failures > 1 else ""
        raise FeedsiftError(first_failure + more)
