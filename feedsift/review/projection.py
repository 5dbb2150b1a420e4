"""Turns records of `flagged` and `review` into changes of the store. Only the feeder does this."""

import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from sqlalchemy import Connection, case, select

from feedsift.labels.erased import Erased, conceal
from feedsift.pipeline.thread_campaigns import is_thread, thread_template
from feedsift.review import search
from feedsift.review.answered import Answered
from feedsift.review.bursts import Burst, Bursts
from feedsift.review.entities import WAVE_MS, Entities, Wave
from feedsift.review.history import History, StoredVerdict
from feedsift.review.posts import (
    ALL_POSTS,
    DELETED_PLACE,
    StoredPost,
    delete_posts,
    in_steps,
    insert_posts,
    posts_by_id,
    read_posts,
    update_posts,
)
from feedsift.review.services import Services
from feedsift.review.standing import Named, Outcome, Rulebook, key_of
from feedsift.review.store import add_to_counter, put, read_counters, set_counters, upsert
from feedsift.review.tables import IS_SAMPLED, SEQ_BITS, bursts, due, posts, rereads, waves
from feedsift.schema import DELETED_AUTHOR, MAX_ID_LENGTH
from feedsift.text.campaigns import Campaigns
from feedsift.text.phones import number_of
from feedsift.text.search import search_words
from feedsift.text.templates import Template, templates_of
from feedsift.times import now_ms

RECALLED = 5000  # posts from which a feeder that takes over learns the campaigns


class TakenOver(Exception):
    """The store was wiped, or another feeder has taken it."""


@dataclass
class Changes:
    """Store changes, which are computed before the transaction to keep it short."""

    new: list[StoredPost] = field(default_factory=list)
    terms: list[str] = field(default_factory=list)
    updated: list[tuple[StoredPost, StoredPost]] = field(default_factory=list)
    removed: list[int] = field(default_factory=list)
    due: dict[int, int] = field(default_factory=dict)  # for each campaign, from which `seq`
    bursts: dict[int, Burst] = field(default_factory=dict)
    deleted_authors: dict[str, int] = field(default_factory=dict)
    waves: dict[str, Wave | None] = field(default_factory=dict)  # None closes it
    rereads: dict[str, tuple[int, int]] = field(default_factory=dict)
    expired_flags: int = 0

    def make_due(self, campaign: int, seq: int = 0) -> None:
        self.due[campaign] = min(seq, self.due.get(campaign, seq))


