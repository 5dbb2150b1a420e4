"""A source's bytes as UTF-8, cut at line ends."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from itertools import islice

from feedsift.connectors.files.layout import Layout
from feedsift.connectors.files.rows import Rows
from feedsift.connectors.files.source import HEAD_BYTES, Source
from feedsift.errors import FeedsiftError

MAX_LINE_BYTES = 4 * 1024 * 1024
HOPELESS_LINE_BYTES = 64 * MAX_LINE_BYTES  # where the search for a line's end is given up
LINE_TOO_LONG = "longer than 4 MiB"
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_WINDOWS = ("cp874", "cp932", "gb18030", "cp949", "big5", *(f"cp125{last}" for last in range(9)))

# Bytes that do not decode stay invalid, so that their row is reported and its neighbours served.
_MARK = "feedsift.mark"
codecs.register_error(_MARK, lambda error: ("\udcff", error.end))


def text_encoding(source: Source, layout: Layout) -> str:
    """Unicode, or one of the code pages in which Excel and Notepad save."""
    if layout.encoding or _is_mostly_utf8(source.head):
        return json_encoding(source, layout)
    import chardet

    found = chardet.detect(source.head, max_bytes=HEAD_BYTES, include_encodings=_UNICODE + _WINDOWS)
    return found["encoding"] or "utf-8"


def _is_mostly_utf8(head: bytes) -> bool:
    """For chardet, one text that was cut inside a character rules UTF-8 out for all the others."""
    text = head.decode(errors="ignore")
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return beyond_ascii >= 2 * (len(head) - len(text.encode()))


def json_encoding(source: Source, layout: Layout) -> str:
    """JSON is Unicode by definition, so one stray byte never changes how the rest is read."""
    return layout.encoding or json.detect_encoding(source.head)


def encoding_notes(encoding: str, layout: Layout) -> list[str]:
    if layout.encoding or encoding.lower().startswith("utf"):
        return []
    return [f"read as {encoding}; if it is not, name its encoding with --encoding"]


def _decoder(source: Source, encoding: str) -> codecs.IncrementalDecoder:
    try:
        b" ".decode(encoding, "ignore")  # also refuses codecs that are not for text
    except LookupError:
        raise FeedsiftError(f"--encoding: no text encoding is called {encoding}") from None
    decoder = codecs.getincrementaldecoder(encoding)
    try:
        decoder(_MARK).decode(source.head[:4096])
    except UnicodeError as error:  # not a fault of one row, such as UTF-16 with no byte-order mark
        raise FeedsiftError(
            f"{source.name}: not {encoding} ({error}); name its encoding with --encoding, "
            "such as utf-16-le"
        ) from None
    return decoder(_MARK)


def head_text(source: Source, encoding: str) -> str:
    return _decoder(source, encoding).decode(source.head).removeprefix("\ufeff")


def head_lines(source: Source, encoding: str) -> list[str]:
    """The first few lines that are not blank."""
    lines = re.finditer(r"[^\r\n]+", head_text(source, encoding))
    return list(islice(filter(str.strip, (line[0] for line in lines)), 20))


def text_blocks(source: Source, encoding: str) -> Iterator[str]:
    decoder = _decoder(source, encoding)
    at_start = True
    for block in source.blocks():
        text = decoder.decode(block)
        yield text.removeprefix("\ufeff") if at_start else text
        at_start = False
    yield decoder.decode(b"", final=True)


def utf8_blocks(source: Source, encoding: str) -> Iterator[bytes]:
    if encoding == "utf-8" and not source.head.startswith(codecs.BOM_UTF8):
        return source.blocks()
    return (text.encode("utf-8", "surrogateescape") for text in text_blocks(source, encoding))


def line_blocks(source: Source, encoding: str) -> Iterator[bytes | None]:
    """Runs of whole lines, and None in place of a line that is too long."""
    start = b""  # of the line that is not complete yet
    passed = 0  # bytes of a line that is too long
    for block in utf8_blocks(source, encoding):
        end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
        if passed and end:
            yield None
            rest_of_line = len(block.splitlines(keepends=True)[0])
            block, end, passed = block[rest_of_line:], end - rest_of_line, 0
        if end:
            yield start + block[:end]
            start = block[end:]
        elif passed or len(start) > MAX_LINE_BYTES:
            start, passed = b"", passed + len(start) + len(block)
        else:
            start += block
        if passed > HOPELESS_LINE_BYTES:
            raise FeedsiftError(f"{source.name}: 256 MiB without a line end; the rest is not read")
    if passed or start:
        yield None if passed else start


def numbered_lines(source: Source, encoding: str) -> Iterator[tuple[Rows, list[bytes]]]:
    """The lines that are not blank, with an empty `Rows` that holds their numbers."""
    number = 1
    for block in line_blocks(source, encoding):
        rows = Rows(source.name)
        if block is None:
            rows.reject(number, LINE_TOO_LONG)
        lines = [b""] if block is None else block.splitlines()
        rows.lines = range(number, number + len(lines))
        number += len(lines)
        if not all(map(bytes.strip, lines)):
            rows.lines = [at for at, line in zip(rows.lines, lines, strict=True) if line.strip()]
            lines = [line for line in lines if line.strip()]
        yield rows, lines


def entries(
    source: Source, layout: Layout, continues: Callable[[list[str], str], bool]
) -> Iterator[tuple[Rows, list[tuple[int, str]]]]:
    """Texts that may have several lines, by their first line's number, with an empty `Rows`.

    `continues` says whether a line belongs to the lines before it.
    """
    encoding = text_encoding(source, layout)
    yield Rows(source.name, notes=encoding_notes(encoding, layout)), []
    entry: list[str] = []
    first = last = size = 0
    for rows, lines in numbered_lines(source, encoding):
        done = []
        for number, raw in zip(rows.lines, lines, strict=True):
            line = raw.decode(errors="surrogateescape")
            if not (entry and continues(entry, line)):
                if entry and size <= MAX_LINE_BYTES:
                    done.append((first, "\n".join(entry)))
                entry, first, size = [], number, 0
            elif number > last + 1:
                line = f"\n{line}"
            if size > MAX_LINE_BYTES:
                entry[1:] = [line]  # it is rejected already, but `continues` needs its last line
            else:
                entry.append(line)
                size += len(raw) + 1
                if size > MAX_LINE_BYTES:
                    rows.reject(first, LINE_TOO_LONG)
            last = number
        yield rows, done
    yield Rows(source.name), [(first, "\n".join(entry))] if entry and size <= MAX_LINE_BYTES else []
