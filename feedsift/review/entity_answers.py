"""Looking at a sender or a contact, and answering for all of its posts."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection, select

from feedsift.errors import FeedsiftError
from feedsift.labels.answers import answer_lifetime_ms
from feedsift.labels.records import FORMAT, Answer, Label
from feedsift.labels.submissions import (
    NOTHING_GIVEN,
    Given,
    Submission,
    answered,
    check_labels,
    check_name,
)
from feedsift.review.answering import Labels, refuse_a_conflict
from feedsift.review.entities import has_answer
from feedsift.review.entity_activity import Activity, Mask, activity_of
from feedsift.review.entity_counts import ESTABLISHED, EntityCounts, counts_of
from feedsift.review.label_index import labels_by_id, next_time
from feedsift.review.standing import key_of
from feedsift.review.tables import labels, leases, waves
from feedsift.text.entities import entity_named, is_shared
from feedsift.text.templates import in_hex
from feedsift.times import now_ms


class Profile(Struct):
    """`labels` is what stands until `expires_at`. Blocking an `established` one takes a
    confirmation."""

    entity: str
    counts: EntityCounts | None
    established: bool
    wave: bool  # it is an open wave without an answer
    labels: dict[str, bool] = {}
    expires_at: int | None = None
    answers: tuple[Answer, ...] = ()
    last_answer: str | None = None


class Unconfirmed(FeedsiftError):
    def __init__(self, profile: Profile) -> None:
        clean = profile.counts.clean_posts if profile.counts else 0
        why = f"has a clean past of {clean:,} posts" if clean >= ESTABLISHED else "is used by many"
        super().__init__(
            f"{profile.entity} {why}, and a scam may only name or forge it; a yes flags all of "
            "its posts, so it must be confirmed"
        )
        self.profile = profile


class EntityAnswers:
    """An entity's answers are its label, so `Labels` lists and undoes them by the entity's name."""

    def __init__(self, source: Labels) -> None:
        self._labels, self._services, self._settings = source, source.services, source.settings

    def profile(self, spelling: str) -> Profile:
        entity = entity_named(spelling)
        self._services.label_index.catch_up()
        with self._services.store.reading() as db:
            return self._profiles(db, [entity])[0]

    def activity(self, spelling: str, mask: Mask) -> Activity:
        with self._services.store.reading() as db:
            return activity_of(db, self._settings.prefix, entity_named(spelling), mask)

    def listing(self, limit: int, offset: int = 0) -> list[Profile]:
        """Open waves, the newest first; then entities whose answer stands, the latest first."""
        keep_ms, count = self._settings.learning.keep_ms, offset + limit
        waiting = select(waves.c.entity).where(~has_answer(waves.c.campaign, keep_ms))
        is_recent = labels.c.written_at > now_ms() - answer_lifetime_ms(keep_ms)
        answered = select(labels.c.id).where(labels.c.is_entity, labels.c.stands, is_recent)
        self._services.label_index.catch_up()
        with self._services.store.reading() as db:
            names = [
                *db.execute(waiting.order_by(waves.c.at.desc()).limit(count)).scalars(),
                *db.execute(answered.order_by(labels.c.written_at.desc()).limit(count)).scalars(),
            ]
            return self._profiles(db, [name.decode() for name in names[offset:count]])

    def give(
        self,
        spelling: str,
        answers: Mapping[str, Any],
        by: str,
        given: Given = NOTHING_GIVEN,
        confirm: bool = False,
    ) -> Label:
        entity, said = entity_named(spelling), check_labels(answers, self._labels.detectors())
        post, key = {"id": entity, "text": entity}, key_of(entity)
        one = Submission(entity, post, said, given=replace(given, scope="campaign"))
        with self._services.label_index.writing() as db:
            label = labels_by_id(db, [entity]).get(entity)
            if label and not label.entity:
                raise FeedsiftError(f"a labelled post has the id {entity}; erase its label first")
            if label and any(answer.id == given.id for answer in label.answers):
                return label  # a retry
            (profile,) = self._profiles(db, [entity])
            if profile.established and any(said.values()) and not confirm:
                raise Unconfirmed(profile)
            label = label or Label(FORMAT, entity, post, in_hex(key), (), 0, entity=entity)
            at, why = next_time(db), label.why or ("wave" if profile.wave else None)
            if not profile.labels:  # undo expired answers, which a new `written_at` would revive
                label = label.without(label.standing, by, at)
            label = replace(label, written_at=at, why=why)
            refuse_a_conflict(one, by, [label])
            label = answered(label, one, check_name(by), settles=True)
            self._services.label_index.write(db, {entity: label})
            db.execute(leases.delete().where(leases.c.campaign == key))
        return label

    def _profiles(self, db: Connection, entities: list[str]) -> list[Profile]:
        keep_ms = self._settings.learning.keep_ms
        waiting = select(waves.c.campaign).where(~has_answer(waves.c.campaign, keep_ms))
        own_waves = waiting.where(waves.c.campaign.in_(map(key_of, entities)))
        open_waves, labelled = set(db.execute(own_waves).scalars()), labels_by_id(db, entities)
        profiles = []
        for entity in entities:
            counts, label = counts_of(db, self._settings.prefix, entity), labelled.get(entity)
            established = is_shared(entity) or bool(counts and counts.clean_posts >= ESTABLISHED)
            profiles.append(
                one := Profile(entity, counts, established, key_of(entity) in open_waves)
            )
            if label and label.entity:
                one.answers, until = label.answers, label.written_at + answer_lifetime_ms(keep_ms)
                if label.standing and until > now_ms():
                    one.labels, one.expires_at = label.labels, until
                    one.last_answer = label.standing[-1].id
        return profiles
