"""The encoder's subwords, of a text whose links are cut to their hosts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from feedsift.models.deep.pieces import Frame, Reader, Tokens
from feedsift.models.interface import Files

CHECKSUMS = "checksums.json"

_AROUND_A_HOST = re.compile(r"https?://(?:www\.)?|(\.[a-z]{2,24}/)[!-~]+", re.IGNORECASE | re.ASCII)


def with_short_links(text: str) -> str:
    """A path's random letters would fill much of a window, and say little."""
    return _AROUND_A_HOST.sub(r"\1", text) if "/" in text else text


@dataclass(frozen=True)
class ShortLinkReader:
    subwords: Reader
    checksums: dict[str, str]  # of the encoder's files

    @property
    def frame(self) -> Frame:
        return self.subwords.frame

    def read(self, texts: Sequence[str]) -> Tokens:
        return self.subwords.read([with_short_links(text) for text in texts])

    def files(self) -> Files:
        """The tokenizer comes with the encoder, so only what identifies them is kept."""
        return {CHECKSUMS: msgspec.json.format(msgspec.json.encode(self.checksums))}
