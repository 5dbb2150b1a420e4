"""Finding posts: among the flags by their words, and for an appeal by id, sender or contact."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import Connection, select

from feedsift.labels.answers import answers_on
from feedsift.labels.erased import conceal
from feedsift.labels.records import Label
from feedsift.review import search
from feedsift.review.history import FROM_LABEL, History, verdict_of
from feedsift.review.items import GLANCE, Item, describe
from feedsift.review.label_index import ALL_LABELS, labels_by_campaign, labels_by_id, read_labels
from feedsift.review.posts import ALL_POSTS, StoredPost, posts_by_id, read_posts
from feedsift.review.services import Connected
from feedsift.review.tables import IS_FLAGGED, labels, posts, words
from feedsift.schema import Action, Post, Verdict
from feedsift.text import read
from feedsift.text.phones import number_of
from feedsift.text.search import search_words
from feedsift.text.templates import in_hex

_MOST_WORDS = 40
_PAGE = 200
_CONTACT_KINDS = ("domain", "phone", "handle", "wallet", "email")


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


class Case(Struct):
    """All that is known of one post, the oldest first. `action` is the one that stands.

    A verdict holds a post only if that has another text than `post`.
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
        """Campaigns, the most recently flagged first, that have a post with all of the query's
        words in its text, id, author or source. That post stands for its campaign."""
        self.services.label_index.catch_up()
        with self._store.reading() as db:
            found = list(self._flagged_campaigns(db, query, offset + limit).items())[offset:]
            glances = []
            for campaign, match in found:
                members = ALL_POSTS.where(posts.c.campaign == campaign, posts.c.flagged)
                glance = read_posts(db, members.order_by(posts.c.seq).limit(GLANCE))
                first = (
                    read_posts(db, ALL_POSTS.where(posts.c.seq == match)) if query.strip() else []
                )
                glances.append(first + [post for post in glance if not first or post.seq != match])
            return describe(db, glances, posts.c.flagged, self.settings.learning.keep_ms)

    def cases(self, query: str, limit: int = 50) -> list[Case]:
        """The post with this id, then the latest posts of this sender or with this contact."""
        self.services.label_index.catch_up()
        with self._store.reading() as db:
            senders, contacts = _meanings(query.strip())
            concealed = [conceal(self.settings.prefix, sender) for sender in senders]
            terms = [*map(search.sender_term, concealed), *map(search.contact_term, contacts)]
            matching = ALL_POSTS.join(words, words.c.rowid == posts.c.seq).where(posts.c.visible)
            matching = matching.where(search.with_any_term(db, terms)).order_by(
                words.c.rowid.desc()
            )
            stored = [
                *posts_by_id(db, [query]).values(),
                *(read_posts(db, matching.limit(limit)) if terms else ()),
            ]
            labelled = list(labels_by_id(db, [query]).values())
            labelled += read_labels(
                db, ALL_LABELS.where(labels.c.author.in_(concealed)).limit(limit)
            )
            visible = [post for post in stored if post.place.visible]
            found = sorted(_cases(db, visible, labelled), key=lambda case: case.id != query)
        return found[:limit]

    def of_author(self, author: str) -> list[Case]:
        """All that is held, also what moderators may not see."""
        concealed = conceal(self.settings.prefix, author)
        self.services.label_index.catch_up()
        with self._store.reading() as db:
            own = ALL_POSTS.where(posts.c.seq.in_(search.posts_of_sender(db, concealed)))
            labelled = read_labels(db, ALL_LABELS.where(labels.c.author == concealed))
            return list(_cases(db, read_posts(db, own.order_by(posts.c.seq)), labelled))

    def _flagged_campaigns(self, db: Connection, query: str, count: int) -> dict[int, int]:
        """For each campaign, the `seq` of its latest post that matches."""
        exact = posts_by_id(db, [query.strip()]).values()
        found = {post.campaign: post.seq for post in exact if post.place.flagged}
        seq, matching = posts.c.seq, select(posts.c.campaign, posts.c.seq).where(IS_FLAGGED)
        # One by one, since folding drops the blanks in a script that needs none.
        if starts := "".join(search_words(query.split() or [""])).split()[:_MOST_WORDS]:
            seq = words.c.rowid
            matching = matching.join(words, seq == posts.c.seq).where(
                search.with_all_words(db, starts)
            )
        elif query.strip():
            return found
        page, size = matching, max(_PAGE, count)
        while len(found) < count:
            rows = db.execute(page.order_by(seq.desc()).limit(size)).all()
            for campaign, latest in rows:
                found.setdefault(campaign, latest)
            if len(rows) < size:
                break
            page = matching.where(seq < rows[-1].seq, posts.c.campaign.not_in(list(found)[-_PAGE:]))
        return dict(list(found.items())[:count])


def _meanings(query: str) -> tuple[list[str], list[str]]:
    """The senders and the contacts that a query may name. `kind:` before it settles which."""
    kind, _, name = query.partition(":")
    if kind == "sender":
        senders, name = [name, name.partition(":")[2]], name.partition(":")[2] or name
        number = number_of(name)
        return list(filter(None, senders)), [number[0]] if number else []
    senders, name = ([], name) if kind in _CONTACT_KINDS else ([query], query)
    if number := number_of(name):
        return senders, [number[0]]
    return senders, [*read(name).names(), name.lower()] if name else []


def _cases(db: Connection, stored: list[StoredPost], labelled: list[Label]) -> Iterator[Case]:
    """A label outlasts its post in the store, and an import never had one."""
    histories = {post.id: (post.campaign, post.history) for post in stored if post.history}
    own_labels = labels_by_id(db, histories) | {label.id: label for label in labelled}
    labelled = [label for label in labelled if not label.entity]
    entities = {post.id: post.place.entity for post in stored if post.place.entity}
    for label in labelled:
        histories.setdefault(label.id, (0, History([verdict_of(label)])))
    keys = {campaign for campaign, _ in histories.values()}.union(entities.values())
    campaigns = labels_by_campaign(db, keys, None)
    for name, (campaign, history) in histories.items():
        own = [own_labels[name]] if name in own_labels else []
        related = own + [label for label in campaigns.get(campaign, ()) if label.id != name]
        answers = [
            CaseAnswer(post=label.id, **asdict(answer))
            for label in [
                *related,
                *(campaigns.get(entities[name], ()) if name in entities else ()),
            ]
            for answer in label.answers
            if label.id == name or answer.scope == "campaign"
        ]
        standing = answers_on(name, related)
        yield Case(
            id=name,
            campaign=in_hex(campaign) if campaign else own[0].campaign,
            action=(history.published or history.current).action,
            post=history.current.in_full()["post"],
            verdicts=_verdicts(history),
            answers=sorted(answers, key=lambda answer: answer.at),
            last_answer=standing[-1].id if standing else None,
        )


def _verdicts(history: History) -> list[Verdict]:
    """Each once, though it may have come on both topics, from a label and with a wave."""
    distinct: dict[tuple[int, str, int], Any] = {}
    is_known = any(one.is_published and one.is_scoring for one in history.verdicts)
    for one in sorted(history.verdicts, key=lambda one: (one.at, one.why != FROM_LABEL)):
        if one.scores and not (one.why == "wave" and is_known):
            verdict = distinct[one.revision, one.by, one.at] = dict(one.in_full())
            if one.post["text"] == history.text:
                del verdict["post"]
            if one.why == FROM_LABEL:
                del verdict["why"]
    return list(distinct.values())
