"""Parquet, a few thousand rows at a time."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import IO, Any

from feedsift.connectors.files.fields import Fields
from feedsift.connectors.files.layout import Layout
from feedsift.connectors.files.objects import Objects, feed_of
from feedsift.connectors.files.paths import is_path
from feedsift.connectors.files.rows import BATCH_ROWS, Rows
from feedsift.connectors.files.source import BLOCK_BYTES, Source
from feedsift.connectors.files.table import Records, fill_from_columns
from feedsift.errors import FeedsiftError

MAX_BATCH_BYTES = 8 * 1024 * 1024
MAX_ROW_BYTES = 64 * 1024 * 1024


def recognises(source: Source, layout: Layout) -> bool:
    return source.head.startswith(b"PAR1\x15") or source.suffix == ".parquet"


def read(source: Source, layout: Layout) -> Iterator[Rows]:
    import pyarrow

    with source.seekable() as stream:
        try:
            yield from _read(source.name, stream, layout)
        except MemoryError as error:
            raise FeedsiftError(
                f"{source.name}: a page of it does not fit in memory; the rest is not read"
            ) from error
        except (pyarrow.ArrowException, OSError, OverflowError, UnicodeError) as error:
            raise FeedsiftError(f"{source.name}: not a readable Parquet file ({error})") from error


def _open(stream: IO[bytes], **options: Any) -> Any:
    from pyarrow.parquet import ParquetFile

    return ParquetFile(stream, buffer_size=BLOCK_BYTES, pre_buffer=False, **options)


def _read(name: str, stream: IO[bytes], layout: Layout) -> Iterator[Rows]:
    file = _open(stream)
    names = file.schema_arrow.names
    if len(set(names)) < len(names):
        raise FeedsiftError(f"{name}: two of its columns have the same name")
    named = (*layout.named(), layout.label or "")
    is_nested = any(is_path(column) and column not in names for column in named)
    fields = None if is_nested or feed_of(names) else Fields(names, layout)
    objects = Objects(layout)
    number = 1
    for batch in _batches(name, file, stream):
        rows = Rows(name, unit="row", fixed_columns=True)
        numbers: Sequence[int] = range(number, number + batch.num_rows)
        cells = list(map(_values, batch.columns))
        if all(column.null_count for column in batch.columns):
            numbers, cells = _without_empty_rows(numbers, cells)
        columns = dict(zip(names, cells, strict=True))
        if fields:
            yield fill_from_columns(rows, numbers, columns, fields)
        else:
            yield objects.fill(rows, zip(numbers, Records(columns), strict=True))
        number += batch.num_rows


def _batches(name: str, file: Any, stream: IO[bytes]) -> Iterator[Any]:
    for index in range(file.num_row_groups):
        group = file.metadata.row_group(index)
        mean = group.total_byte_size // max(group.num_rows, 1)
        row_bytes = max(mean, 1)
        if row_bytes <= MAX_ROW_BYTES:  # the next check decompresses a page
            row_bytes = max(row_bytes, _longest_repeated(file, stream, index))
        if row_bytes > MAX_ROW_BYTES:
            raise FeedsiftError(f"{name}: has a row of over 64 MiB; the rest is not read")
        size = max(1, min(BATCH_ROWS, MAX_BATCH_BYTES // row_bytes))
        yield from file.iter_batches(size, row_groups=[index], use_threads=False)


def _longest_repeated(file: Any, stream: IO[bytes], index: int) -> int:
    """The longest dictionary entries. The metadata counts one once, but every row may use it."""
    from pyarrow import compute

    chunks = map(file.metadata.row_group(index).column, range(file.metadata.num_columns))
    names = [
        chunk.path_in_schema
        for chunk in chunks
        if chunk.physical_type == "BYTE_ARRAY"
        and chunk.has_dictionary_page
        and chunk.path_in_schema in file.schema_arrow.names
    ]
    packed = _open(stream, metadata=file.metadata, read_dictionary=names)
    first = next(packed.iter_batches(1, [index], names, use_threads=False), None)
    if first is None:
        return 0
    dictionaries = [getattr(column, "dictionary", column) for column in first.columns]
    return sum(compute.max(compute.binary_length(each)).as_py() or 0 for each in dictionaries)


def _without_empty_rows(
    numbers: Sequence[int], cells: list[list[Any]]
) -> tuple[list[int], list[list[Any]]]:
    """A sheet's empty rows stay, as nulls, in the Parquet file that is made from it."""
    filled = [row.count(None) < len(row) for row in zip(*cells, strict=True)]
    return list(compress(numbers, filled)), [list(compress(column, filled)) for column in cells]


def _values(column: Any) -> list[Any]:
    import pyarrow

    if pyarrow.types.is_timestamp(column.type):  # a datetime cannot hold nanoseconds
        moments = column.cast(pyarrow.string()).to_pylist()
        return [moment and moment.replace(" ", "T") for moment in moments]
    values: list[Any] = column.to_pylist()
    return values
