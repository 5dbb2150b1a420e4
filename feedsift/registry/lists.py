"""Change the lists of senders and contacts, and load them to serve."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from msgspec import Struct
from redis.exceptions import LockError
from redis.lock import Lock

from feedsift.errors import FeedsiftError, Unavailable
from feedsift.pipeline.lists import NEVER, EntityList
from feedsift.registry.list_format import (
    StoredList,
    decode_entries,
    encode_entries,
    entry_lines,
    unexpired,
)
from feedsift.registry.list_search import ListQuery
from feedsift.registry.publishing import Registry
from feedsift.registry.versions import checksum
from feedsift.settings.policy import RuleAction
from feedsift.times import now_ms

MAX_ENTRIES = 2_000_000
MAX_LISTS = 100
LOCK_SECONDS = 60  # after which the lock of a killed writer expires
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")

HeldLists = dict[str, tuple[StoredList, EntityList]]


class NoSuchList(FeedsiftError):
    def __init__(self, name: str) -> None:
        super().__init__(f'no list is named "{name}"; see `feedsift lists show`')


class Change(NamedTuple):
    stored: StoredList
    added: int
    removed: int


class Match(Struct):
    """`covers` is true if the entry matches every post with the entity that was searched for."""

    list: str
    action: RuleAction
    entity: str
    expires: int | None
    covers: bool


class Lists:
    """Each list has a lock in Redis, so that concurrent changes lose nothing."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def all(self) -> dict[str, StoredList]:
        return self._registry.state().lists

    def find(self, name: str) -> StoredList:
        if stored := self.all().get(name):
            return stored
        raise NoSuchList(name)

    def entries(self, name: str) -> Iterator[tuple[str, int]]:
        return read_entries(self._registry, name, self.find(name))

    def listing(self) -> list[dict[str, Any]]:
        return [summary(name, stored) for name, stored in self.all().items()]

    def in_full(self, name: str) -> dict[str, Any]:
        entries = read_entries(self._registry, name, stored := self.find(name))
        entities = {entity: _expiry(until) for entity, until in entries}
        return summary(name, stored) | {"entries": len(entities), "entities": entities}

    def search(self, text: str, name: str | None, limit: int) -> list[Match]:
        """In one list or in all. Entries that cover the text come first."""
        query, found = ListQuery(text), list[Match]()
        for own, stored in (self.all() if name is None else {name: self.find(name)}).items():
            if len(found) >= limit and not query.names:
                break
            with _named_in_errors(own):
                lines = query.lines_in(entry_lines(self._registry.fetch(stored.file)))
            matching: dict[str, Match] = {}
            for entity, until in unexpired(map(bytes.decode, lines), now_ms()):
                covers = query.is_covered_by(entity)
                matching[entity] = Match(own, stored.action, entity, _expiry(until), covers)
                if len(matching) >= limit:
                    break
            found += matching.values()
        return sorted(found, key=lambda match: not match.covers)[:limit]

    def replace(
        self, name: str, entities: Collection[str], action: RuleAction | None, until: int = NEVER
    ) -> StoredList:
        with self._locked(name) as lock:
            action = action or self._action_of(name)
            return self._store(name, action, dict.fromkeys(entities, until), lock)

    def change(
        self,
        name: str,
        add: Collection[str] = (),
        remove: Collection[str] = (),
        action: RuleAction | None = None,
        until: int = NEVER,
    ) -> Change:
        """An entry that is added again gets the new expiry. `action` begins a new list."""
        with self._locked(name) as lock:
            stored = self.all().get(name) if add else self.find(name)
            if stored and action and action != stored.action:
                raise FeedsiftError(
                    f"the action of {name} is {stored.action}; load it anew to change that"
                )
            entries = dict(read_entries(self._registry, name, stored)) if stored else {}
            removed = sum(entries.pop(entity, None) is not None for entity in remove)
            added = sum(entity not in entries for entity in add)
            if not stored or removed or any(entries.get(entity) != until for entity in add):
                entries.update(dict.fromkeys(add, until))
                stored = self._store(name, action or self._action_of(name), entries, lock)
            return Change(stored, added, removed)

    def delete(self, name: str) -> None:
        with self._locked(name):
            self.find(name)
            self._registry.set_list(name, None)

    def _action_of(self, name: str) -> RuleAction:
        if stored := self.all().get(name):
            return stored.action
        raise FeedsiftError(f"{name} is a new list, so give its action: flag, review or allow")

    def _store(
        self, name: str, action: RuleAction, entries: Mapping[str, int], lock: Lock
    ) -> StoredList:
        check_size(len(entries))
        if len(self.all().keys() | {name}) > MAX_LISTS:
            raise FeedsiftError(f"there are {MAX_LISTS} lists already; one list may mix kinds")
        content, expires = encode_entries(entries), _expiry(max(entries.values(), default=NEVER))
        stored = StoredList(action, checksum(content), len(entries), now_ms(), expires)
        lock.reacquire()
        self._registry.upload_list(name, content)
        lock.reacquire()
        self._registry.set_list(name, stored)
        return stored

    @contextmanager
    def _locked(self, name: str) -> Iterator[Lock]:
        check_name(name)
        with self._registry.redis.connected() as redis:
            lock = redis.lock(self._registry.redis.lock_key(name), LOCK_SECONDS, sleep=0.02)
            if not lock.acquire(blocking_timeout=2 * LOCK_SECONDS):
                raise Unavailable(f"others keep changing the list {name}; try again")
            try:
                yield lock
            except LockError:
                raise Unavailable(f"Redis lost the lock on the list {name}; try again") from None
            finally:
                with suppress(LockError):
                    lock.release()


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise FeedsiftError("a list's name has up to 64 letters, digits, dots, - and _")


def check_size(entries: int) -> None:
    if entries > MAX_ENTRIES:
        raise FeedsiftError(f"a list holds at most {MAX_ENTRIES:,} entries; nothing was changed")


def summary(name: str, stored: StoredList) -> dict[str, Any]:
    """Plain data for `lists show --json` and the console."""
    fields = ("action", "entries", "at", "expires")
    return {"name": name} | {field: getattr(stored, field) for field in fields}


def read_entries(registry: Registry, name: str, stored: StoredList) -> Iterator[tuple[str, int]]:
    with _named_in_errors(name):
        yield from decode_entries(registry.fetch(stored.file), now_ms())


@contextmanager
def _named_in_errors(name: str) -> Iterator[None]:
    try:
        yield
    except FeedsiftError as error:
        raise type(error)(f"list {name}: {error}") from error


def _expiry(until: int) -> int | None:
    return None if until == NEVER else until


def load_list(registry: Registry, name: str, stored: StoredList) -> EntityList:
    return EntityList(name, stored.action, read_entries(registry, name, stored))


def follow_lists(
    held: HeldLists,
    wanted: Mapping[str, StoredList],
    load: Callable[[str, StoredList], EntityList | None],
) -> HeldLists:
    """Only a list that has changed is loaded. If that fails, its earlier entries stay."""
    lists = {name: held[name] for name in wanted if name in held}
    for name, stored in wanted.items():
        is_held = name in held and held[name][0] == stored
        if not is_held and (loaded := load(name, stored)):
            lists[name] = stored, loaded
    return dict(sorted(lists.items()))


def stored_lists(held: HeldLists) -> dict[str, StoredList]:
    return {name: stored for name, (stored, _) in held.items()}


def served_lists(held: HeldLists) -> list[EntityList]:
    return [loaded for _, loaded in held.values()]
