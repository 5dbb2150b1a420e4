"""Counts the digests, and opens a wave for each entity that behaves like a scam."""

import logging
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np
from sqlalchemy import select

from feedsift.errors import FeedsiftError
from feedsift.pipeline.digests import decode_digest, salted
from feedsift.pipeline.step import Pipeline
from feedsift.reputation.counts import Counts
from feedsift.reputation.rereading import Posts, Rereader
from feedsift.review.entities import REREAD_MS, WAVE_MS, has_answer
from feedsift.review.services import Services
from feedsift.review.standing import key_of
from feedsift.review.store import put
from feedsift.review.tables import counts, waves
from feedsift.text import read
from feedsift.text.entities import counted_key, entity_named, entity_of, sender_entity, sender_keys
from feedsift.text.keys import ROLE, SENDER
from feedsift.times import now_ms

log = logging.getLogger(__name__)

EXAMPLES = 20
SAVE_S, SAVED_AT_ONCE = 2, 1000


class Waves:
    """After a restart it rebuilds the counts from the digests topic, which holds a day of them."""

    def __init__(
        self, services: Services, rereader: Rereader, pipeline: Callable[[], Pipeline]
    ) -> None:
        self._services, self._rereader, self._pipeline = services, rereader, pipeline
        self._counts, self._position, self._save_at = Counts(), 0, 0.0
        self._unnamed: dict[int, tuple[int, int]] = {}  # by key: a post's partition and offset
        self._sent: dict[str, int] = {}  # when each was sent; the store may not have it yet
        self._has_changes = self._is_capped = False

    @property
    def state(self) -> str:
        if self._is_capped:
            return "paused, since learning.waves_per_day is reached"
        return "on" if self._counts.is_warm else "warming up"

    def step(self) -> bool:
        """False if there is nothing more to do just now."""
        broker = self._services.broker
        end = broker.ends("digests")[0]
        if self._position > end:  # the topic was recreated
            self._position = 0
        if self._position < end:
            records, reached = broker.read("digests", {0: self._position})
            self._position, self._has_changes = reached[0], True
            for digest in filter(None, (decode_digest(one.value or b"") for one in records)):
                found = self._counts.add(digest)[["entity", "partition", "offset"]].tolist()
                if digest.at > now_ms() - REREAD_MS:
                    self._unnamed |= {key: (partition, at) for key, partition, at in found}
        if time.monotonic() >= self._save_at:
            if self._has_changes:
                self._save()
            if self._unnamed:
                self._open_waves()
        return self._position < end

    def _save(self) -> None:
        rows = self._counts.take_changes(SAVED_AT_ONCE)
        with self._services.store.writing() as db:
            put(db, counts, rows)
        self._has_changes, self._save_at = len(rows) == SAVED_AT_ONCE, time.monotonic() + SAVE_S

    def _open_waves(self) -> None:
        with self._services.store.reading() as db:
            today = select(waves.c.entity).where(waves.c.at > now_ms() - WAVE_MS)
            opened = {entity.decode() for entity in db.execute(today).scalars()}
        self._sent = {name: at for name, at in self._sent.items() if at > now_ms() - WAVE_MS}
        room = self._services.settings.learning.waves_per_day - len(opened.union(self._sent))
        self._is_capped = room <= 0
        partitions = {} if self._is_capped else self._rereader.partitions()
        # Contacts go first, so that a ring's accounts do not use up the day's waves.
        for key in sorted(self._unnamed, key=lambda key: key & ROLE == SENDER):
            partition, offset = self._unnamed[key]
            if room > 0 and partition in partitions:
                room -= self._open_wave(key, self._rereader.around(partitions[partition], offset))
            del self._unnamed[key]

    def _open_wave(self, key: int, blocks: Iterable[Posts]) -> bool:
        for posts in blocks:
            if found := self._named(key, posts):
                entity, rows = found
                if is_news := self._is_news(entity):
                    self._rereader.send(posts, rows[:EXAMPLES], self._pipeline(), entity=entity)
                    log.info("a wave is open for review")
                    self._sent[entity] = now_ms()
                return is_news
        log.warning("a wave is not opened, since its sender or contact cannot be named")
        return False

    def _named(self, key: int, posts: Posts) -> tuple[str, list[int]] | None:
        """The entity behind a wave's hash, and the rows that have it."""
        batch, (rows, plain) = posts.batch, posts.mentions.keys
        sources, authors = batch.column("source"), batch.column("author")
        if is_sender := key & ROLE == SENDER:
            rows = np.arange(len(batch), dtype=np.int32)
            plain = sender_keys(sources, posts.mentions.author_keys[0])
        has_key = salted(self._services.settings.prefix, plain) == key
        if not (own := np.unique(rows[has_key]).tolist()):
            return None
        if is_sender:
            names = [sender_entity(sources[own[0]], authors[own[0]])]
        else:
            names = list(map(entity_of, read(batch.texts[own[0]]).contacts))
        for name in names:
            with suppress(FeedsiftError):
                entity = entity_named(name)
                if plain[has_key][0] in map(counted_key, (entity, _in_punycode(entity))):
                    return entity, own
        return None

    def _is_news(self, entity: str) -> bool:
        key, keep_ms = key_of(entity), self._services.settings.learning.keep_ms
        is_open = select(waves).where(waves.c.campaign == key).exists()
        with self._services.store.reading() as db:
            return not db.execute(select(is_open | has_answer(key, keep_ms))).scalar()


def _in_punycode(entity: str) -> str:
    """A domain is counted as it was written, and named in Unicode."""
    with suppress(UnicodeError):
        return "domain:" + entity.removeprefix("domain:").encode("idna").decode()
    return entity
