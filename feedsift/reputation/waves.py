"""Counts the digests, and opens a wave for each entity that behaves like a scam."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np
from sqlalchemy import select

from feedsift.errors import FeedsiftError
from feedsift.pipeline.digests import concealed, decode_digest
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

SEARCHED = 300_000  # posts, for the name behind a hash
EXAMPLES = 20
SAVE_S, SAVED_AT_ONCE = 2, 1000


class Waves:
    """After a restart it rebuilds the counts from the digests topic, which holds a day of them."""

    def __init__(
        self, services: Services, rereader: Rereader, pipeline: Callable[[], Pipeline]
    ) -> None:
        self._services, self._rereader, self._pipeline = services, rereader, pipeline
        self._counts, self._position, self._save_at = Counts(), 0, 0.0
        self._unnamed: set[int] = set()
        self._sent: dict[str, int] = {}  # and when; a store that lags does not have them yet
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
        self._position *= self._position <= end  # else the topic was made anew
        if self._position < end:
            records, reached = broker.read("digests", {0: self._position})
            self._position, self._has_changes = reached[0], True
            for digest in filter(None, (decode_digest(one.value or b"") for one in records)):
                found = self._counts.add(digest)
                self._unnamed.update(found if digest.at > now_ms() - REREAD_MS else ())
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
        recent = self._rereader.latest(SEARCHED, now_ms() - REREAD_MS, now_ms())
        for posts in recent if room > 0 else ():
            for key, entity, rows in list(self._named(posts)):
                if room > 0 and self._is_news(entity):
                    self._rereader.send(posts, rows[:EXAMPLES], self._pipeline(), entity=entity)
                    log.info("a wave is open for review")
                    self._sent[entity], room = now_ms(), room - 1
                self._unnamed.discard(key)
            if not (self._unnamed and room):
                break
        self._unnamed.clear()

    def _named(self, posts: Posts) -> Iterator[tuple[int, str, list[int]]]:
        """Find the entities behind the waves' hashes. Contacts come first, so that a ring of
        accounts opens one wave and not one for each account."""
        prefix, batch, contacts = self._services.settings.prefix, posts.batch, posts.mentions.keys
        sources, authors = batch.column("source"), batch.column("author")
        rows = np.append(contacts.rows, np.arange(len(batch)))
        plain = np.append(contacts.keys, sender_keys(sources, posts.mentions.author_keys[0]))
        keys = concealed(prefix, plain)
        for key in sorted(self._unnamed.intersection(keys.tolist()), key=lambda one: -(one & ROLE)):
            own = np.unique(rows[keys == key]).tolist()
            names = [sender_entity(sources[own[0]], authors[own[0]])]
            if key & ROLE != SENDER:
                names = list(map(entity_of, read(batch.texts[own[0]]).contacts))
            for name in names:
                with suppress(FeedsiftError):
                    if counted_key(entity := entity_named(name)) == plain[keys == key][0]:
                        yield key, entity, own
                        break

    def _is_news(self, entity: str) -> bool:
        key, keep_ms = key_of(entity), self._services.settings.learning.keep_ms
        is_open = select(waves).where(waves.c.campaign == key).exists()
        with self._services.store.reading() as db:
            return not db.execute(select(is_open | has_answer(key, keep_ms))).scalar()
