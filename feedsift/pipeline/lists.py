"""A list of senders and contacts, as a process that serves holds it."""

from array import array
from collections.abc import Iterable, Iterator

from feedsift.settings.policy import RuleAction
from feedsift.text.index import EntityIndex

NEVER = 2**63 - 1


class EntityList:
    def __init__(self, name: str, action: RuleAction, entries: Iterable[tuple[str, int]]) -> None:
        """Each entry is an entity, and when it expires in epoch milliseconds."""
        self.name, self.action = name, action
        self._until = array("q")
        self.index = EntityIndex(self._entities(entries))

    def current(self, found: Iterable[tuple[int, str]], now: int) -> str | None:
        """The first match that has not expired."""
        return next((name for number, name in found if now < self._until[number]), None)

    def _entities(self, entries: Iterable[tuple[str, int]]) -> Iterator[str]:
        for entity, until in entries:
            self._until.append(until)
            yield entity
