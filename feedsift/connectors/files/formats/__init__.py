"""The formats that can be read. A new one is a module here and a line in `FORMATS`."""

from collections.abc import Iterator
from typing import Protocol

from feedsift.connectors.files.formats import (
    delimited,
    event_stream,
    fasttext,
    json_document,
    json_lines,
    parquet,
    plain_lines,
    sms_backup,
    whatsapp,
    workbook,
)
from feedsift.connectors.files.layout import Layout
from feedsift.connectors.files.rows import Rows
from feedsift.connectors.files.source import Source
from feedsift.errors import FeedsiftError


class Format(Protocol):
    def recognises(self, source: Source, layout: Layout) -> bool:
        """Whether the source's name and head look like this format."""

    def read(self, source: Source, layout: Layout) -> Iterator[Rows]: ...


FORMATS: dict[str, Format] = {  # the first to recognise a file reads it
    "parquet": parquet,
    "xlsx": workbook,
    "sms-xml": sms_backup,
    "sse": event_stream,
    "whatsapp": whatsapp,
    "json": json_document,
    "jsonl": json_lines,
    "fasttext": fasttext,
    "csv": delimited,
    "lines": plain_lines,
}
_OTHER_NAMES = {"tsv": "csv", "ndjson": "jsonl", "txt": "lines", "xml": "sms-xml"}
_OTHER_FILES = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file; save it as xlsx or CSV",
    b"%PDF-": "a PDF; export the posts as CSV or JSON Lines",
    b"SQLite format 3\0": "a database; export the posts as CSV or JSON Lines",
    b"ARROW1": "an Arrow file; save it as Parquet",
}


def choose_format(source: Source, layout: Layout) -> Format:
    if name := layout.input_format:
        name = _OTHER_NAMES.get(name.lower(), name.lower())
        if name not in FORMATS:
            raise FeedsiftError(f"--input-format takes one of {', '.join(FORMATS)}")
        return FORMATS[name]
    for magic, what in _OTHER_FILES.items():
        if source.head.startswith(magic):
            raise FeedsiftError(f"{source.name}: {what}")
    if source.head[257:263] in (b"ustar\0", b"ustar "):
        raise FeedsiftError(f"{source.name}: a tar archive; unpack it first")
    return next(format for format in FORMATS.values() if format.recognises(source, layout))
