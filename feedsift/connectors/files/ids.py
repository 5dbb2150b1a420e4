"""Ids for posts that have none: the same each time a file is sent, and unique to that file."""

import hashlib
from pathlib import Path

import msgspec

from feedsift.connectors.files.source import STDIN

_decode_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class Ids:
    """An id is the hash of the whole file, and of its posts without an id up to this one.

    A pipe cannot be read ahead, so there the posts alone decide.
    """

    def __init__(self, path: Path | str) -> None:
        self.path = path
        self._hash: hashlib.blake2s | None = None

    def name(self, post: bytes) -> tuple[str, bytes]:
        """The next id, and the post with it."""
        if self._hash is None:
            self._hash = hashlib.blake2s(self._file_digest(), digest_size=12)
        self._hash.update(post)
        post_id = f"file:{self._hash.hexdigest()}"
        if b'"id"' in post or b"\\u00" in post:  # it may be there, null or empty
            return post_id, msgspec.json.encode(_decode_fields(post) | {"id": post_id})
        return post_id, b'{"id":"%b",%b' % (post_id.encode(), post.lstrip()[1:])

    def _file_digest(self) -> bytes:
        if str(self.path) == STDIN or not Path(self.path).is_file():
            return b""
        with Path(self.path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
