"""Applies the policy's rules and the lists, which take priority over scores."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from feedsift.pipeline.conditions import Conditions
from feedsift.pipeline.decode import Batch
from feedsift.pipeline.lists import NEVER, EntityList
from feedsift.settings.policy import Policy, RuleAction
from feedsift.text import Contact
from feedsift.text.contacts import canonical_host, hides_a_host
from feedsift.text.entities import contact_names, sender_entity
from feedsift.text.index import Mentions
from feedsift.text.phones import could_be_called
from feedsift.text.replies import asks_for_a_reply

_OF_THE_POLICY = ""  # as a list's name


class Ruling(NamedTuple):
    action: RuleAction
    rule: str


Met = dict[RuleAction, dict[int, Ruling]]


class Rules:
    def __init__(
        self, policy: Policy, detectors: Sequence[str], lists: Sequence[EntityList] = ()
    ) -> None:
        self._on_fields = policy.rules
        self._conditions = Conditions((rule.condition for rule in policy.rules), detectors)
        every = [one for one in (*lists, *_policy_lists(policy)) if len(one.index)]
        self._lists = {
            action: [one for one in every if one.action == action]
            for action in ("allow", "review", "flag")
        }
        self._allowed_depth = max((one.index.depth for one in self._lists["allow"]), default=0)
        self._allowed_authors = {
            name: source.allow_authors
            for name, source in policy.sources.items()
            if source.allow_authors
        }

    def met(
        self, batch: Batch, scores: NDArray[np.float64]
    ) -> tuple[Met, dict[int, tuple[str, ...]]]:
        """The rows that meet the rules on fields; and by row, the shadow rules that it meets."""
        met: Met = {"allow": {}, "review": {}, "flag": {}}
        in_shadow: dict[int, tuple[str, ...]] = {}
        found = self._conditions.met(batch, scores) if self._on_fields else ()
        for rule, rows in zip(self._on_fields, found, strict=True):
            if rule.shadow:
                in_shadow.update({row: (*in_shadow.get(row, ()), rule.name) for row in rows})
            elif rows:
                ruling = Ruling(rule.action, f"the rule {rule.name} applies")
                met[rule.action] = dict.fromkeys(rows, ruling) | met[rule.action]
        return met, in_shadow

    def apply(
        self, batch: Batch, mentions: Mentions, met: Met, suspected: NDArray[np.bool_], now: int
    ) -> dict[int, Ruling]:
        """Rulings by row. `flag` beats `review`, which beats `allow`. Only a suspected post needs
        to be allowed, and only one that would pass needs to be sent to review."""
        rulings = {row: ruling for row, ruling in met["allow"].items() if suspected[row]}
        rulings.update(self._allowed(batch, mentions, suspected, now))
        for row, ruling in (*met["review"].items(), *self._listed("review", mentions, now)):
            if row in rulings or not suspected[row]:
                rulings[row] = ruling
        rulings.update(met["flag"])
        rulings.update(self._listed("flag", mentions, now))
        return rulings

    def warm_up(self) -> None:
        """Load the compiled code that these rules need."""
        if any(self._lists.values()) or self._allowed_authors:
            self._allowing(Mentions([""], [None], [None]), 0, Ruling("allow", ""), 0)

    def _listed(
        self, action: RuleAction, mentions: Mentions, now: int
    ) -> Iterator[tuple[int, Ruling]]:
        for one in self._lists[action]:
            for row, found in mentions.named(one.index).items():
                if name := one.current(found, now):
                    yield row, _ruling(one, name)

    def _allowed(
        self, batch: Batch, mentions: Mentions, suspected: NDArray[np.bool_], now: int
    ) -> Iterator[tuple[int, Ruling]]:
        if not (self._lists["allow"] or self._allowed_authors):
            return
        rows = suspected.nonzero()[0].tolist()
        suspects, sources, authors = (
            mentions.of(rows),
            batch.column("source"),
            batch.column("author"),
        )
        listed = dict(self._listed("allow", suspects, now))
        for at, row in enumerate(rows):
            names = self._allowed_authors.get(sources[row], ())
            if authors[row] is not None and str(authors[row]) in names:
                trust: Ruling | None = Ruling("allow", "the author is allowed")
            elif at in listed:
                trust = self._covering(suspects.sender_names(at), now)
            else:
                continue
            if ruling := self._allowing(suspects, at, trust, now):
                yield row, ruling

    def _allowing(self, posts: Mentions, row: int, trust: Ruling | None, now: int) -> Ruling | None:
        """`trust` is set if the author is allowed."""
        seen, literal = posts.readings(row)
        contacts = filter(_can_be_reached, seen.contacts + literal.contacts)
        covering = {}
        for contact in dict.fromkeys(contacts):
            covering[contact] = self._covering(contact_names(contact, self._allowed_depth), now)
            if not covering[contact]:
                return None
        if seen.is_spelt_out or asks_for_a_reply(seen.prose) or hides_a_host(literal.prose):
            return None
        given = (one for one in literal.contacts if one.is_link or not one.host)
        return trust or next(filter(None, map(covering.get, given)), None)

    def _covering(self, names: Iterable[str], now: int) -> Ruling | None:
        names = list(names)
        for one in self._lists["allow"]:
            if name := one.current(one.index.find(names), now):
                return _ruling(one, name)
        return None


def _can_be_reached(contact: Contact) -> bool:
    return contact.kind != "number" or could_be_called(contact.name)


def _policy_lists(policy: Policy) -> list[EntityList]:
    def domains(names: Iterable[str]) -> list[str]:
        return [f"domain:{canonical_host(name)}" for name in names]

    sources = policy.sources.items()
    authors = [sender_entity(name, author) for name, own in sources for author in own.block_authors]
    entities: dict[RuleAction, list[str]] = {
        "allow": domains(policy.allow_domains),
        "flag": domains(policy.block_domains) + authors,
    }
    return [
        EntityList(_OF_THE_POLICY, action, ((entity, NEVER) for entity in own))
        for action, own in entities.items()
    ]


def _ruling(listed: EntityList, entity: str) -> Ruling:
    if listed.name != _OF_THE_POLICY:
        return Ruling(listed.action, f"{entity} is on the list {listed.name}")
    kind, _, name = entity.partition(":")
    what = "the author" if kind == "sender" else f"the domain {name}"
    return Ruling(listed.action, f"{what} is {'blocked' if listed.action == 'flag' else 'allowed'}")
