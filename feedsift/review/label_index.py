"""The store's copy of the `labels` topic. Each reader brings it up to date before it reads."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import msgspec
from sqlalchemy import Connection, Select, func, select

from feedsift.labels.answers import answer_lifetime_ms
from feedsift.labels.erased import conceal
from feedsift.labels.records import Label, decode_label
from feedsift.labels.topic import Change, LabelTopic
from feedsift.review.posts import in_steps
from feedsift.review.store import Store, put, read_cursor, upsert, write_cursor
from feedsift.review.tables import answerers, labels
from feedsift.settings import Settings
from feedsift.text.templates import from_hex
from feedsift.times import now_ms

ALL_LABELS = select(labels.c.record).where(labels.c.record.is_not(None))
_ERASED = {"record": None, "author": None, "stands": False, "sampled": False, "applied": False}


def read_labels(db: Connection, query: Select[Any]) -> list[Label]:
    """`query` narrows `ALL_LABELS`."""
    return list(filter(None, map(decode_label, db.execute(query).scalars())))


def labels_by_id(db: Connection, ids: Iterable[str]) -> dict[str, Label]:
    steps = in_steps(name.encode(errors="replace") for name in ids)
    found = (read_labels(db, ALL_LABELS.where(labels.c.id.in_(step))) for step in steps)
    return {label.id: label for step in found for label in step}


def labels_by_campaign(
    db: Connection, campaigns: Iterable[int], keep_ms: int | None
) -> dict[int, list[Label]]:
    """With `keep_ms`, only those whose answers have not expired."""
    recent = labels.c.written_at > (now_ms() - answer_lifetime_ms(keep_ms) if keep_ms else 0)
    query, found = ALL_LABELS.add_columns(labels.c.campaign).where(recent), dict[int, list[Label]]()
    for step in in_steps(campaigns):
        for record, campaign in db.execute(query.where(labels.c.campaign.in_(step))):
            found.setdefault(campaign, []).extend(filter(None, [decode_label(record)]))
    return found


def next_time(db: Connection) -> int:
    """Now, but later than every stored record, since machines' clocks may differ."""
    return max(now_ms(), (db.execute(select(func.max(labels.c.written_at))).scalar() or 0) + 1)


class LabelIndex:
    def __init__(self, settings: Settings, store: Store, topic: LabelTopic) -> None:
        self._prefix, self._store, self._topic = settings.prefix, store, topic

    def catch_up(self) -> None:
        with self._store.reading() as db:
            if self._position(db) == self._topic.end():
                return
        with self.writing():
            pass

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction in which the copy is current, and in which nobody else writes a label."""
        while True:
            with self._store.writing() as db:
                position, end = self._position(db), self._topic.end()
                if position is None or position > end:  # the store has not seen this topic
                    db.execute(labels.update().values(**_ERASED, offset=-1))
                    db.execute(answerers.delete())
                    self._index(db, position := 0, [])
                if position >= end:
                    yield db
                    return
                self._index(db, *self._topic.read(position))

    def write(self, db: Connection, changed: Mapping[str, Label | None]) -> None:
        """Call it inside `writing`. Returns once Kafka has the records."""
        if changed:
            start = self._position(db) or 0
            self._topic.write(changed)
            if (end := self._topic.end()) - start == len(
                changed
            ):  # else the next catch-up reads them
                self._index(
                    db, end, list(map(Change, range(start, end), changed, changed.values()))
                )

    def _position(self, db: Connection) -> int | None:
        return read_cursor(db, "labels", self._topic.id()).get(0)

    def _index(self, db: Connection, position: int, changes: list[Change]) -> None:
        latest = {change.id.encode(): change for change in changes}
        erased = [name for name, change in latest.items() if change.label is None]
        for step in in_steps(erased):
            db.execute(labels.update().where(labels.c.id.in_(step)).values(**_ERASED))
            db.execute(answerers.delete().where(answerers.c.id.in_(step)))
        kept = [(name, offset, label) for name, (offset, _, label) in latest.items() if label]
        put(db, labels, [self._row(*each) for each in kept])
        if names := [
            {"id": name, "name": one.by} for name, _, label in kept for one in label.answers
        ]:
            db.execute(upsert(db, answerers).on_conflict_do_nothing(), names)
        write_cursor(db, "labels", self._topic.id(), {0: position})

    def _row(self, name: bytes, offset: int, label: Label) -> dict[str, Any]:
        author = label.post.get("author")
        return {
            "id": name,
            "offset": offset,
            "written_at": label.written_at,
            "stands": bool(label.standing),
            "is_entity": bool(label.entity),
            "sampled": label.sampled() is not None,
            "author": None if author is None else conceal(self._prefix, author),
            "campaign": from_hex(label.campaign) if label.settles else None,
            "applied": not label.settles,
            "record": msgspec.json.encode(label),
        }
