"""Giving and undoing answers. Kafka has each one before it is acknowledged."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, cast

from msgspec import UNSET
from msgspec.structs import replace
from sqlalchemy import Connection, func, select

from feedsift.errors import FeedsiftError
from feedsift.labels.answers import contradiction
from feedsift.labels.erased import Erased, read_erased
from feedsift.labels.records import Answer, Label, Sampled, decode_label
from feedsift.labels.submissions import (
    Submission,
    answered,
    check_name,
    continued,
    first_label,
    submissions,
)
from feedsift.pipeline.thread_campaigns import thread_template
from feedsift.registry.named import first_model
from feedsift.registry.versions import read_state
from feedsift.review.items import shown_verdict
from feedsift.review.label_index import (
    ALL_LABELS,
    labels_by_campaign,
    labels_by_id,
    next_time,
    read_labels,
)
from feedsift.review.posts import StoredPost, posts_by_id
from feedsift.review.services import Connected
from feedsift.review.tables import answerers, labels, leases
from feedsift.schema import PART_MARK, Post, Verdict
from feedsift.text.templates import from_hex, in_hex, sender_of, templates_of

STEP = 500  # labels for each turn at the store, so that a large call lets others in


class Conflict(FeedsiftError):
    """A colleague has answered otherwise, or the post was edited, since this moderator looked."""


class Page(NamedTuple):
    labels: list[Label]
    before: int | None  # pass it to `history` for the next page; None on the last


class Labels(Connected):
    """Blocking, and safe to share among threads. The feeder turns labels into verdicts."""

    def give(self, posts: Sequence[object], by: str) -> list[Label | FeedsiftError]:
        """Label posts, or change their labels, and so settle their campaigns.

        Each is a `LabelledPost`. One that is refused gets an error in its place.
        """
        return self._accept(posts, by, importing=False, settles=True)

    def give_one(self, post: Mapping[str, object], by: str) -> Label:
        (result,) = self.give([post], by)
        if isinstance(result, FeedsiftError):
            raise result
        return result

    def restore(
        self, posts: Sequence[object], by: str, settles: bool = False
    ) -> list[Label | FeedsiftError]:
        """Import labels, with who gave them and when if they say so."""
        return self._accept(posts, by, importing=True, settles=settles)

    def undo(
        self, post_id: str, by: str, moderator: str | None = None, answer_id: str | None = None
    ) -> Label:
        """Take back a post's latest answer, or `moderator`'s latest. An undo that names its
        answer can be repeated."""

        def chosen(label: Label) -> list[Answer]:
            named = [answer for answer in label.standing if answer_id in (None, answer.id)]
            return [answer for answer in named if moderator in (None, answer.by)][-1:]

        if undone := self._undo([post_id], by, chosen):
            return undone[0]
        label = self.get(post_id)
        if label and any(one.id == answer_id and not one.stands for one in label.answers):
            return label
        which = "".join(
            [f" {answer_id}" if answer_id else "", f" by {moderator}" if moderator else ""]
        )
        raise FeedsiftError(f"post {post_id} has no answer{which} to undo")

    def undo_all(self, moderator: str | None, by: str, since_ms: int = 0) -> int:
        """Take back the answers of one moderator or of all, and say on how many posts."""

        def chosen(label: Label) -> list[Answer]:
            recent = [answer for answer in label.standing if answer.at >= since_ms]
            return [answer for answer in recent if moderator in (None, answer.by)]

        count, page = 0, self.history(moderator, None, STEP)
        while True:
            count += len(self._undo([label.id for label in page.labels], by, chosen))
            if page.before is None or any(one.written_at < since_ms for one in page.labels):
                return count
            page = self.history(moderator, page.before, STEP)

    def get(self, post_id: str) -> Label | None:
        self.services.label_index.catch_up()
        with self._store.reading() as db:
            return labels_by_id(db, [post_id]).get(post_id)

    def posts(self, ids: Sequence[str]) -> dict[str, Post]:
        """Those that moderators may see in the store, or that have a label."""
        self.services.label_index.catch_up()
        with self._store.reading() as db:
            labelled, stored = labels_by_id(db, ids), posts_by_id(db, ids)
        return {name: label.as_post() for name, label in labelled.items()} | {
            name: post.history.current.in_full()["post"]
            for name, post in stored.items()
            if post.history and post.place.may_be_shown
        }

    def post(self, post_id: str) -> Post:
        for post in self.posts([post_id]).values():
            return post
        raise FeedsiftError(
            f"no post {post_id} is pooled, flagged or labelled; give its text too, or wait if it "
            "was sent a moment ago"
        )

    def history(
        self, moderator: str | None = None, before: int | None = None, limit: int = 50
    ) -> Page:
        """Labels, undone ones too, the most recently changed first. A name's case is ignored."""
        query = (
            ALL_LABELS.add_columns(labels.c.offset).order_by(labels.c.offset.desc()).limit(limit)
        )
        if before is not None:
            query = query.where(labels.c.offset < before)
        self.services.label_index.catch_up()
        with self._store.reading() as db:
            if moderator is not None:
                known = db.execute(select(answerers.c.name).distinct()).scalars()
                names = [name for name in known if name.casefold() == moderator.casefold()]
                own = answerers.c.id == labels.c.id, answerers.c.name.in_(names)
                query = query.where(select(answerers).where(*own).exists())
            rows = db.execute(query).all()
        found = list(filter(None, (decode_label(row.record) for row in rows)))
        return Page(found, rows[-1].offset if rows and len(rows) == limit else None)

    def count(self) -> int:
        """How many posts have an answer that stands."""
        self.services.label_index.catch_up()
        with self._store.reading() as db:
            standing = select(func.count()).where(labels.c.stands, ~labels.c.is_entity)
            return db.execute(standing).scalar_one()

    def sampled(self, since_ms: int = 0) -> list[Sampled]:
        """The labelled posts of the random sample."""
        self.services.label_index.catch_up()
        with self._store.reading() as db:
            found = read_labels(
                db, ALL_LABELS.where(labels.c.sampled, labels.c.written_at >= since_ms)
            )
        return [one for label in found if (one := label.sampled()) and one.at >= since_ms]

    def detectors(self) -> tuple[str, ...]:
        """Those that may be labelled. A new one comes from the settings, or an applied policy."""
        state = read_state(self.services.control.read())
        served, applied = state.detectors or self._first_detectors, state.policy
        named = sorted(applied.detectors) if applied else ()
        return tuple(dict.fromkeys((*served, *self.settings.detectors, *named)))

    @cached_property
    def _first_detectors(self) -> tuple[str, ...]:
        return first_model(self.settings, "cpu").detectors

    def _accept(
        self, posts: Sequence[object], by: str, importing: bool, settles: bool
    ) -> list[Label | FeedsiftError]:
        check_name(by)
        declared = self.detectors()
        results: list[Label | FeedsiftError] = []
        for start in range(0, len(posts), STEP):
            checked = submissions(posts[start : start + STEP], declared, by if importing else None)
            sound = [one for one in checked if isinstance(one, Submission)]
            stored = iter(self._write(sound, by, importing, settles) if sound else ())
            results += [next(stored) if isinstance(one, Submission) else one for one in checked]
        return results

    def _write(
        self, sound: list[Submission], by: str, importing: bool, settles: bool
    ) -> list[Label | FeedsiftError]:
        fresh = self._first_labels(sound, settles)
        results: list[Label | FeedsiftError] = []
        written: dict[str, Label] = {}
        with self.services.label_index.writing() as db:
            # Read under the write lock, so that no erasure is missed.
            erased = read_erased(self.settings.prefix, self.services.control)
            shown = posts_by_id(db, [one.id for one in sound if one.given.seen is not UNSET])
            stored, at = labels_by_id(db, [one.id for one in sound]), next_time(db)
            for one, label in zip(sound, fresh, strict=True):
                earlier = written.get(one.id) or stored.get(one.id)
                if earlier and any(answer.id == one.given.id for answer in earlier.answers):
                    results.append(earlier)  # a retry
                    continue
                try:
                    label = replace(label, written_at=at)
                    _refuse_if_erased(one, label, erased)
                    _refuse_if_edited(label, shown.get(one.id))
                    label = continued(earlier, label, by, importing) if earlier else label
                    self._refuse_a_conflict(db, one, label, by)
                    written[one.id] = answered(label, one, by, settles)
                    results.append(written[one.id])
                except FeedsiftError as error:
                    results.append(error)
            self.services.label_index.write(db, written)
            settled = [from_hex(label.campaign) for label in written.values() if settles]
            db.execute(leases.delete().where(leases.c.campaign.in_(settled)))
        return results

    def _first_labels(self, sound: list[Submission], settles: bool) -> list[Label]:
        with self._store.reading() as db:
            stored = posts_by_id(db, [one.id for one in sound])
            leased = dict(db.execute(select(leases.c.campaign, leases.c.why)).all())
        campaigns = {
            (name, post.history.text): (post.campaign, post.history)
            for name, post in stored.items()
            if post.history
        }
        unknown = [one for one in sound if (one.id, one.post["text"]) not in campaigns]
        senders = [sender_of(cast(Post, one.post)) for one in unknown]
        templates = iter(
            templates_of([one.post["text"] for one in unknown], senders) if unknown else ()
        )
        found = []
        for one in sound:
            campaign, history = campaigns.get((one.id, one.post["text"]), (0, None))
            if history is None:
                template = next(templates)
                campaign = (thread_template(one.post, template) or template).key
            seen: Verdict | None = history.first_verdict() if history and settles else None
            found.append(first_label(one, seen, in_hex(campaign), leased.get(campaign)))
        return found

    def _refuse_a_conflict(self, db: Connection, one: Submission, label: Label, by: str) -> None:
        if one.given.seen is UNSET:
            return
        campaign = from_hex(label.campaign)
        others = labels_by_campaign(db, [campaign], self.settings.learning.keep_ms).get(
            campaign, []
        )
        refuse_a_conflict(one, by, [label, *(other for other in others if other.id != label.id)])

    def _undo(
        self, ids: Sequence[str], by: str, chosen: Callable[[Label], list[Answer]]
    ) -> list[Label]:
        check_name(by)
        with self.services.label_index.writing() as db:
            at = next_time(db)
            undone = {
                name: replace(label.without(answers, by, at), written_at=at)
                for name, label in labels_by_id(db, ids).items()
                if (answers := chosen(label))
            }
            self.services.label_index.write(db, undone)
        return list(undone.values())


def refuse_a_conflict(one: Submission, by: str, related: list[Label]) -> None:
    if (seen := one.given.seen) is UNSET:
        return
    if rival := contradiction(one.labels, by, seen, one.id, related):
        said = ", ".join(f"{name}: {'yes' if yes else 'no'}" for name, yes in rival.labels.items())
        raise Conflict(f"conflict: {rival.by} has since answered {said}; look at the post again")


def _refuse_if_edited(label: Label, stored: StoredPost | None) -> None:
    """A link card that a server added to the text is no edit."""
    if not (stored and stored.history) or label.revision > stored.history.current.revision:
        return
    texts = {stored.history.text, shown_verdict(stored, stored.history).post["text"]}
    if not any(f"{text}\n{PART_MARK}".startswith(f"{label.text}\n{PART_MARK}") for text in texts):
        raise Conflict(f"conflict: post {label.id} has since been edited; look at it again")


def _refuse_if_erased(one: Submission, label: Label, erased: Erased) -> None:
    times = [answer.at for answer in one.history if answer.at]
    if erased.covers(label.id, label.post, min([label.written_at, *times])):
        raise FeedsiftError(f"post {label.id} was erased, and cannot be labelled")
