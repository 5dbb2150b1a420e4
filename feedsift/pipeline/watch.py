"""The watch table: the campaigns, senders and contacts that have an answer or an open wave.

Workers apply an answer to later posts as they arrive, and send a wave's later posts to the store.
"""

import threading
from collections.abc import Iterable, Iterator

import numpy as np
from msgspec import Struct

from feedsift.pipeline.answers import Said
from feedsift.pipeline.decode import Batch
from feedsift.pipeline.thread_campaigns import goes_by_thread, thread_key
from feedsift.settings.stream import PostField
from feedsift.text.campaigns import Campaigns
from feedsift.text.index import EntityIndex, Mentions
from feedsift.text.skeletons import HEAD, TAIL, skeletons_of
from feedsift.text.templates import Template, templates_of

_FILTER_BITS = 22
_OF_A_THREAD: tuple[PostField, ...] = ("source", "author", "conversation")


class Entry(Struct, frozen=True, gc=False):
    """An answered campaign or entity, or an open wave.

    `templates` are those of the campaign's labelled posts. `was_stopped` means that the model had
    stopped them, so a no has changed the model. Their passed variants then go to the store too, so
    that an undo can score them again. For an `entity`, `campaign` is the entity's key.
    """

    campaign: int
    templates: tuple[Template, ...] = ()
    said: dict[str, Said] = {}
    was_stopped: bool = False
    entity: str = ""
    is_wave: bool = False


class _Answered:
    """The answered campaigns, with a filter of their templates' ends."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries: dict[int, Entry] = {}
        self.campaigns = Campaigns(size=None)
        self.ends = np.zeros(1 << _FILTER_BITS, np.bool_)
        self.add(entries)

    def add(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if entry.said and not entry.entity:
                self.entries[entry.campaign] = entry
            else:
                self.entries.pop(entry.campaign, None)
            for template in entry.templates:
                self.campaigns.remember(template, entry.campaign)
                for end in (template.head, template.tail):
                    self.ends[end >> 64 - _FILTER_BITS] = True


class WatchTable:
    """One thread may change it while others score."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.replace(())

    def replace(self, entries: Iterable[Entry]) -> None:
        entries = list(entries)
        self._answered = _Answered(entries)  # built aside, so that no batch sees half a table
        self._index_entities(entries)

    def update(self, entries: Iterable[Entry]) -> None:
        """An entry with no answer and no wave removes the earlier one."""
        entries = list(entries)
        with self._lock:
            self._answered.add(entries)
        if any(entry.entity for entry in entries):
            self._index_entities([*self._entities[0], *entries])

    def entities(self, mentions: Mentions) -> dict[int, list[Entry]]:
        entries, index = self._entities
        found = mentions.named(index).items()
        return {row: [entries[number] for number, _ in own] for row, own in found}

    def campaigns(self, batch: Batch) -> dict[int, Entry]:
        """The entry of each post's campaign, by row, where there is one."""
        answered = self._answered
        if not (answered.entries and len(batch)):
            return {}
        found = dict(self._by_text(batch, answered))
        for row, thread in batch.threads.items():
            post = (batch.column(name)[row] for name in _OF_A_THREAD)
            entry = answered.entries.get(thread_key(thread, *post))
            if entry or row in found:
                (own,) = templates_of([batch.texts[row]], [""])
                if goes_by_thread(own, found[row].said if row in found else {}):
                    found[row] = entry or Entry(0)
        return found

    def _by_text(self, batch: Batch, answered: _Answered) -> Iterator[tuple[int, Entry]]:
        """One compiled pass rules out the posts that share neither end with any template."""
        ends = skeletons_of(batch.texts).facts[:, [HEAD, TAIL]] >> 64 - _FILTER_BITS
        rows = np.flatnonzero(answered.ends[ends].any(axis=1)).tolist()
        if not rows:
            return
        near = batch.take(rows)
        named = zip(near.ids, near.column("author"), strict=True)
        senders = [name if author is None else str(author) for name, author in named]
        templates = templates_of(near.texts, senders)
        with self._lock:
            found = [answered.entries.get(answered.campaigns.find(one) or 0) for one in templates]
        yield from ((row, entry) for row, entry in zip(rows, found, strict=True) if entry)

    def _index_entities(self, entries: list[Entry]) -> None:
        latest = {entry.entity: entry for entry in entries if entry.entity}
        kept = [entry for entry in latest.values() if entry.said or entry.is_wave]
        self._entities = kept, EntityIndex(entry.entity for entry in kept)
