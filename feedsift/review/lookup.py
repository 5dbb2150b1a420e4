"""Finding posts: among the flags by their words, and for an appeal by id, sender or contact."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import Column, Connection, Select, select

from feedsift.labels.answers import answers_on
from feedsift.labels.erased import conceal
from feedsift.labels.records import Label
from feedsift.pipeline.answers import acting_thresholds
from feedsift.review import search
from feedsift.review.history import FROM_LABEL, History, verdict_of
from feedsift.review.items import GLANCE, Item, Reach, describe, reaches
from feedsift.review.label_index import ALL_LABELS, labels_by_campaign, labels_by_id, read_labels
from feedsift.review.posts import ALL_POSTS, StoredPost, posts_by_id, read_posts
from feedsift.review.queries import names_of, parts_of, unquoted
from feedsift.review.services import Connected
from feedsift.review.tables import IS_FLAGGED, labels, posts, words
from feedsift.schema import Action, Post, Verdict
from feedsift.settings.policy import Policy
from feedsift.text.templates import from_hex, in_hex

_PAGE = 200
_SHORTEST_ID_START, _MOST_BY_START = 4, 20
_FLAGS = select(posts.c.campaign, posts.c.seq).where(IS_FLAGGED)


class CaseAnswer(Struct, omit_defaults=True):
    """`post` is the id of the post on which it was given, or the name of the entity."""

    id: str
    post: str
    labels: dict[str, bool]
    by: str
    at: int
    scope: str
    note: str | None = None
    undone_by: str | None = None
    undone_at: int | None = None
    entity: str | None = None


class Case(Struct):
    """One post with its verdicts and answers, the oldest first. `action` is the one that stands.

    A verdict holds a post only if it was given on another text, as before an edit.
    """

    id: str
    campaign: str
    action: Action
    post: Post
    verdicts: list[Verdict]
    answers: list[CaseAnswer]
    last_answer: str | None


class Lookup(Connected):
    """Blocking, and safe to share among threads."""

    def flagged(self, query: str = "", limit: int = 50, offset: int = 0) -> list[Item]:
        """Flagged campaigns that have a post which matches the query. That post stands for its
        campaign. Matches by id come first, then by sender or contact, then by words; within each,
        the most recently flagged."""
        self.services.label_index.catch_up()
        with self._store.reading() as db:
            found = self._flagged_campaigns(db, query.strip(), offset + limit)
            glances = [
                _glance(db, campaign, match if query.strip() else None)
                for campaign, match in list(found.items())[offset : offset + limit]
            ]
            return describe(db, glances, posts.c.flagged, self.settings.learning.keep_ms)

    def cases(self, query: str, limit: int = 50) -> list[Case]:
        """The post with this id, then the latest posts of this sender or with this contact.
        Failing those, the posts whose id starts so."""
        ids = (query, query.strip(), unquoted(query))
        senders, terms = names_of(query.strip(), self.settings.prefix)
        policy = self.services.policy()
        self.services.label_index.catch_up()
        with self._store.reading() as db:
            stored = [*posts_by_id(db, ids).values(), *latest_visible(db, terms, limit)]
            labelled = list(labels_by_id(db, ids).values())
            by_sender = ALL_LABELS.where(labels.c.author.in_(senders))
            labelled += read_labels(db, by_sender.order_by(labels.c.offset.desc()).limit(limit))
            if not (stored or labelled):
                stored = _posts_by_start_of_id(db, unquoted(query))
            visible = [post for post in stored if post.place.visible]
            found = sorted(
                _cases(db, visible, labelled, policy), key=lambda case: case.id not in ids
            )
        return found[:limit]

    def reaches(self, campaigns: Iterable[str]) -> dict[str, Reach]:
        """Of those campaigns that have a stored post."""
        with self._store.reading() as db:
            found = reaches(db, list(set(map(from_hex, campaigns))))
        return {in_hex(campaign): reach for campaign, reach in found.items()}

    def of_author(self, author: str) -> list[Case]:
        """All that is held, also what moderators may not see."""
        concealed, policy = conceal(self.settings.prefix, author), self.services.policy()
        self.services.label_index.catch_up()
        with self._store.reading() as db:
            own = ALL_POSTS.where(posts.c.seq.in_(search.posts_of_sender(db, concealed)))
            labelled = read_labels(db, ALL_LABELS.where(labels.c.author == concealed))
            return list(_cases(db, read_posts(db, own.order_by(posts.c.seq)), labelled, policy))

    def _flagged_campaigns(self, db: Connection, query: str, count: int) -> dict[int, int]:
        """For at least `count` campaigns if there are so many, the `seq` of the best match."""
        if not query:
            return _add_campaigns(db, {}, _FLAGS, posts.c.seq, count)
        found: dict[int, int] = {}
        by_id = list(posts_by_id(db, [query, unquoted(query)]).values())
        for post in by_id or _posts_by_start_of_id(db, unquoted(query)):
            if post.place.flagged:
                found.setdefault(post.campaign, post.seq)
        indexed = _FLAGS.join(words, words.c.rowid == posts.c.seq)
        terms = names_of(query, self.settings.prefix, in_sentences=False).terms
        if terms:
            named = indexed.where(search.with_any_term(db, terms))
            for row in db.execute(named.order_by(words.c.rowid.desc()).limit(_PAGE)):
                found.setdefault(row.campaign, row.seq)
        # One scan finds both the older of those posts and the posts with the query's words.
        by_name = [[search.Word(term)] for term in terms]
        if parts := list(filter(None, (part + by_name for part in parts_of(query) or [[]]))):
            matching = indexed.where(search.with_all_parts(db, parts))
            _add_campaigns(db, found, matching, words.c.rowid, count)
        return found


def latest_visible(db: Connection, terms: Sequence[str], limit: int) -> list[StoredPost]:
    """The latest posts that have any of these terms, and that moderators may see."""
    if not terms:
        return []
    matching = ALL_POSTS.join(words, words.c.rowid == posts.c.seq)
    matching = matching.where(posts.c.visible, search.with_any_term(db, terms))
    return read_posts(db, matching.order_by(words.c.rowid.desc()).limit(limit))


def _add_campaigns(
    db: Connection, found: dict[int, int], matching: Select[Any], seq: Column[int], count: int
) -> dict[int, int]:
    """Adds each matching campaign's latest `seq` to `found`, until that holds `count` of them."""
    page, size = matching, max(_PAGE, count)
    while len(found) < count:
        rows = db.execute(page.order_by(seq.desc()).limit(size)).all()
        for row in rows:
            found.setdefault(row.campaign, row.seq)
        if len(rows) < size:
            break
        page = matching.where(seq < rows[-1].seq, posts.c.campaign.not_in(list(found)[-_PAGE:]))
    return found


