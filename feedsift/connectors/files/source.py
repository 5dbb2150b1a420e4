"""A file or standard input, as uncompressed bytes that are handed on as soon as they arrive."""

import bz2
import gzip
import io
import lzma
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from backports import zstd

from feedsift.errors import FeedsiftError

STDIN = "-"
BLOCK_BYTES = 256 * 1024
HEAD_BYTES = 1024 * 1024  # used to detect the format and the encoding
MAX_UNPACKED_BYTES = 2 * 1024**3  # of a format that has to be copied to disk to be read


def _open_zstd(stream: IO[bytes]) -> Any:
    # Reddit's dumps are packed with a window of 2^31, sixteen times the decoder's own limit.
    return zstd.open(stream, options={zstd.DecompressionParameter.window_log_max: 31})


_UNPACKERS: dict[tuple[bytes, ...], Callable[[IO[bytes]], Any]] = {
    (b"\x1f\x8b",): gzip.open,
    (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"): _open_zstd,  # pzstd starts with a skippable frame
    (b"\xfd7zXZ\x00",): lzma.open,
    tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)): bz2.open,
}
_PACKED_SUFFIXES = (".gz", ".gzip", ".zst", ".zstd", ".xz", ".bz2")
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile)


class Source:
    """Read it once, through `blocks` or `seekable`. `head` is its start, for a look beforehand."""

    def __init__(self, name: str, stored: io.BufferedReader, is_member: bool = False) -> None:
        self.name = name
        self._is_member = is_member  # of a zip, where each seek decompresses from the start
        self._stored = stored
        self._stream = stored
        self._failure: Exception | None = None
        magic = stored.peek()
        self._ended = not magic  # asked again, a terminal would wait for a second Ctrl-D
        for starts, unpack in _UNPACKERS.items():
            if magic.startswith(starts):
                self._stream = unpack(stored)
        self.is_packed = self._stream is not stored
        self.head = self._read_head()

    @property
    def suffix(self) -> str:
        path = Path(self.name.lower())
        return Path(path.stem).suffix if path.suffix in _PACKED_SUFFIXES else path.suffix

    @property
    def bytes_read(self) -> int:
        return self._stored.tell() if self._stored.seekable() else 0

    def _read(self) -> bytes:
        """Damage ends the stream and is raised later, so that the rows before it are served."""
        block = bytearray()
        try:
            while not self._ended and len(block) < BLOCK_BYTES // 2:
                more = self._stream.read1(BLOCK_BYTES)
                block += more
                self._ended = not more
                if not self._stored.seekable():  # a pipe may be slow to give more
                    break
        except _DAMAGE as error:
            self._failure, self._ended = error, True
        return bytes(block)

    def _read_head(self) -> bytes:
        head = b""
        while len(head) < HEAD_BYTES and (block := self._read()):
            head += block
            if not self._stored.seekable() and b"\n" in head.lstrip():
                break
        return head

    def blocks(self) -> Iterator[bytes]:
        for start in range(0, len(self.head), BLOCK_BYTES):
            yield self.head[start : start + BLOCK_BYTES]
        yield from iter(self._read, b"")
        if self._failure:
            raise FeedsiftError(f"{self.name}: damaged or cut short ({self._failure})")

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """For the formats that keep their index at the end."""
        if self._stored.seekable() and not (self.is_packed or self._is_member):
            self._stored.seek(0)
            yield self._stored
            return
        with tempfile.TemporaryFile() as copy:
            for block in self.blocks():
                copy.write(block)
                if copy.tell() > MAX_UNPACKED_BYTES:
                    raise FeedsiftError(f"{self.name}: over 2 GiB; unpack it to a file first")
            copy.seek(0)
            yield copy


@contextmanager
def open_source(path: Path | str) -> Iterator[Source]:
    name = "stdin" if str(path) == STDIN else str(path)
    with ExitStack() as stack:
        try:
            if str(path) == STDIN:
                stored = stack.enter_context(open(sys.stdin.fileno(), "rb", closefd=False))
            else:
                stored = stack.enter_context(Path(path).open("rb"))
            source = Source(name, stored)
        except OSError as error:
            raise FeedsiftError(f"{name}: {error.strerror}") from error
        yield source
