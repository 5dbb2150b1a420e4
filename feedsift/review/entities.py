"""The answered entities and the open waves, as the feeder holds them."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, select

from feedsift.labels.answers import answer_lifetime_ms, campaign_answers
from feedsift.labels.records import Label
from feedsift.pipeline.answers import Said
from feedsift.pipeline.watch import Entry
from feedsift.review import search
from feedsift.review.history import PostFields
from feedsift.review.queries import names_of
from feedsift.review.standing import NOTHING_NAMED, Named, key_of
from feedsift.review.tables import labels, posts, waves, words
from feedsift.settings import Settings
from feedsift.text.index import EntityIndex, Mentions
from feedsift.times import DAY_MS, HOUR_MS, now_ms

REREAD_MS = HOUR_MS  # how far back the inputs are searched for an entity's posts
WAVE_MS = DAY_MS  # how long a wave stays open
WATCH_DELAY_MS = 2000  # how long a change of the watch table may take to reach the workers
WAVES_DETAIL = "waves"  # in a trainer's presence


class Wave(NamedTuple):
    at: int
    watched_at: int  # from when workers send the store its posts


def has_answer(key: Any, keep_ms: int) -> ColumnElement[bool]:
    is_recent = labels.c.written_at > now_ms() - answer_lifetime_ms(keep_ms)
    return select(labels).where(labels.c.campaign == key, labels.c.stands, is_recent).exists()


class Entities:
    def __init__(self, settings: Settings, db: Connection) -> None:
        self._prefix, self._keep_ms = settings.prefix, settings.learning.keep_ms
        self._said: dict[str, list[Said]] = {}
        opened = db.execute(select(waves).order_by(waves.c.at))
        self._waves = {row.entity.decode(): Wave(row.at, row.watched_at) for row in opened}
        self._index: tuple[list[str], EntityIndex] | None = None
        self._changed: set[str] = set()

    def __contains__(self, entity: str) -> bool:
        return entity in self._said

    def answer(self, entity: str, label: Label | None) -> None:
        """None removes its answers."""
        self._said.pop(entity, None)
        if label:
            self._said[entity] = list(campaign_answers([label], self._keep_ms).values())
        self._change(entity)

    def is_blocked(self, entity: str) -> bool:
        return any(said.value for said in self._current(entity))

    def unwatched(self, label: Label) -> tuple[int, int]:
        """The time range in which the store may lack posts of the entity that this label blocks."""
        wave, now = self._waves.get(label.id), now_ms()
        since = min(label.written_at, wave.at if wave else now) - REREAD_MS
        until = wave.watched_at if wave and len(label.answers) == 1 else now
        return since, until + WATCH_DELAY_MS

    def has_wave(self, entity: str) -> bool:
        return entity in self._waves

    def open_wave(self, entity: str, at: int) -> Wave:
        self._waves[entity] = Wave(at, now_ms())
        self._change(entity)
        return self._waves[entity]

    def close_old_waves(self) -> list[str]:
        old = [entity for entity, wave in self._waves.items() if wave.at < now_ms() - WAVE_MS]
        for entity in old:
            self.close_wave(entity)
        return old

    def close_wave(self, entity: str) -> None:
        self._waves.pop(entity, None)
        self._change(entity)

    def named_by(self, some: Sequence[PostFields]) -> list[Named]:
        """For each post, its entities' answers, and the oldest open wave among them."""
        found = [NOTHING_NAMED] * len(some)
        if not (some and (self._said or self._waves)):
            return found
        if self._index is None:
            names = list(dict.fromkeys([*self._waves, *self._said]))
            self._index = names, EntityIndex(names)
        names, index = self._index
        sources, authors = [one.get("source") for one in some], [one.get("author") for one in some]
        mentions = Mentions([one["text"] for one in some], sources, authors)
        for row, own in mentions.named(index).items():
            named = [names[number] for number in sorted({number for number, _ in own})]
            said = [one for name in named for one in self._said.get(name, ())]
            found[row] = Named(said, next(filter(self._is_waiting, named), None))
        return found

    def campaigns_of(self, db: Connection, entity: str) -> list[int]:
        """Campaigns with a stored post that may name the entity, or that is filed under it."""
        terms = names_of(entity, self._prefix).terms
        matching = select(words.c.rowid).where(search.with_any_term(db, terms))
        campaigns = select(posts.c.campaign)
        found = campaigns.where(posts.c.seq.in_(matching)).union(
            campaigns.where(posts.c.entity == key_of(entity))
        )
        return list(db.execute(found).scalars())

    def take_changes(self) -> list[Entry]:
        changed, self._changed = self._changed, set()
        return self._entries(changed)

    def whole_table(self) -> list[Entry]:
        every = self._entries({*self._waves, *self._said})
        return [entry for entry in every if entry.said or entry.is_wave]

    def _entries(self, entities: Iterable[str]) -> list[Entry]:
        """The watch table holds only yeses, since a no on an entity passes no later post."""
        return [
            Entry(
                key_of(name),
                said={one.detector: one for one in self._current(name) if one.value},
                entity=name,
                is_wave=self._is_waiting(name),
            )
            for name in entities
        ]

    def _current(self, entity: str) -> list[Said]:
        return [said for said in self._said.get(entity, ()) if said.until > now_ms()]

    def _is_waiting(self, entity: str) -> bool:
        return entity in self._waves and not self._current(entity)

    def _change(self, entity: str) -> None:
        self._index = None
        self._changed.add(entity)
