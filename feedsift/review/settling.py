"""Acts on new labels: notes their campaigns as due, and keeps the watch table current."""

import time
from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy import bindparam, func, select

from feedsift.errors import Unavailable
from feedsift.labels.answers import answer_lifetime_ms
from feedsift.labels.records import Label, decode_label
from feedsift.labels.submissions import UNNAMED
from feedsift.pipeline.watch import Entry
from feedsift.registry.watch_feed import WatchWriter
from feedsift.review.answered import Answered
from feedsift.review.entities import REREAD_MS, Entities
from feedsift.review.history import verdict_of
from feedsift.review.posts import posts_by_id
from feedsift.review.projection import Changes, Projection
from feedsift.review.standing import key_of
from feedsift.review.tables import IS_UNAPPLIED, labels
from feedsift.text.templates import Template, sender_of, templates_of
from feedsift.times import now_ms

STEP = 500
RELOAD_S = 3600  # drops expired answers from memory, and from the watch table
RETRY_S = 5


class Settling:
    def __init__(self, projection: Projection, watch: WatchWriter) -> None:
        self._projection, self._watch = projection, watch
        self._store = projection.services.store
        self._keep_ms = projection.services.settings.learning.keep_ms
        self._reload_at = self._retry_at = 0.0
        self._is_stale, self._has_erased = True, False
        self._reload()

    def step(self) -> bool:
        """False if every label in the store has been applied."""
        with self._store.reading() as db:
            rows = db.execute(
                select(labels).where(IS_UNAPPLIED).order_by(labels.c.offset).limit(STEP)
            ).all()
        if not rows:
            return False
        projection, answered = self._projection, self._projection.answered
        found = [label for row in rows if row.record and (label := decode_label(row.record))]
        settling = [label for label in found if not label.entity and self._settles(label)]
        campaigns = self._place(settling)
        for name in {row.id.decode() for row in rows} - campaigns.keys():
            answered.remove(name)
        recent = [one for one in settling if one.written_at > now_ms() - self._keep_ms]
        changes = projection.take_in(
            (verdict_of(one) for one in recent if not one.id.startswith(UNNAMED)), {}
        )
        touched = {*campaigns.values(), *(row.applied_campaign for row in rows)} - {None}
        for campaign in touched:
            changes.make_due(campaign)
        erased = [row.id.decode() for row in rows if row.record is None]
        campaigns |= self._settle_entities([one for one in found if one.entity], erased, changes)
        projection.label_offset = max(projection.label_offset, rows[-1].offset)
        done = [
            {"key": row.id, "seen": row.offset, "now": campaigns.get(row.id.decode())}
            for row in rows
        ]
        same = labels.c.id == bindparam("key"), labels.c.offset == bindparam("seen")
        with projection.writing() as db:
            projection.write(db, changes)
            noted = labels.update().values(applied_campaign=bindparam("now"))
            db.execute(noted.where(same[0]), done)
            db.execute(
                labels.update().where(*same).values(applied=True, campaign=bindparam("now")), done
            )
            db.execute(labels.delete().where(*same, labels.c.record.is_(None)), done)
        if any(row.record is None for row in rows):  # its wording must leave Redis
            self._is_stale = self._has_erased = True
        if self._is_stale:
            self.keep_watch()
            return True
        self.send(answered.entries(touched))
        return True

    def send(self, entries: Sequence[Entry] = ()) -> None:
        """These changes of the watch table, and those of its entities."""
        try:
            self._watch.update([*entries, *self._projection.entities.take_changes()])
        except Unavailable:
            self._is_stale = True

    def keep_watch(self) -> None:
        """Send the whole table if Redis may not have it. Review goes on while Redis is away."""
        if time.monotonic() >= self._reload_at:
            self._reload()
        if time.monotonic() >= self._retry_at:
            self._retry_at = time.monotonic() + RETRY_S
            with suppress(Unavailable):
                if self._is_stale or not self._watch.is_current():
                    answered, entities = self._projection.answered, self._projection.entities
                    self._watch.replace(answered.whole_table() + entities.whole_table())
                if self._has_erased:
                    self._watch.purge()
                self._is_stale, self._has_erased, self._retry_at = False, False, 0

    def _settle_entities(
        self, answered: list[Label], erased: list[str], changes: Changes
    ) -> dict[str, int]:
        """Gives the key of each that was answered."""
        projection, entities = self._projection, self._projection.entities
        for entity in filter(entities.__contains__, erased):
            entities.answer(entity, None)
            entities.close_wave(entity)
            changes.waves[entity] = None
            projection.reconsider(entity, changes)
        for label in answered:
            was_blocked = entities.is_blocked(label.id)
            entities.answer(label.id, label)
            projection.reconsider(label.id, changes)
            is_recent = label.written_at > now_ms() - REREAD_MS  # a new store meets old ones
            if is_recent and entities.is_blocked(label.id) and not was_blocked:
                changes.rereads[label.id] = entities.unwatched(label)
        return {label.id: key_of(label.id) for label in answered}

    def _settles(self, label: Label) -> bool:
        is_erased = self._projection.erased.covers(label.id, label.post, label.at)
        return label.settles and label.written_at > self._horizon() and not is_erased

    def _horizon(self) -> int:
        """An answer matters until the last post that it decided has left the store."""
        return now_ms() - answer_lifetime_ms(self._keep_ms) - self._keep_ms

    def _place(self, settling: list[Label]) -> dict[str, int]:
        """A label's campaign is found anew, since a release or a rebuild may name it otherwise."""
        with self._store.reading() as db:
            stored = posts_by_id(db, [label.id for label in settling])
        campaigns = {}
        for label, template in zip(settling, _templates(settling), strict=True):
            post = stored.get(label.id)
            if post and post.history and post.history.text == label.text:
                campaigns[label.id] = post.campaign
            else:
                campaigns[label.id] = self._projection.campaign_of(label.post, template)
            self._projection.answered.put(label, template, campaigns[label.id])
        return campaigns

    def _reload(self) -> None:
        answered, applied = Answered(self._keep_ms), labels.c.applied.is_(True)
        query = select(labels.c.record, labels.c.campaign).order_by(labels.c.written_at)
        query = query.where(
            applied, labels.c.campaign.is_not(None), labels.c.written_at > self._horizon()
        )
        with self._store.reading() as db:
            entities = Entities(self._projection.services.settings, db)
            for rows in db.execute(query).partitions(STEP):
                found = [
                    (label, row.campaign) for row in rows if (label := decode_label(row.record))
                ]
                for (label, campaign), template in zip(
                    found, _templates([one for one, _ in found]), strict=True
                ):
                    if label.entity:
                        entities.answer(label.entity, label)
                    else:
                        answered.put(label, template, campaign)
            last = db.execute(select(func.max(labels.c.offset))).scalar()
        self._projection.answered, self._projection.entities = answered, entities
        self._projection.label_offset = -1 if last is None else last
        self._reload_at, self._is_stale = time.monotonic() + RELOAD_S, True


def _templates(every: Sequence[Label]) -> list[Template]:
    return templates_of([one.text for one in every], [sender_of(one.as_post()) for one in every])
