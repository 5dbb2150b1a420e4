"""The files inside a zip archive, read without unpacking to disk."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, Any, cast

from feedsift.connectors.files.layout import Layout
from feedsift.connectors.files.source import Source
from feedsift.errors import FeedsiftError

MAGIC = b"PK\x03\x04"
MAX_COMPRESSION = 200  # real posts compress 5 to 20 times
SMALL_BYTES = 16 * 1024 * 1024
_FIRST_NAME_AT = 30
_OFFICE_PART = re.compile(rb"\[Content_Types\]|_rels/|docProps/|xl/|customXml/|mimetype")
# An app's export holds many files, of which these have the posts.
_EXPORT_MEMBER = re.compile(
    r"""(?ix) (?:^|/) (?:
        (?: tweets? | (?:note|community)-tweet | direct-messages(?:-group)? ) (?:-part\d+)? \.js
      | outbox\.json | result\.json | messages\.ndjson | messages/c?\d+/messages\.(?:json|csv)
      | _chat\.txt | [^/]*? WhatsApp [^/]{0,255} \.txt
    ) $"""
)
_SUFFIXES = {"", ".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".xml", ".xlsx", ".parquet"}
_SUFFIXES |= {".train", ".valid", ".test"}  # as fastText's files are named
_NO_DATA = re.compile(r"(?i)(?:^|/)(?:__MACOSX/|\.[^./]|(?:readme|licen[cs]es?)(?![a-z]))")


def is_archive(source: Source, layout: Layout) -> bool:
    """A workbook is a zip too."""
    is_workbook = source.suffix == ".xlsx" or (layout.input_format or "").lower() == "xlsx"
    is_workbook |= bool(_OFFICE_PART.match(source.head, _FIRST_NAME_AT))
    return source.head.startswith(MAGIC) and (source.suffix == ".zip" or not is_workbook)


def is_bomb(size: int, packed_size: int) -> bool:
    return size > max(SMALL_BYTES, packed_size * MAX_COMPRESSION)


class Archive:
    def __init__(self, name: str, stream: IO[bytes]) -> None:
        self._name = name
        size = stream.seek(0, io.SEEK_END)
        with _reporting_damage(name):
            self._zip = zipfile.ZipFile(stream)
        files = [member for member in self._zip.infolist() if member.filename[-1:] != "/"]
        data = [member for member in files if not _NO_DATA.search(member.filename)]
        self.members = [member for member in data if _EXPORT_MEMBER.search(member.filename[-400:])]
        self.members = self.members or [one for one in data if _suffix(one) in _SUFFIXES]
        self.unread = len(files) - len(self.members)
        if not self.members:
            raise FeedsiftError(f"{name}: none of the {len(files):,} files in it can hold posts")
        # Members may share their packed bytes, so only the archive's own size can be trusted.
        if is_bomb(sum(member.file_size for member in self.members), size):
            raise FeedsiftError(f"{name}: unpacks to too much to read safely; unpack it first")

    @contextmanager
    def open(self, member: zipfile.ZipInfo) -> Iterator[Source]:
        name = f"{self._name}/{member.filename}"
        if member.flag_bits & 1:
            raise FeedsiftError(f"{name}: protected by a password; unpack it first")
        # zipfile unpacks the other methods without a bound on memory.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise FeedsiftError(f"{name}: packed with an unusual method; unpack it first")
        with _reporting_damage(name):
            stream = io.BufferedReader(cast(Any, self._zip.open(member)))
            source = Source(name, stream, is_member=True)
        with stream:
            yield source


def _suffix(member: zipfile.ZipInfo) -> str:
    return PurePosixPath(member.filename).suffix.lower()


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # zipfile passes on whatever a damaged header makes it raise
        raise FeedsiftError(f"{name}: a zip that is damaged or cut short ({error})") from error
