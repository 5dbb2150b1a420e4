"""Removes posts, or all of an author's, from the labels and from the store, and keeps them out."""

import secrets
import time
from collections import Counter
from collections.abc import Collection, Sequence

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection, select

from feedsift.errors import FeedsiftError
from feedsift.labels.copies import Copy, remaining_copies
from feedsift.labels.erased import KIND, Erased, Erasure, conceal, read_erasures
from feedsift.review import search
from feedsift.review.label_index import ALL_LABELS, labels_by_id, read_labels
from feedsift.review.posts import ALL_POSTS, DELETED, delete_posts, in_steps, read_posts
from feedsift.review.services import Connected, Services
from feedsift.review.tables import labels, posts
from feedsift.schema import DELETED_AUTHOR
from feedsift.settings import Settings
from feedsift.times import HOUR_MS, now_ms
from feedsift.transport.control import encode
from feedsift.transport.topics import COMPACTION_LAG_MS

MOST_IDS = 20_000  # in one record of the control topic
ABANDONED_MS = 30_000  # after this, the feeder finishes an unfinished erasure
ROLL_MS = HOUR_MS  # between the dummy records that make Kafka close a segment
_NO_POST = b"\xff"  # not UTF-8, so no label has this key


class Receipt(Struct):
    """`removed` counts posts: with a label, in the pool, flagged, settled and in the sample."""

    at: int
    removed: dict[str, int]
    remaining: list[Copy]


def erase(settings: Settings, post_ids: Collection[str] = (), author: str | None = None) -> Receipt:
    """The erasure is recorded first, so a feeder finishes it if this process does not."""
    if not post_ids and not author:
        raise FeedsiftError("name the posts to erase, or an author")
    if len(post_ids) > MOST_IDS:
        raise FeedsiftError(f"erase at most {MOST_IDS:,} posts at a time")
    concealed = tuple(conceal(settings.prefix, name) for name in post_ids)
    authors = (conceal(settings.prefix, author),) if author else ()
    key, erasure = KIND + secrets.token_hex(8), Erasure(now_ms(), concealed, authors)
    with Connected(settings) as connected:
        connected.services.control.write({key: encode(erasure)})
        removed = _carry_out(connected.services, key, erasure, list(post_ids))
    return Receipt(erasure.at, removed, remaining_copies(settings, erasure.at))


class Erasures:
    """In the feeder: finishes abandoned erasures, and gets the labels topic compacted in time."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._finished: set[str] = set()
        self._unfinished: dict[str, Erasure] = {}
        self._latest_at, self._roll_at = 0, 0.0

    def follow(self) -> None:
        """Read new erasures, and remove an author's posts that were stored while one ran."""
        records = self._services.control.read(KIND)
        pending = read_erasures(
            {key: one for key, one in records.items() if key not in self._finished}
        )
        self._finished |= {key for key, erasure in pending.items() if erasure.done}
        self._unfinished = {key: erasure for key, erasure in pending.items() if not erasure.done}
        self._latest_at = max([self._latest_at, *(erasure.at for erasure in pending.values())])
        oldest = now_ms() - self._services.settings.learning.keep_ms
        recent = [one for one in pending.values() if one.done and one.authors and one.at > oldest]
        if ids := [name for erasure in recent for name in _authors_posts(self._services, erasure)]:
            _remove_posts(self._services, ids)
            self._services.store.remove_traces()

    def keep_up(self) -> None:
        for key, erasure in list(self._unfinished.items()):
            if now_ms() - erasure.at >= ABANDONED_MS:
                _carry_out(self._services, key, erasure, _find_ids(self._services, erasure))
                del self._unfinished[key]
        # Kafka compacts only closed segments, and closes one only when a record arrives.
        is_waiting = now_ms() - self._latest_at < 2 * COMPACTION_LAG_MS + 2 * HOUR_MS
        if not self._roll_at or not is_waiting:
            self._roll_at = time.monotonic() + ROLL_MS / 1000
        elif time.monotonic() >= self._roll_at:
            self._services.broker.publish("labels", [_NO_POST], [b"{}"])
            self._roll_at = time.monotonic() + ROLL_MS / 1000


def _carry_out(services: Services, key: str, erasure: Erasure, ids: list[str]) -> dict[str, int]:
    ids = list(dict.fromkeys([*ids, *_authors_posts(services, erasure)]))
    with services.label_index.writing() as db:  # the lock waits for writes that began earlier
        ids = list(dict.fromkeys([*ids, *_authors_labels(db, services.settings.prefix, erasure)]))
    removed = {"labels": _remove_labels(services, ids)} | _remove_posts(services, ids)
    services.store.remove_traces()
    # Record the author's posts by id too, in case one is sent again without its author.
    known = dict.fromkeys(
        [*erasure.posts, *(conceal(services.settings.prefix, name) for name in ids)]
    )
    services.control.write(
        {key: encode(replace(erasure, posts=tuple(known)[:MOST_IDS], done=True))}
    )
    return removed


def _authors_posts(services: Services, erasure: Erasure) -> list[str]:
    erased = Erased(services.settings.prefix, [erasure])
    with services.store.reading() as db:
        queries = (
            ALL_POSTS.where(posts.c.seq.in_(search.posts_of_sender(db, one)))
            for one in erasure.authors
        )
        return [
            post.id
            for query in queries
            for post in read_posts(db, query)
            if post.history
            and any(erased.covers(post.id, one.post, one.at) for one in post.history.verdicts)
        ]


def _authors_labels(db: Connection, prefix: str, erasure: Erasure) -> list[str]:
    erased = Erased(prefix, [erasure])
    own = ALL_LABELS.where(labels.c.author.in_(erasure.authors))
    return [
        one.id for one in read_labels(db, own) if erased.covers(one.id, one.post, one.answers[0].at)
    ]


def _find_ids(services: Services, erasure: Erasure) -> list[str]:
    """The record holds only digests, so this reads every id."""
    services.label_index.catch_up()
    wanted, prefix = set(erasure.posts), services.settings.prefix
    with services.store.reading() as db:
        every = (
            db.execute(select(posts.c.id).union_all(select(labels.c.id))).scalars()
            if wanted
            else ()
        )
        return [name for name in map(bytes.decode, every) if conceal(prefix, name) in wanted]


def _remove_labels(services: Services, ids: Sequence[str]) -> int:
    count = 0
    for step in in_steps(ids):
        with services.label_index.writing() as db:
            found = labels_by_id(db, step)
            services.label_index.write(db, dict.fromkeys(found))
        count += len(found)
    return count


def _remove_posts(services: Services, ids: Sequence[str]) -> dict[str, int]:
    counts = Counter(dict.fromkeys(("pool", "flagged", "settled", "reservoir"), 0))
    for step in in_steps(name.encode(errors="replace") for name in ids):
        with services.store.writing() as db:
            gone = delete_posts(db, posts.c.id.in_(step) & (posts.c.verdicts != DELETED))
        keys = [name for name in step if not name.startswith(DELETED_AUTHOR.encode())]
        services.broker.publish("review", keys, [None] * len(keys))
        for place in gone:
            counts["pool"] += place.lane is not None
            counts["flagged"] += place.flagged
            counts["settled"] += place.settled and place.visible
            counts["reservoir"] += place.sampled
    return dict(counts)
