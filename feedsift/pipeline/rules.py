"""Allow and block rules. They outrank the scores, and block beats allow."""

from collections.abc import Container, Mapping
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from feedsift.pipeline.decode import Batch
from feedsift.settings.policy import Policy
from feedsift.text import Contact, Reading, read
from feedsift.text.domains import Domains
from feedsift.text.phones import Senders, could_be_called
from feedsift.text.replies import asks_for_a_reply


class Ruling(NamedTuple):
    blocked: bool
    rule: str


class Rules:
    def __init__(self, policy: Policy) -> None:
        self._allowed = Domains(policy.allow_domains)
        self._blocked = Domains(policy.block_domains)
        sources = policy.sources.items()
        self._allowed_authors = {name: s.allow_authors for name, s in sources if s.allow_authors}
        self._blocked_authors = {
            name: Senders(s.block_authors) for name, s in sources if s.block_authors
        }

    def apply(self, batch: Batch, suspected: NDArray[np.bool_]) -> dict[int, Ruling]:
        """Rulings by row. Only a post that the scores suspect needs to be allowed."""
        rulings, texts = {}, batch.texts
        trusted = set(_written_by(batch, self._allowed_authors))
        if self._allowed or trusted:
            rows = suspected.nonzero()[0].tolist()
            linked = self._allowed.may_be_in([texts[row] for row in rows])
            for row in trusted.intersection(rows).union(rows[at] for at in linked):
                if rule := self._allowing(texts[row], row in trusted):
                    rulings[row] = Ruling(False, rule)
        for row in _written_by(batch, self._blocked_authors):
            rulings[row] = Ruling(True, "the author is blocked")
        for row in self._blocked.may_be_in(list(map(_decoded, texts))) if self._blocked else ():
            if domain := self._blocking(texts[row]):
                rulings[row] = Ruling(True, f"the domain {domain} is blocked")
        return rulings

    def warm_up(self) -> None:
        """Load the compiled code that these rules need."""
        for domains in filter(None, (self._allowed, self._blocked)):
            domains.may_be_in([""])
        if self._allowed or self._allowed_authors:
            self._allowing("", trusted_author=True)

    def _blocking(self, text: str) -> str | None:
        hosts = (host for reading in _readings(text) for host in reading.hosts())
        return next(filter(None, map(self._blocked.covering, hosts)), None)

    def _allowing(self, text: str, trusted_author: bool) -> str | None:
        seen, literal = _readings(text)
        if any(map(self._leads_elsewhere, seen.contacts + literal.contacts)):
            return None
        if seen.is_spelt_out or asks_for_a_reply(seen.prose):
            return None
        if trusted_author:
            return "the author is allowed"
        linked = [contact.host for contact in literal.contacts if contact.is_link]
        return f"the domain {self._allowed.covering(linked[0])} is allowed" if linked else None

    def _leads_elsewhere(self, contact: Contact) -> bool:
        if contact.host:
            return not self._allowed.covering(contact.host)
        return contact.kind != "number" or could_be_called(contact.name)


def _written_by(batch: Batch, authors: Mapping[str, Container[str]]) -> list[int]:
    """The rows whose author is listed for their source."""
    if not authors:
        return []
    posts = enumerate(zip(batch.column("source"), batch.column("author"), strict=True))
    return [
        row
        for row, (source, author) in posts
        if source in authors and author is not None and str(author) in authors[source]
    ]


def _decoded(text: str) -> str:
    return unquote(text) if "%" in text else text


def _readings(text: str) -> tuple[Reading, Reading]:
    """People and apps differ in what they take for a link, so rules look at both readings."""
    text = _decoded(text)
    return read(text), read(text, literal=True)