class Projection:
    def __init__(self, services: Services) -> None:
        self.services, self._settings = services, services.settings
        self.rulebook = Rulebook(self._settings, self._settings.policy)
        self.answered = Answered(self._settings.learning.keep_ms)
        self.erased = Erased(self._settings.prefix)
        self.label_offset = -1  # of the last label that was applied
        self._deleted_authors = Erased(self._settings.prefix)
        self._recent = Campaigns()
        self._bursts = Bursts(self._settings.learning)
        self._counter = count(secrets.randbits(SEQ_BITS))
        self._token = secrets.randbits(62)
        with services.store.writing() as db:
            set_counters(db, feeder=self._token)
        with services.store.reading() as db:
            self._has_burst = set(db.execute(select(bursts.c.campaign)).scalars())
            self.entities = Entities(self._settings, db)
            self._recall(db)

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self.services.store.writing() as db:
            self.check(db)
            yield db

    def check(self, db: Connection) -> dict[str, int]:
        """The store's counters. Raises `TakenOver` if another feeder now owns the store."""
        if (counters := read_counters(db)).get("feeder") != self._token:
            raise TakenOver
        return counters

    def outcome(self, campaign: int, history: History, named: Named | None = None) -> Outcome:
        named = named or self.entities.named_by([history.current.post])[0]
        own, shared = self.answered.label_of(history.current.id), self.answered.said(campaign)
        return self.rulebook.outcome(history, own, shared, campaign in self._has_burst, named)

    def campaign_of(self, post: Mapping[str, Any], template: Template) -> int:
        answered = self.answered.campaign_of(template)
        if thread := thread_template(post, template, self.answered.said(answered or 0)):
            return thread.key
        return answered or self._recent.assign(template)

    def reconsider(self, entity: str, changes: Changes) -> None:
        """Queue the entity's stored posts to be decided again."""
        with self.services.store.reading() as db:
            for campaign in self.entities.campaigns_of(db, entity):
                changes.make_due(campaign)

    def close_old_waves(self) -> Changes:
        changes = Changes(waves=dict.fromkeys(self.entities.close_old_waves()))
        for entity in changes.waves:
            self.reconsider(entity, changes)
        return changes

    def take_in(self, verdicts: Iterable[StoredVerdict], deleted: Mapping[str, int]) -> Changes:
        """`deleted` has the key and the time of each tombstone."""
        changes, by_id = Changes(), dict[str, list[StoredVerdict]]()
        for key, at in deleted.items():
            if key.startswith(DELETED_AUTHOR):
                changes.deleted_authors[key.removeprefix(DELETED_AUTHOR)] = at
                self._deleted_authors.add_author(key.removeprefix(DELETED_AUTHOR), at)
        for verdict in verdicts:
            by_id.setdefault(verdict.id, []).append(verdict)
        for gone in filter(None, (self.erased, self._deleted_authors)):
            by_id = {
                name: kept
                for name, own in by_id.items()
                if (kept := [one for one in own if not gone.covers(name, one.post, one.at)])
            }
        for verdict in (one for own in by_id.values() for one in own if one.entity):
            self._open_wave(verdict, changes)
        with self.services.store.reading() as db:
            stored = posts_by_id(db, by_id.keys() | deleted.keys())
        fresh = []
        for name, own in by_id.items():
            before = stored.get(name)
            if name in deleted or (before and before.history is None):
                continue
            if before is None or before.history is None:
                fresh.append(History(own) if len(own) == 1 else History(own[:1]).plus(own))
            elif not self._is_renewed(before.history, history := before.history.plus(own)):
                self.update(before, history, changes)
            else:
                changes.removed.append(before.seq)
                fresh.append(history)
        changes.removed += [stored[name].seq for name in deleted if name in stored]
        markers = [
            StoredPost(self._seq(at), name, 0, DELETED_PLACE, None) for name, at in deleted.items()
        ]
        self._add(fresh, markers, changes)
        return changes

    def update(
        self, before: StoredPost, history: History, changes: Changes, named: Named | None = None
    ) -> None:
        outcome = self.outcome(before.campaign, history, named)
        if outcome.needs_verdict or outcome.needs_scoring:
            changes.make_due(before.campaign, before.seq)
        earlier = before.history.verdicts if before.history else []
        if history.verdicts != earlier or outcome.place != before.place:
            changes.updated.append((before, before._replace(place=outcome.place, history=history)))
        if outcome.place.sampled and not before.place.sampled:
            (template,) = _templates([history])
            self._count_sample(before.campaign, history, template, changes)

    def write(self, db: Connection, changes: Changes) -> None:
        for step in in_steps(changes.removed):
            delete_posts(db, posts.c.seq.in_(step))
        for author, at in changes.deleted_authors.items():
            own = search.posts_of_sender(db, conceal(self._settings.prefix, author))
            delete_posts(db, posts.c.seq.in_(own) & (posts.c.seq < at + 1 << SEQ_BITS))
        insert_posts(db, changes.new, changes.terms)
        update_posts(db, changes.updated)
        put(db, bursts, [burst._asdict() for burst in changes.bursts.values()])
        _write_waves(db, changes)
        add_to_counter(db, "removed_flags", changes.expired_flags)
        if changes.due:
            insert = upsert(db, due)
            lowest = case((due.c.seq < insert.excluded.seq, due.c.seq), else_=insert.excluded.seq)
            facts = {"label_offset": self.label_offset, "needs_model": False}
            rows = [facts | {"campaign": name, "seq": seq} for name, seq in changes.due.items()]
            merged = facts | {"seq": case((due.c.needs_model, 0), else_=lowest)}
            db.execute(
                insert.on_conflict_do_update(index_elements=[due.c.campaign], set_=merged), rows
            )

    def _open_wave(self, example: StoredVerdict, changes: Changes) -> None:
        entity, at = example.entity or "", min(example.at, now_ms())
        if example.why == "wave" and at > now_ms() - WAVE_MS and not self.entities.has_wave(entity):
            changes.waves[entity] = self.entities.open_wave(entity, at)
            self.reconsider(entity, changes)

    @staticmethod
    def _is_renewed(before: History, after: History) -> bool:
        """Whether the post was edited. It is then stored as a new post, with a new campaign, search
        words and expiry."""
        return (before.current.revision, before.text) != (after.current.revision, after.text)

    def _add(self, histories: list[History], markers: list[StoredPost], changes: Changes) -> None:
        oldest = now_ms() - self._settings.learning.keep_ms
        new = [(marker, "") for marker in markers]
        histories.sort(key=lambda history: (history.arrived_at, history.current.id))
        templates = _templates(histories)
        entities = self.entities.named_by([history.current.post for history in histories])
        for history, template, terms, named in zip(
            histories, templates, self._terms(histories, templates), entities, strict=True
        ):
            campaign = self.campaign_of(history.current.post, template)
            outcome = self.outcome(campaign, history, named)
            # An old post that is labelled now is kept from now on.
            seq = self._seq(history.arrived_at if history.arrived_at > oldest else now_ms())
            new.append(
                (StoredPost(seq, history.current.id, campaign, outcome.place, history), terms)
            )
            if outcome.needs_verdict or outcome.needs_scoring:
                changes.make_due(campaign, seq)
            if outcome.place.sampled:
                self._count_sample(campaign, history, template, changes)
        new.sort(key=lambda pair: pair[0].seq)
        changes.new, changes.terms = [post for post, _ in new], [terms for _, terms in new]

    def _seq(self, at: int) -> int:
        return at << SEQ_BITS | next(self._counter) % (1 << SEQ_BITS)

    def _terms(self, histories: list[History], templates: list[Template]) -> list[str]:
        every = [history.current for history in histories]
        found = search_words(
            [
                f"{one.post['text']} {one.id} {one.post.get('author') or ''} "
                f"{(one.post.get('source') or '')[:MAX_ID_LENGTH]}"
                for one in every
            ]
        )
        for row, (verdict, template) in enumerate(zip(every, templates, strict=True)):
            terms = list(map(search.contact_term, template.contacts))
            if (author := verdict.post.get("author")) is not None:
                terms.append(search.sender_term(conceal(self._settings.prefix, author)))
                if number := number_of(str(author)):
                    terms.append(search.contact_term(number[0]))
            found[row] = (found[row] + " ".join(terms)).rstrip()
        return found

    def _count_sample(
        self, campaign: int, history: History, template: Template, changes: Changes
    ) -> None:
        at, missed = min(history.arrived_at, now_ms()), history.current.own_action != "flag"
        if burst := self._bursts.see(campaign, at, missed, bool(template.contacts)):
            changes.bursts[campaign] = burst
            if campaign not in self._has_burst:  # its sampled posts may now be shown
                self._has_burst.add(campaign)
                changes.make_due(campaign)

    def _recall(self, db: Connection) -> None:
        """Restore the in-memory state from the store: recent campaigns, the burst baseline and
        deleted authors."""
        latest = ALL_POSTS.order_by(posts.c.seq.desc())
        recent = [post for post in read_posts(db, latest.limit(RECALLED)) if post.history][::-1]
        templates = _templates([post.history for post in recent if post.history])
        for post, template in zip(recent, templates, strict=True):
            if post.history and not is_thread(post.campaign, post.history.current.post):
                self._recent.remember(template, post.campaign)
        sample = latest.with_only_columns(posts.c.campaign, posts.c.seq).where(IS_SAMPLED)
        for campaign, seq in db.execute(sample.limit(self._settings.learning.reservoir_size)).all()[
            ::-1
        ]:
            self._bursts.see(campaign, min(seq >> SEQ_BITS, now_ms()), False, False)
        prefix = DELETED_AUTHOR.encode()
        markers = ALL_POSTS.where(posts.c.id.between(prefix, prefix + b"\xff"))
        for marker in read_posts(db, markers):
            if marker.history is None:
                author = marker.id.removeprefix(DELETED_AUTHOR)
                self._deleted_authors.add_author(author, marker.seq >> SEQ_BITS)


def _write_waves(db: Connection, changes: Changes) -> None:
    for entity, wave in changes.waves.items():
        if wave is None:
            db.execute(waves.delete().where(waves.c.campaign == key_of(entity)))
        else:
            named = {"campaign": key_of(entity), "entity": entity.encode()}
            put(db, waves, [named | wave._asdict()])
    for entity, (since, until) in changes.rereads.items():
        put(db, rereads, [{"entity": entity.encode(), "since": since, "until": until}])


def _templates(histories: Sequence[History]) -> list[Template]:
    every = [history.current for history in histories]
    senders = [one.id if (name := one.post.get("author")) is None else str(name) for one in every]
    return templates_of([one.post["text"] for one in every], senders)
