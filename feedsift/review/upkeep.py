"""Keeps the store within its limits: of age, of the pool, of the reservoir and of disk."""

from sqlalchemy import ColumnElement, Connection, func, select

from feedsift.review.posts import delete_posts
from feedsift.review.standing import REPORT_TIER, STRATEGY_TIER
from feedsift.review.store import add_to_counter, read_counters
from feedsift.review.tables import (
    IS_SAMPLED,
    IS_SETTLED,
    SEQ_BITS,
    WAITS,
    bursts,
    leases,
    pool,
    posts,
    skips,
)
from feedsift.settings.learning import Learning
from feedsift.times import now_ms

STEP = 1000  # rows for each transaction


def is_full(counters: dict[str, int], limits: Learning) -> bool:
    return counters.get("bytes", 0) > limits.store_gb * 1e9


def expire(db: Connection, limits: Learning) -> bool:
    """Like the other functions here, it does one step, and returns whether more may be left."""
    oldest = now_ms() - limits.keep_ms
    db.execute(bursts.delete().where(bursts.c.ends < oldest))
    db.execute(skips.delete().where(skips.c.until < now_ms()))
    db.execute(leases.delete().where(leases.c.until < oldest))
    return _delete_oldest(db, posts.c.seq < oldest << SEQ_BITS)


def make_space(db: Connection, limits: Learning) -> bool:
    return is_full(read_counters(db), limits) and _delete_oldest(db, IS_SETTLED)


def trim_reservoir(db: Connection, limits: Learning) -> bool:
    """Delete sampled posts that no moderator may see, once they fall out of the reservoir."""
    latest = select(posts.c.seq).where(IS_SAMPLED).order_by(posts.c.seq.desc())
    last = db.execute(latest.offset(limits.reservoir_size).limit(1)).scalar()
    return last is not None and _delete_oldest(
        db, IS_SAMPLED & ~posts.c.visible & ~WAITS & (posts.c.seq <= last)
    )


def trim_pool(db: Connection, limits: Learning) -> bool:
    """Drop the lowest-priority campaigns, keeping a tenth of the pool for random samples.

    Their posts stay in the store, with the model's verdict.
    """
    size = min(limits.pool_size, limits.review_per_day or limits.pool_size)
    excess = min(STEP, db.execute(select(func.count()).select_from(pool)).scalar_one() - size)
    if excess <= 0:
        return False
    is_sample = pool.c.priority < STRATEGY_TIER
    bursting = select(bursts.c.campaign).where(bursts.c.ends > now_ms())
    in_use = bursting.union_all(select(leases.c.campaign).where(leases.c.until > now_ms()))
    lowest = select(pool.c.campaign).where(pool.c.campaign.not_in(in_use)).order_by(pool.c.priority)
    if size < limits.pool_size:  # the daily budget never drops a report
        lowest = lowest.where(pool.c.priority < REPORT_TIER)
    spare = db.execute(select(func.count()).where(is_sample)).scalar_one() - size // 10
    leaving = [*db.execute(lowest.where(is_sample).limit(max(0, min(spare, excess)))).scalars()]
    leaving += db.execute(lowest.where(~is_sample).limit(excess - len(leaving))).scalars()
    db.execute(pool.delete().where(pool.c.campaign.in_(leaving)))
    members = posts.update().where(WAITS, posts.c.campaign.in_(leaving))
    dropped = db.execute(
        members.values(lane=None, priority=None, settled=~posts.c.flagged)
    ).rowcount
    add_to_counter(db, "over_budget" if size < limits.pool_size else "full", dropped)
    return len(leaving) == STEP


def _delete_oldest(db: Connection, which: ColumnElement[bool]) -> bool:
    chosen = select(posts.c.seq).where(which).order_by(posts.c.seq).limit(STEP)
    found = db.execute(chosen).scalars().all()
    gone = delete_posts(db, posts.c.seq.in_(found)) if found else []
    add_to_counter(db, "expired", sum(place.lane is not None for place in gone))
    add_to_counter(db, "removed_flags", sum(place.flagged for place in gone))
    return len(gone) == STEP
