"""An index of entities, and the look-up of a batch's senders and contacts in it.

A look-up has two steps. A clue, which is a hash that the scoring pass computes, finds the few posts
that may name an entity. Those posts are then parsed in Python to make sure.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from feedsift.text.contacts import Reading
from feedsift.text.entities import (
    clues_of,
    contact_names,
    forms,
    path_depth,
    percent_decoded,
    readings,
    sender_names,
)
from feedsift.text.keys import (
    MORE_DIGITS,
    ODD,
    REREAD,
    ROLE,
    UNSURE,
    ContactKeys,
    Keys,
    contact_keys,
    name_keys,
)

_STEP = 10_000  # entities, so that building a large index takes little more memory than it keeps
_SLOT_BITS = 2  # at least four bytes of the filter for each clue


class EntityIndex:
    """Holds hashes and no names: 30 to 45 bytes for each entity. Entities count from 0."""

    def __init__(self, entities: Iterable[str]) -> None:
        self.has_senders, self._size = False, 0
        self.depth = 0  # of its longest path, past which a link need not be looked up
        clues, hashes, numbers = ([np.empty(0, kind)] for kind in (np.int64, np.int64, np.int32))
        remaining = iter(entities)
        while step := list(islice(remaining, _STEP)):
            found = list(map(forms, step))
            clues.append(np.unique(clues_of(step)))
            hashes.append(np.array([hash(form) for own in found for form in own], np.int64))
            own_numbers = np.arange(self._size, self._size + len(step), dtype=np.int32)
            numbers.append(own_numbers.repeat(list(map(len, found))))
            self.has_senders |= any(one.startswith(("sender:", "phone:")) for one in step)
            self.depth = max(self.depth, *map(path_depth, step))
            self._size += len(step)
        self._clues: Keys = np.concatenate(clues)
        self._hashes: Keys = np.concatenate(hashes)
        del clues, hashes
        self._clues.sort()
        self._numbers = np.concatenate(numbers)[self._hashes.argsort()]
        self._hashes.sort()
        bits = max(len(self._clues), 1024).bit_length() + _SLOT_BITS
        self._shift, self._filter = 64 - bits, np.zeros(1 << bits, np.uint8)
        np.bitwise_or.at(self._filter, *self._bits(self._clues))

    def __len__(self) -> int:
        return self._size

    def hits(self, keys: Keys) -> NDArray[np.intp]:
        """The positions of the keys that are clues, or that end in a shorter listed number."""
        slots, masks = self._bits(keys)
        maybe = np.flatnonzero(self._filter[slots] & masks)
        wanted = np.stack([keys[maybe], keys[maybe] & ~MORE_DIGITS], axis=1)
        found = self._clues.take(self._clues.searchsorted(wanted), mode="clip")
        return maybe.compress((found == wanted).any(axis=1))

    def _bits(self, keys: Keys) -> tuple[Keys, NDArray[np.uint8]]:
        """Each key's byte of the filter, and its bit there."""
        return keys >> self._shift, np.uint8(1) << (keys >> self._shift - 3 & 7).astype(np.uint8)

    def find(self, names: Iterable[str]) -> Iterator[tuple[int, str]]:
        """Each entity that one of these names finds, and that name."""
        names = list(dict.fromkeys(names))
        keys = list(map(hash, names))
        starts = self._hashes.searchsorted(np.array(keys, np.int64)).tolist()
        for name, key, at in zip(names, keys, starts, strict=True):
            while at < len(self._hashes) and self._hashes[at] == key:
                yield int(self._numbers[at]), name.replace(":~", ":", 1)
                at += 1


class Mentions:
    """The senders and contacts of some posts. `keys` saves reading them again."""

    def __init__(
        self,
        texts: Sequence[str],
        sources: Sequence[str | None],
        authors: Sequence[object],
        keys: ContactKeys | None = None,
    ) -> None:
        self.keys = contact_keys(texts) if keys is None else keys
        self._texts, self._sources, self._authors = texts, sources, authors
        self._readings: dict[int, tuple[Reading, Reading]] = {}

    @cached_property
    def author_keys(self) -> tuple[Keys, Keys]:
        return column_keys(self._authors)

    def of(self, rows: Sequence[int]) -> "Mentions":
        """Of these rows alone, which are in order."""
        columns: list[Sequence[Any]] = [self._texts, self._sources, self._authors]
        kept = self.keys.where(np.isin(self.keys.rows, rows))
        keys = ContactKeys(np.searchsorted(rows, kept.rows).astype(np.int32), kept.keys)
        texts, sources, authors = ([column[row] for row in rows] for column in columns)
        return Mentions(texts, sources, authors, keys)

    def readings(self, row: int) -> tuple[Reading, Reading]:
        self._read([row])
        return self._readings[row]

    def sender_names(self, row: int) -> Iterable[str]:
        author = self._authors[row]
        return () if author is None or author == "" else sender_names(self._sources[row], author)

    def candidates(self, index: EntityIndex) -> list[int]:
        """The rows that `named` may give, found without reading a text."""
        return sorted({*self._with_contacts(index), *self._with_senders(index)})

    def named(self, index: EntityIndex) -> dict[int, list[tuple[int, str]]]:
        """By row, the index's entities that the post names or is from, as `find` gives them."""
        found: dict[int, list[tuple[int, str]]] = {}
        if not (len(index) and self._texts):
            return found
        self._read(rows := self._with_contacts(index))
        for row in rows:
            contacts = {one: None for reading in self.readings(row) for one in reading.contacts}
            names = (name for one in contacts for name in contact_names(one, index.depth))
            found[row] = list(index.find(names))
        for row in self._with_senders(index):
            found.setdefault(row, []).extend(index.find(self.sender_names(row)))
        return {row: own for row, own in found.items() if own}

    def _read(self, rows: Iterable[int]) -> None:
        if new := [row for row in rows if row not in self._readings]:
            self._readings.update(zip(new, readings([self._texts[at] for at in new]), strict=True))

    def _with_contacts(self, index: EntityIndex) -> set[int]:
        (rows, clues), odd = self._clues
        return odd.union(rows[index.hits(clues)].tolist())

    def _with_senders(self, index: EntityIndex) -> Iterable[int]:
        return index.hits(self.author_keys[1]).tolist() if index.has_senders else []

    @cached_property
    def _clues(self) -> tuple[ContactKeys, set[int]]:
        """The clues of both readings of each post, and the rows to parse whatever their clues."""
        texts, parts = self._texts, [self.keys]
        unsure = self.keys.where(self.keys.keys & ROLE == UNSURE)
        for literal, rows in ((True, unsure.rows), (False, unsure.rows[unsure.keys & REREAD > 0])):
            if len(rows := np.unique(rows)):
                found = contact_keys([percent_decoded(texts[at]) for at in rows.tolist()], literal)
                parts.append(ContactKeys(rows[found.rows], found.keys))
        every = ContactKeys.joined(parts)
        return every, set(every.rows[every.keys & ROLE == ODD].tolist())


def column_keys(values: Sequence[object]) -> tuple[Keys, Keys]:
    """The `name_keys` of strings and integers. A missing one is empty."""
    if values.count(None) == len(values):
        return np.zeros(len(values), np.int64), np.zeros(len(values), np.int64)
    with suppress(TypeError):
        return name_keys(values)  # type: ignore[arg-type]
    return name_keys(["" if value is None else str(value) for value in values])
