"""What the trainer has counted of a sender or a contact."""

import math

import numpy as np
from msgspec import Struct
from sqlalchemy import Connection, select

from feedsift.pipeline.digests import salted
from feedsift.review.tables import counts
from feedsift.text.entities import counted_key
from feedsift.times import DAY_MS, MINUTE_MS, now_ms

TEN_MINUTES_MS = 10 * MINUTE_MS
ESTABLISHED = 20  # clean posts, from which blocking an entity takes a confirmation


class EntityCounts(Struct, omit_defaults=True):
    """Counts of posts decay exponentially. The distinct `senders` of a contact or `recipients` of
    a sender are estimates for its latest hour. `clean_posts` are those of hours with low scores."""

    first_at: int
    last_at: int
    posts_10m: int
    posts_24h: int
    clean_posts: int
    mean_score: float
    senders: int | None = None
    recipients: int | None = None


def counts_of(db: Connection, prefix: str, entity: str) -> EntityCounts | None:
    """A subdomain or a path has the counts of its owner."""
    key = int(salted(prefix, np.array([counted_key(entity)]))[0])
    own = select(counts).where(counts.c.key == key).order_by(counts.c.last_at.desc())
    if not (row := db.execute(own).first()):
        return None
    quiet, others = max(now_ms() - row.last_at, 0), round(row.others) or None
    is_sender = entity.startswith("sender:")
    return EntityCounts(
        row.first_at,
        row.last_at,
        round(row.ten_minutes * math.exp(-quiet / TEN_MINUTES_MS)),
        round(row.day * math.exp(-quiet / DAY_MS)),
        round(row.clean_posts),
        round(row.mean, 2),
        senders=None if is_sender else others,
        recipients=others if is_sender else None,
    )
