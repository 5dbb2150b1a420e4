"""Allow and block rules. They outrank the scores, and block beats allow."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from feedsift.models.fast import undisguise
from feedsift.pipeline.decode import Batch
from feedsift.pipeline.domains import Domains, may_link
from feedsift.pipeline.links import find_links, revealed
from feedsift.settings.policy import Policy

_CALL_BACK = re.compile(r"(?<![\w/=#.-])\+?\d(?:[ ().-]{0,2}\d){6}")
_SPACED_DOT = re.compile(r" (?:\.|dot) ")


class Ruling(NamedTuple):
    blocked: bool
    rule: str


class Rules:
    def __init__(self, policy: Policy) -> None:
        self._allowed = Domains(policy.allow_domains)
        self._blocked = Domains(policy.block_domains)
        sources = policy.sources.items()
        self._allowed_authors = {name: s.allow_authors for name, s in sources if s.allow_authors}
        self._blocked_authors = {name: s.block_authors for name, s in sources if s.block_authors}

    def apply(self, batch: Batch, suspected: NDArray[np.bool_]) -> dict[int, Ruling]:
        """Rulings by row. Only a post that the scores suspect needs to be allowed."""
        rulings = {}
        if self._allowed or self._allowed_authors:
            trusted, texts = set(_written_by(batch, self._allowed_authors)), batch.texts
            for row in suspected.nonzero()[0].tolist():
                if rule := self._allowing(texts[row], row in trusted):
                    rulings[row] = Ruling(False, rule)
        for row in _written_by(batch, self._blocked_authors):
            rulings[row] = Ruling(True, "the author is blocked")
        for row in may_link(batch.texts) if self._blocked else ():
            if domain := self._blocking(batch.texts[row]):
                rulings[row] = Ruling(True, f"the domain {domain} is blocked")
        return rulings

    def _blocking(self, text: str) -> str | None:
        for host in _hosts(filter(self._blocked.may_be_in, _readings(text))):
            if domain := self._blocked.covering(host):
                return domain
        return None

    def _allowing(self, text: str, trusted_author: bool) -> str | None:
        if not (trusted_author or self._allowed.may_be_in(text)):
            return None
        if not all(map(self._allowed.covering, _hosts(_readings(text)))):
            return None
        if trusted_author:
            return "the author is allowed"
        linked = [link.host for link in find_links(text) if link.explicit]
        if linked and not _CALL_BACK.search(text):
            return f"the domain {self._allowed.covering(linked[0])} is allowed"
        return None


def _written_by(batch: Batch, authors: Mapping[str, frozenset[str]]) -> list[int]:
    """The rows whose author is listed for their source."""
    if not authors:
        return []
    posts = enumerate(zip(batch.column("source"), batch.column("author"), strict=True))
    return [
        row
        for row, (source, author) in posts
        if source in authors and author is not None and str(author) in authors[source]
    ]


def _readings(text: str) -> Iterable[str]:
    """Apps and readers differ in what they take for a link, so rules look at every reading."""
    plain = revealed(unquote(text))
    readings = [text.lower(), plain]
    if " . " in plain or " dot " in plain:  # "evil dot top", "e v i l . t o p"
        readings += [_SPACED_DOT.sub(".", plain), undisguise(text)]
    return dict.fromkeys(readings)


def _hosts(readings: Iterable[str]) -> Iterator[str]:
    for reading in readings:
        for link in find_links(reading, inside_paths=True):
            yield link.host
