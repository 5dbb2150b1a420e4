"""The campaigns that wait for a moderator: waves, bursts, reports, then the most useful."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, cast

import msgspec
from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, Select, bindparam, func, select, true

from feedsift.labels.submissions import check_name
from feedsift.pipeline.thread_campaigns import is_thread
from feedsift.review.entities import has_answer
from feedsift.review.items import GLANCE, Item, describe, describe_wave
from feedsift.review.label_index import labels_by_id
from feedsift.review.posts import ALL_POSTS, StoredPost, posts_by_id, read_posts
from feedsift.review.services import Connected
from feedsift.review.standing import REPORT_TIER, STRATEGY_TIER, Lane, Place, ranked
from feedsift.review.store import add_to_counter, put, read_counters
from feedsift.review.tables import (
    IS_SAMPLED,
    IS_UNAPPLIED,
    SEQ_BITS,
    WAITS,
    bursts,
    due,
    labels,
    leases,
    pool,
    posts,
    skips,
    waves,
)
from feedsift.review.upkeep import is_full
from feedsift.schema import Verdict, Why
from feedsift.text.templates import from_hex, in_hex
from feedsift.times import now_ms

SKIP_MS = 3_600_000
MOST_RECHECKS = 20  # at a time
DROPS = ("full", "expired", "over_budget")

# A campaign that has just been answered is kept from everyone until the feeder has settled it.
_UNSETTLED = (
    select(due.c.campaign)
    .where(~due.c.needs_model)
    .union_all(select(labels.c.campaign).where(IS_UNAPPLIED, labels.c.campaign.is_not(None)))
)
_OPEN = select(pool.c.campaign, pool.c.lanes).where(pool.c.campaign.not_in(_UNSETTLED))
_BY_PRIORITY = _OPEN.order_by(pool.c.priority.desc())
_IS_RANKED = (pool.c.priority >= STRATEGY_TIER) & (pool.c.priority < REPORT_TIER)
_MEMBERS = ALL_POSTS.where(WAITS, posts.c.campaign == bindparam("campaign")).order_by(
    posts.c.lane, posts.c.seq
)
# Which of a campaign's posts its item counts, by where the post that stands for it is.
_LISTS: list[tuple[ColumnElement[bool], Callable[[Place], bool]]] = [
    (posts.c.flagged, lambda place: place.flagged),
    (WAITS, lambda place: not place.flagged and place.lane is not None),
    (true(), lambda place: not place.flagged and place.lane is None),
]


class Stats(Struct):
    """`dropped` counts posts that left the pool unanswered, for each of `DROPS`."""

    posts: int
    campaigns: int
    waves: int
    bursts: int
    oldest_seconds: float  # of the unsure and reported posts; 0 if there are none
    dropped: dict[str, int]
    settling: int  # campaigns whose posts have yet to get their verdicts
    lag: int  # records of `flagged` and `review` that the store has yet to take in
    lag_seconds: float
    store_bytes: int
    store_full: bool


class Pool(Connected):
    """Blocking, and safe to share among threads. The feeder fills it.

    To answer an item, give its post a label.
    """

    def peek(self, limit: int = 20, offset: int = 0) -> list[Item]:
        """The top of the pool, leased campaigns too. Takes nothing."""
        self.services.label_index.catch_up()
        with self._store.reading() as db:
            found: dict[int, Why] = dict.fromkeys(db.execute(self._waves()).scalars(), "wave")
            found |= dict.fromkeys(db.execute(_bursting()).scalars(), "burst")
            for campaign, lanes in db.execute(_BY_PRIORITY.limit(offset + limit)):
                found.setdefault(campaign, _why(lanes))
            return self._items(db, dict(list(found.items())[offset : offset + limit]))

    def lease(self, moderator: str, count: int = 1) -> list[Item]:
        """Campaigns that nobody else gets until they are answered or released, or time is up."""
        check_name(moderator)
        taken: dict[int, Why] = {}
        with self._store.writing() as db:
            while len(taken) < count and (found := next(self._offers(db, moderator), None)):
                taken[found[0]] = found[1]
                self._grant(db, moderator, *found)
        with self._store.reading() as db:
            return self._items(db, taken)

    def renew(self, campaigns: Sequence[str], moderator: str) -> list[str]:
        """Extend those of these leases that the moderator still holds, and name them."""
        own = leases.update().where(
            leases.c.campaign.in_(map(from_hex, campaigns)), *_held_by(moderator)
        )
        with self._store.writing() as db:
            kept = set(
                db.execute(
                    own.values(until=self._lease_end()).returning(leases.c.campaign)
                ).scalars()
            )
        return [name for name in campaigns if from_hex(name) in kept]

    def current(self, ids: Sequence[str], wave_keys: Sequence[str] = ()) -> list[Item]:
        """What is now known of posts and waves that a page shows. Those that are gone are left out.

        Each post stands for its campaign, and has a `why` only while it waits.
        """
        keep_ms, prefix = self.settings.learning.keep_ms, self.settings.prefix
        self.services.label_index.catch_up()
        with self._store.reading() as db:
            found = {
                name: post for name, post in posts_by_id(db, ids).items() if post.place.may_be_shown
            }
            items = []
            for counted, applies in _LISTS:
                alone = [[post] for post in found.values() if applies(post.place)]
                items += describe(db, alone, counted, keep_ms)
            for item in items:
                lane = found[item.verdict["id"]].place.lane
                item.why = None if lane is None else cast(Why, Lane(lane).name)
            waving = (describe_wave(db, from_hex(key), prefix) for key in wave_keys)
            return [*items, *filter(None, waving)]

    def release_all(self, granted_before: Mapping[str, int]) -> None:
        """End these moderators' leases, except those granted or renewed after the given time."""
        if not granted_before:
            return
        length = self._lease_end() - now_ms()
        with self._store.reading() as db:
            held = db.execute(select(leases).where(leases.c.until > now_ms())).all()
        for one in held:
            if one.until - length <= granted_before.get(one.moderator, 0):
                self.release(in_hex(one.campaign), one.moderator)

    def reclaim(self, campaign: str, moderator: str, why: Why) -> bool:
        """Lease a campaign again after an undo, unless somebody else has it by now."""
        key = from_hex(campaign)
        rival = select(leases).where(leases.c.campaign == key, leases.c.until > now_ms())
        with self._store.writing() as db:
            if db.execute(rival.where(leases.c.moderator != check_name(moderator))).first():
                return False
            db.execute(
                skips.delete().where(skips.c.campaign == key, skips.c.moderator == moderator)
            )
            self._grant(db, moderator, key, why)
        return True

    def release(self, campaign: str, moderator: str) -> bool:
        """Give a lease back. False if this moderator did not hold it."""
        own = leases.delete().where(leases.c.campaign == from_hex(campaign), *_held_by(moderator))
        with self._store.writing() as db:
            return bool(db.execute(own).rowcount)

    def skip(self, campaign: str, moderator: str) -> bool:
        """Release, and keep the campaign from this moderator for an hour."""
        row = {"moderator": moderator, "campaign": from_hex(campaign), "until": now_ms() + SKIP_MS}
        with self._store.writing() as db:
            put(db, skips, [row])
        return self.release(campaign, moderator)

    def report(self, *verdicts: Verdict) -> None:
        """Send in posts that users reported, as verdicts that hold them. They are no labels."""
        keys = [verdict["id"].encode() for verdict in verdicts]
        records = [msgspec.json.encode({**verdict, "why": "report"}) for verdict in verdicts]
        self.services.broker.publish("review", keys, records)

    def recheck(self, ids: Sequence[str]) -> None:
        """Ask for a second opinion on some of these posts, which have had one answer and no more.
        Its moderator does not get them for an hour."""
        with self._store.reading() as db:
            stored, labelled = posts_by_id(db, ids), labels_by_id(db, ids)
        asked, kept_from = dict[bytes, bytes](), {}
        for name in ids:
            post, label = stored.get(name), labelled.get(name)
            if not (post and post.history and label and label.settles and len(label.answers) == 1):
                continue
            scored, is_asked = (
                post.history.scored,
                any(one.why == "recheck" for one in post.history.verdicts),
            )
            if scored and scored.by == "model" and not is_asked and len(asked) < MOST_RECHECKS:
                known = {
                    key: part for key, part in scored.in_full().items() if "probability" not in key
                }
                at = max(now_ms(), label.written_at + 1)
                asked[name.encode()] = msgspec.json.encode(known | {"why": "recheck", "at": at})
                kept_from[label.by, post.campaign] = at + SKIP_MS
        if asked:
            with self._store.writing() as db:
                rows = [
                    dict(zip(skips.c.keys(), (*key, at), strict=True))
                    for key, at in kept_from.items()
                ]
                put(db, skips, rows)
            self.services.broker.publish("review", list(asked), list(asked.values()))

    def stats(self) -> Stats:
        limits = self.settings.learning
        # A team with a budget is not expected to reach every unsure post.
        awaited = [pool.c.priority >= REPORT_TIER] if limits.review_per_day else []
        figures: list[Select[Any]] = [
            select(func.count()).where(WAITS),
            select(func.count()).select_from(pool),
            select(func.count()).select_from(self._waves().subquery()),
            select(func.count()).select_from(_bursting().subquery()),
            select(func.min(pool.c.since)).where(*awaited),
            select(func.count()).select_from(due),
        ]
        with self._store.reading() as db:
            counters = read_counters(db)
            size, campaigns, open_waves, bursting, oldest, settling = (
                db.execute(one).scalar_one() for one in figures
            )
        return Stats(
            posts=size,
            campaigns=campaigns + open_waves,
            waves=open_waves,
            bursts=bursting,
            oldest_seconds=max(0, now_ms() - (oldest >> SEQ_BITS)) / 1000 if oldest else 0,
            dropped={name: counters.get(name, 0) for name in DROPS},
            settling=settling,
            lag=counters.get("lag", 0),
            lag_seconds=counters.get("lag_ms", 0) / 1000,
            store_bytes=counters.get("bytes", 0),
            store_full=is_full(counters, limits),
        )

    def candidates(self, limit: int) -> list[tuple[str, Verdict]]:
        """Campaigns for a query strategy to rank: the best so far, and a random run of others."""
        ranked_ones = select(pool.c.campaign).where(_IS_RANKED).order_by(pool.c.priority.desc())
        with self._store.reading() as db:
            total = db.execute(select(func.count()).where(_IS_RANKED)).scalar_one()
            start = limit // 2 + random.randint(0, max(0, total - limit))
            campaigns = [*db.execute(ranked_ones.limit(limit // 2)).scalars()]
            campaigns += db.execute(ranked_ones.offset(start).limit(limit - limit // 2)).scalars()
            first = select(posts.c.seq).where(WAITS, posts.c.campaign == pool.c.campaign).limit(1)
            firsts = select(first.scalar_subquery()).where(pool.c.campaign.in_(campaigns))
            found = read_posts(
                db, ALL_POSTS.where(posts.c.seq.in_(db.execute(firsts).scalars().all()))
            )
        return [
            (in_hex(one.campaign), one.history.current.in_full()) for one in found if one.history
        ]

    def rerank(self, usefulness: Mapping[str, float]) -> None:
        """Order campaigns by a number from 0 to 1. Bursts and reports stay ahead of them."""
        rows = [
            {"key": from_hex(name), "priority": ranked(use)} for name, use in usefulness.items()
        ]
        if rows:
            with self._store.writing() as db:
                db.execute(
                    pool.update().where(pool.c.campaign == bindparam("key"), _IS_RANKED), rows
                )

    def sample(self, limit: int) -> list[tuple[str, Verdict]]:
        """The latest posts of the random sample with their campaigns, for the learner alone."""
        latest = ALL_POSTS.where(IS_SAMPLED).order_by(posts.c.seq.desc())
        with self._store.reading() as db:
            found = read_posts(db, latest.limit(min(limit, self.settings.learning.reservoir_size)))
        return [
            (in_hex(post.campaign), drawn[-1].in_full())
            for post in found
            if post.history
            and (drawn := [one for one in post.history.of_this_text() if one.sample_probability])
        ]

    def _offers(self, db: Connection, moderator: str) -> Iterator[tuple[int, Why]]:
        taken = select(leases.c.campaign).where(leases.c.until > now_ms())
        skipped = select(skips.c.campaign).where(
            skips.c.moderator == moderator, skips.c.until > now_ms()
        )
        busy = taken.union_all(skipped)
        is_free, free_waves = pool.c.campaign.not_in(busy), waves.c.campaign.not_in(busy)
        for campaign in db.execute(self._waves().where(free_waves).limit(1)).scalars().all():
            yield campaign, "wave"
        for campaign in db.execute(_bursting().where(is_free).limit(1)).scalars().all():
            yield campaign, "burst"
        add_to_counter(db, "leases", 1)
        if read_counters(db)["leases"] % self.settings.learning.sample_every == 0:
            samples = _BY_PRIORITY.where(is_free, pool.c.priority < STRATEGY_TIER).limit(1)
            for campaign in db.execute(samples).scalars().all():
                yield campaign, "sample"
        for campaign, lanes in db.execute(_BY_PRIORITY.where(is_free).limit(1)).all():
            yield campaign, _why(lanes)

    def _waves(self) -> Select[Any]:
        """Those that have no answer, and a post that has none; the newest first."""
        has_posts = select(posts.c.seq).where(posts.c.entity == waves.c.campaign).exists()
        is_answered = has_answer(waves.c.campaign, self.settings.learning.keep_ms)
        return select(waves.c.campaign).where(has_posts, ~is_answered).order_by(waves.c.at.desc())

    def _grant(self, db: Connection, moderator: str, campaign: int, why: Why) -> None:
        row = {"campaign": campaign, "moderator": moderator, "why": why, "until": self._lease_end()}
        put(db, leases, [row])

    def _lease_end(self) -> int:
        return now_ms() + max(1, round(self.settings.learning.lease_seconds * 1000))

    def _items(self, db: Connection, reasons: Mapping[int, Why]) -> list[Item]:
        glances = [_glance(db, key) for key, why in reasons.items() if why != "wave"]
        held = select(leases.c.campaign, leases.c.moderator).where(leases.c.until > now_ms())
        holders = dict(db.execute(held).all())
        items = describe(db, glances, WAITS, self.settings.learning.keep_ms)
        waving = (key for key, why in reasons.items() if why == "wave")
        items[:0] = filter(None, (describe_wave(db, key, self.settings.prefix) for key in waving))
        for item in items:
            key = from_hex(item.campaign)
            item.why, item.leased_by = reasons[key], holders.get(key)
        return items


def _glance(db: Connection, campaign: int) -> list[StoredPost]:
    """A thread is shown by its latest turn, which holds the earlier ones."""
    glance = read_posts(db, _MEMBERS.limit(GLANCE).params(campaign=campaign))
    if glance and glance[0].history and is_thread(campaign, glance[0].history.current.post):
        latest = _MEMBERS.order_by(None).order_by(posts.c.seq.desc()).limit(1)
        return read_posts(db, latest.params(campaign=campaign))
    return glance


def _bursting() -> Select[Any]:
    is_active = (bursts.c.campaign == pool.c.campaign) & (bursts.c.ends > now_ms())
    return _OPEN.join(bursts, is_active).order_by(bursts.c.urgency.desc())


def _held_by(moderator: str) -> tuple[Any, Any]:
    return leases.c.moderator == moderator, leases.c.until > now_ms()


def _why(lanes: int) -> Why:
    strongest = (Lane.report, Lane.recheck, Lane.unsure, Lane.learning, Lane.sample)
    return cast(Why, next(lane.name for lane in strongest if lanes & 1 << lane))