def _glance(db: Connection, campaign: int, match: int | None) -> list[StoredPost]:
    """A campaign's oldest flagged posts, after the one with the `seq` of `match`."""
    members = ALL_POSTS.where(posts.c.campaign == campaign, posts.c.flagged)
    oldest = read_posts(db, members.order_by(posts.c.seq).limit(GLANCE))
    first = [] if match is None else read_posts(db, ALL_POSTS.where(posts.c.seq == match))
    return first + [post for post in oldest if post.seq != match]


def _posts_by_start_of_id(db: Connection, start: str) -> list[StoredPost]:
    """The latest first. A start that is short, or that many ids share, finds none."""
    if len(start) < _SHORTEST_ID_START:
        return []
    lowest = start.encode(errors="replace")
    starting = ALL_POSTS.where(posts.c.id.between(lowest, lowest + b"\xff"))
    found = read_posts(db, starting.limit(_MOST_BY_START + 1))
    return sorted(found, key=lambda post: -post.seq) if len(found) <= _MOST_BY_START else []


def _cases(
    db: Connection, stored: list[StoredPost], labelled: list[Label], policy: Policy
) -> Iterator[Case]:
    """A label whose post has left the store, or was only imported, is a case too."""
    histories = {post.id: (post.campaign, post.history) for post in stored if post.history}
    own_labels = labels_by_id(db, histories) | {label.id: label for label in labelled}
    entities = {post.id: post.place.entity for post in stored if post.place.entity}
    for label in labelled:
        if not label.entity:
            histories.setdefault(label.id, (0, History([verdict_of(label)])))
    keys = {campaign for campaign, _ in histories.values()}.union(entities.values())
    labels_of = labels_by_campaign(db, keys, None)
    for name, (campaign, history) in histories.items():
        own = [own_labels[name]] if name in own_labels else []
        related = own + [label for label in labels_of.get(campaign, ()) if label.id != name]
        of_entity = labels_of.get(entities[name], []) if name in entities else []
        answers = [
            CaseAnswer(post=label.id, entity=label.entity, **asdict(answer))
            for label in related + of_entity
            for answer in label.answers
            if label.id == name or answer.scope == "campaign"
        ]
        standing = answers_on(name, related)
        action = (history.published or history.current).action
        yield Case(
            id=name,
            campaign=in_hex(campaign) if campaign else own[0].campaign,
            action=action if campaign else _answered_action(own[0], policy) or action,
            post=history.current.in_full()["post"],
            verdicts=_verdicts(history),
            answers=sorted(answers, key=lambda answer: answer.at),
            last_answer=standing[-1].id if standing else None,
        )


def _answered_action(label: Label, policy: Policy) -> Action | None:
    """For a post that has left the store. Its label keeps only the verdict before its answers."""
    acting = acting_thresholds(policy, label.post.get("source"))
    said = [value for detector, value in label.labels.items() if detector in acting]
    if not (said and label.settles):
        return None
    return "flag" if any(said) else "pass"


def _verdicts(history: History) -> list[Verdict]:
    """Without duplicates: one verdict may come on both topics, in a label and with a wave."""
    distinct: dict[tuple[int, str, int], Any] = {}
    has_published_score = any(one.is_published and one.is_scoring for one in history.verdicts)
    for one in sorted(history.verdicts, key=lambda one: (one.at, one.why != FROM_LABEL)):
        if one.scores and not (one.why == "wave" and has_published_score):
            verdict = distinct[one.revision, one.by, one.at] = dict(one.in_full())
            if one.post["text"] == history.text:
                del verdict["post"]
            if one.why == FROM_LABEL:
                del verdict["why"]
    return list(distinct.values())
