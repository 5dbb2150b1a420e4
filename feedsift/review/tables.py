"""The store's tables. All but the leases come from Kafka, so a change needs no migration: raise
`VERSION`, and the store is built anew. So must a change to campaign keys or search words.

A post's id is bytes, since PostgreSQL's text cannot hold a NUL.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    Text,
)

VERSION = 3
SEQ_BITS = 20  # a post's `seq` is its time in milliseconds, then this many bits of a counter

metadata = MetaData()
_Key = BigInteger().with_variant(Integer, "sqlite")  # which makes it the row id there


def _key(name: str, kind: Any = _Key) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _partial_index(name: str, where: ColumnElement[bool], *columns: Column[Any]) -> None:
    Index(name, *columns, sqlite_where=where, postgresql_where=where)


posts = Table(
    "posts",
    metadata,
    _key("seq"),
    Column("id", LargeBinary, unique=True),
    Column("campaign", BigInteger),
    Column("flagged", Boolean),
    Column("lane", SmallInteger),  # null unless it waits in the pool
    Column("priority", Double),
    Column("sampled", Boolean),
    Column("visible", Boolean),  # in a look-up; a passed post that only came in a burst is not
    Column("settled", Boolean),  # needs no answer or verdict, so it is evicted first
    Column("entity", BigInteger),  # whose answer decides it, or whose wave it waits in
    Column("verdicts", LargeBinary),  # a JSON array, which is empty for a deleted post
)
WAITS = posts.c.lane.is_not(None)
IS_FLAGGED = posts.c.flagged.is_(True)
IS_SAMPLED = posts.c.sampled.is_(True)
IS_SETTLED = posts.c.settled.is_(True)
Index("posts_by_campaign", posts.c.campaign, posts.c.seq, posts.c.flagged)
_partial_index("posts_flagged", IS_FLAGGED, posts.c.seq, posts.c.campaign)
_partial_index(
    "posts_waiting", WAITS, posts.c.campaign, posts.c.lane, posts.c.seq, posts.c.priority
)
_partial_index("posts_sampled", IS_SAMPLED, posts.c.seq, posts.c.visible)
_partial_index("posts_of_entity", posts.c.entity.is_not(None), posts.c.entity, posts.c.seq)
_partial_index("posts_settled", IS_SETTLED, posts.c.seq)

# Made by `search.py`, since each database indexes text in its own way.
words = Table("words", MetaData(), Column("rowid", BigInteger), Column("terms", Text))

pool = Table(
    "pool",
    metadata,
    _key("campaign"),
    Column("priority", Double, index=True),
    Column("lanes", SmallInteger),  # a bit for each lane in which it has posts
    Column("since", BigInteger),  # the `seq` of its oldest unsure or reported post
)
bursts = Table(
    "bursts", metadata, _key("campaign"), Column("urgency", Double), Column("ends", BigInteger)
)
# A wave is leased, skipped and answered as a campaign is, under the key of its entity.
# From `watched_at` on, workers send the store all of its posts.
waves = Table(
    "waves",
    metadata,
    _key("campaign"),
    Column("entity", LargeBinary),
    *(Column(name, BigInteger) for name in ("at", "watched_at")),
)
# Entities whose posts are to be sought in a stretch of the inputs, once that has passed.
rereads = Table(
    "rereads",
    metadata,
    _key("entity", LargeBinary),
    *(Column(name, BigInteger) for name in ("since", "until")),
)
# A copy of the trainer's table of counts, which has a fixed number of slots.
counts = Table(
    "counts",
    metadata,
    _key("slot"),
    Column("key", BigInteger, index=True),
    *(Column(name, BigInteger) for name in ("first_at", "last_at")),
    *(Column(name, Double) for name in ("ten_minutes", "day", "others", "mean", "clean_posts")),
)
leases = Table(
    "leases",
    metadata,
    _key("campaign"),
    Column("moderator", Text),
    Column("why", Text),
    Column("until", BigInteger),
)
skips = Table(
    "skips", metadata, _key("moderator", Text), _key("campaign"), Column("until", BigInteger)
)

labels = Table(
    "labels",
    metadata,
    _key("id", LargeBinary),
    Column("offset", BigInteger, index=True),
    Column("written_at", BigInteger, index=True),
    Column("stands", Boolean),
    Column("is_entity", Boolean),
    Column("sampled", Boolean),
    Column("author", Text),  # concealed, as an erasure names it
    Column("campaign", BigInteger, index=True),  # null unless the label settles posts
    Column("applied", Boolean),  # whether the feeder has acted on this record
    Column("applied_campaign", BigInteger),  # for which it acted on the last one
    Column("record", LargeBinary),  # null from an erasure until that is applied
)
IS_UNAPPLIED = labels.c.applied.is_(False)
_partial_index("labels_unapplied", IS_UNAPPLIED, labels.c.offset, labels.c.campaign)
answerers = Table("answerers", metadata, _key("id", LargeBinary), _key("name", Text))
Index("answerers_by_name", answerers.c.name)

# Campaigns whose posts, from `seq` on, may need another verdict or another place in the pool.
due = Table(
    "due",
    metadata,
    _key("campaign"),
    Column("seq", BigInteger),
    Column("label_offset", BigInteger),  # a model that scores them again must reflect this record
    Column("needs_model", Boolean),  # all that is left waits for that model
)
cursors = Table(
    "cursors",
    metadata,
    _key("role", Text),
    _key("partition", Integer),
    Column("topic_id", Text),
    Column("offset", BigInteger),
)
counters = Table("counters", metadata, _key("name", Text), Column("value", BigInteger))
