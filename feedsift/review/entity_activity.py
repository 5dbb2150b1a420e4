"""What the store holds of an entity's posts: when they came, some examples, and who else is in
them."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from msgspec import Struct
from sqlalchemy import Connection, func, select

from feedsift.review.history import History, PostFields
from feedsift.review.items import GLANCE, VARIANTS
from feedsift.review.lookup import latest_visible
from feedsift.review.posts import ALL_POSTS, StoredPost, read_posts
from feedsift.review.queries import names_of
from feedsift.review.standing import key_of
from feedsift.review.tables import SEQ_BITS, posts
from feedsift.schema import Verdict
from feedsift.text.contacts import read_all
from feedsift.text.entities import entity_of, sender_entity
from feedsift.text.index import EntityIndex, Mentions
from feedsift.times import MINUTE_MS, now_ms

LATEST = 300  # posts that are read, from each of the two indexes
MOST_LINKED = 12
BARS = 24
_STEPS_MS = [minutes * MINUTE_MS for minutes in (1, 2, 5, 10, 15, 30, 60, 120, 240, 480, 1440)]

Mask = Callable[[PostFields], str]  # gives a post's text as moderators are shown it


class Timeline(Struct):
    """`posts` has a count for each step from `since` to now. Unless it is `complete`, older
    posts are missing from it."""

    since: int
    step_ms: int
    posts: list[int]
    complete: bool


class Linked(Struct):
    entity: str
    posts: int


class Activity(Struct):
    """`senders` and `contacts` are counted among the latest `posts_read` posts."""

    timeline: Timeline
    examples: list[Verdict]
    senders: list[Linked]
    contacts: list[Linked]
    posts_read: int


class _Found(NamedTuple):
    post: StoredPost
    history: History


def activity_of(db: Connection, prefix: str, entity: str, mask: Mask) -> Activity:
    """An entity's posts are those that its wave or its answer holds, and others that name it."""
    key = key_of(entity)
    held = ALL_POSTS.where(posts.c.entity == key)
    oldest = _found(read_posts(db, held.order_by(posts.c.seq).limit(GLANCE)))
    latest = _found(read_posts(db, held.order_by(posts.c.seq.desc()).limit(LATEST)))
    candidates = latest_visible(db, names_of(entity, prefix).terms, LATEST)
    others = _naming(entity, _found([post for post in candidates if post.place.entity != key]))
    recent = sorted(latest + others, key=lambda one: -one.post.seq)[:LATEST]
    fields = [one.history.current.post for one in recent]
    first = min((one.post.seq for one in oldest + others), default=now_ms() << SEQ_BITS)
    edges = _edges(first >> SEQ_BITS)
    counts = _counts(db, key, sorted(one.post.seq for one in others), edges)
    is_complete = len(candidates) < LATEST or not others
    return Activity(
        Timeline(edges[0], edges[1] - edges[0], counts, is_complete),
        _examples(oldest + others),
        _senders(entity, fields),
        list(islice(_contacts(entity, fields, mask), MOST_LINKED)),
        len(recent),
    )


def _found(stored: list[StoredPost]) -> list[_Found]:
    return [_Found(post, post.history) for post in stored if post.history]


def _naming(entity: str, candidates: list[_Found]) -> list[_Found]:
    """The search index knows a link only by its owner, and a sender without its source."""
    if not candidates:
        return []
    fields = [one.history.current.post for one in candidates]
    sources, authors = [one.get("source") for one in fields], [one.get("author") for one in fields]
    mentions = Mentions([one["text"] for one in fields], sources, authors)
    return [candidates[row] for row in sorted(mentions.named(EntityIndex([entity])))]


def _edges(first_at: int) -> list[int]:
    """The times between the bars, in the shortest step that reaches back to `first_at`."""
    now = now_ms()
    needed = (now - first_at) // (BARS - 1) + 1
    step = next((step for step in _STEPS_MS if step >= needed), needed)
    return [(now // step + 1 - BARS + bar) * step for bar in range(BARS + 1)]


def _counts(db: Connection, key: int, others: list[int], edges: list[int]) -> list[int]:
    """The last bar has no end, since a worker's clock may be ahead."""
    bounds = list(pairwise([*(at << SEQ_BITS for at in edges[:-1]), 2**63 - 1]))
    held = select(func.count()).where(posts.c.entity == key)
    bars = [held.where(posts.c.seq >= start, posts.c.seq < end) for start, end in bounds]
    counted = db.execute(select(*(bar.scalar_subquery() for bar in bars))).one()
    return [
        count + bisect_left(others, end) - bisect_left(others, start)
        for count, (start, end) in zip(counted, bounds, strict=True)
    ]


def _examples(found: list[_Found]) -> list[Verdict]:
    """A wave's are the texts that Review shows, so that its other passed posts stay unread."""
    by_text: dict[str, History] = {}
    for _, history in found:
        by_text.setdefault(history.text, history)
    return [
        history.current.in_full() | {"action": (history.published or history.current).action}
        for history in islice(by_text.values(), 1 + VARIANTS)
    ]


def _senders(entity: str, fields: list[PostFields]) -> list[Linked]:
    authored = (post for post in fields if post.get("author") not in (None, ""))
    counts = Counter(sender_entity(post.get("source"), post["author"]) for post in authored)
    del counts[entity]
    return [Linked(*pair) for pair in counts.most_common(MOST_LINKED)]


def _contacts(entity: str, fields: list[PostFields], mask: Mask) -> Iterator[Linked]:
    """The most frequent first. A card's number or a code can pass for a contact, so each must
    still be in its post once that is masked."""
    rows: dict[str, list[int]] = {}
    for row, names in enumerate(_contacts_in([post["text"] for post in fields])):
        for name in sorted(names - {entity}):
            rows.setdefault(name, []).append(row)
    shown: dict[int, set[str]] = {}
    for name, own in sorted(rows.items(), key=lambda pair: -len(pair[1]))[: 2 * MOST_LINKED]:
        if own[0] not in shown:
            (shown[own[0]],) = _contacts_in([mask(fields[own[0]])])
        if name in shown[own[0]]:
            yield Linked(name, len(own))


def _contacts_in(texts: list[str]) -> list[set[str]]:
    readings = read_all(texts) if texts else []
    return [{entity_of(one) for one in own.contacts if one.kind != "number"} for own in readings]
