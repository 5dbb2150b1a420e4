"""The watch table: answered campaigns, whose later posts are decided as they arrive."""

import threading
from collections.abc import Iterable, Iterator

import numpy as np
from msgspec import Struct

from feedsift.pipeline.answers import Said
from feedsift.pipeline.decode import Batch
from feedsift.text.campaigns import Campaigns
from feedsift.text.skeletons import HEAD, TAIL, skeletons_of
from feedsift.text.templates import Template, templates_of

_FILTER_BITS = 22


class Entry(Struct, frozen=True, gc=False):
    """A campaign, the templates of its labelled posts, and what stands of their answers.

    If the model had stopped those posts, a no changes what it learns. Their passed variants are
    then recorded too, so that an undo can score them again.
    """

    campaign: int
    templates: tuple[Template, ...] = ()
    said: dict[str, Said] = {}
    was_stopped: bool = False


class WatchTable:
    """One thread may change it while others score."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self.replace(())

    def replace(self, entries: Iterable[Entry]) -> None:
        with self._turn:
            self._entries: dict[int, Entry] = {}
            self._campaigns = Campaigns(size=None)
            self._ends = np.zeros(1 << _FILTER_BITS, np.bool_)
            self._add(entries)

    def update(self, entries: Iterable[Entry]) -> None:
        """An entry that says nothing removes its campaign."""
        with self._turn:
            self._add(entries)

    def matches(self, batch: Batch) -> Iterator[tuple[int, Entry]]:
        """One compiled pass rules out the posts that share neither end with any template."""
        if not (self._entries and len(batch)):
            return
        ends = skeletons_of(batch.texts).facts[:, [HEAD, TAIL]] >> 64 - _FILTER_BITS
        with self._turn:
            rows = np.flatnonzero(self._ends[ends].any(axis=1)).tolist()
        if not rows:
            return
        near = batch.take(rows)
        named = zip(near.ids, near.column("author"), strict=True)
        senders = [name if author is None else str(author) for name, author in named]
        templates = templates_of(near.texts, senders)
        with self._turn:
            found = [self._entries.get(self._campaigns.find(one) or 0) for one in templates]
        yield from ((row, entry) for row, entry in zip(rows, found, strict=True) if entry)

    def _add(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            self._entries.pop(entry.campaign, None)
            if entry.said:
                self._entries[entry.campaign] = entry
            for template in entry.templates:
                self._campaigns.remember(template, entry.campaign)
                for end in (template.head, template.tail):
                    self._ends[end >> 64 - _FILTER_BITS] = True
