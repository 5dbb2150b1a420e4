"""Reads and writes of stored posts, which keep the search index and the pool in step."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    Table,
    bindparam,
    case,
    func,
    literal_column,
    select,
)

from feedsift.review.history import History
from feedsift.review.standing import REPORT_TIER, STRATEGY_TIER, Lane, Place
from feedsift.review.store import add_to_counter, upsert
from feedsift.review.tables import WAITS, pool, posts, words

T = TypeVar("T")
DELETED = b"[]"
DELETED_PLACE = Place(False, None, None, False, False, False)
_STEP = 2000
_BYTES_PER_BYTE, _BYTES_PER_ROW = 1.8, 330  # with the indexes, as measured on SQLite


class StoredPost(NamedTuple):
    seq: int
    id: str
    campaign: int
    place: Place
    history: History | None  # None once it is deleted


ALL_POSTS = select(posts)


def in_steps(items: Iterable[T]) -> Iterator[list[T]]:
    """Split into lists that fit a statement's limit on parameters."""
    remaining = iter(items)
    while step := list(islice(remaining, _STEP)):
        yield step


def read_posts(db: Connection, query: Executable) -> list[StoredPost]:
    """`query` narrows `ALL_POSTS`."""
    return [
        StoredPost(seq, name.decode(), campaign, Place(*place), History.decode(verdicts))
        for seq, name, campaign, *place, verdicts in db.execute(query).all()
    ]


def posts_by_id(db: Connection, ids: Iterable[str]) -> dict[str, StoredPost]:
    steps = in_steps(name.encode(errors="replace") for name in ids)
    found = (read_posts(db, ALL_POSTS.where(posts.c.id.in_(step))) for step in steps)
    return {post.id: post for step in found for post in step}


def insert_posts(db: Connection, new: Sequence[StoredPost], terms: Sequence[str]) -> None:
    """In the order of their `seq`, which the search index needs to be quick."""
    rows = [
        (seq, name.encode(), campaign, *place, history.encode() if history else DELETED)
        for seq, name, campaign, place, history in new
    ]
    _insert(db, posts, rows)
    _insert(db, words, [(post.seq, own) for post, own in zip(new, terms, strict=True) if own])
    _count_bytes(db, len(rows), sum([len(row[-1]) for row in rows]))
    waiting = (post for post in new if post.place.lane is not None)
    _add_to_pool(
        db, [(one.campaign, one.place.lane, one.place.priority, one.seq) for one in waiting]
    )


def update_posts(db: Connection, changed: Sequence[tuple[StoredPost, StoredPost]]) -> None:
    """Each is a post as it is stored, and as it is to be."""
    rows, grown = [], 0
    for before, after in changed:
        verdicts = after.history.encode() if after.history else DELETED
        grown += len(verdicts) - len(before.history.encode() if before.history else DELETED)
        rows.append({"key": after.seq, "verdicts": verdicts, **after.place._asdict()})
    if rows:
        db.execute(posts.update().where(posts.c.seq == bindparam("key")), rows)
        _count_bytes(db, 0, grown)
        moved = (after for before, after in changed if before.place[1:3] != after.place[1:3])
        refresh_pool(db, {post.campaign for post in moved})


def delete_posts(db: Connection, which: ColumnElement[bool]) -> list[Place]:
    """Gives the places that they had."""
    columns = (posts.c.seq, posts.c.campaign, func.length(posts.c.verdicts))
    gone = db.execute(
        posts.delete().where(which).returning(*columns, *posts.c[Place._fields])
    ).all()
    for step in in_steps(row.seq for row in gone):
        db.execute(words.delete().where(words.c.rowid.in_(step)))
    _count_bytes(db, -len(gone), -sum(row[2] for row in gone))
    refresh_pool(db, {row.campaign for row in gone if row.lane is not None})
    return [Place(*row[3:]) for row in gone]


def refresh_pool(db: Connection, campaigns: Collection[int]) -> None:
    for step in in_steps(campaigns):
        lanes = select(
            posts.c.campaign, posts.c.lane, func.max(posts.c.priority), func.min(posts.c.seq)
        )
        lanes = lanes.where(WAITS, posts.c.campaign.in_(step)).group_by(
            posts.c.campaign, posts.c.lane
        )
        db.execute(pool.delete().where(pool.c.campaign.in_(step)))
        _add_to_pool(db, db.execute(lanes).all())


def _add_to_pool(db: Connection, members: Sequence[Any]) -> None:
    """Each member is a campaign, a lane, a priority and a `seq`."""
    if not members:
        return
    insert = upsert(db, pool)
    old, new = pool.c, insert.excluded
    # Within its tier, a campaign keeps the rank that the query strategy gave it.
    is_ranked = (old.priority >= _number(STRATEGY_TIER)) & (new.priority < _number(REPORT_TIER))
    merged = {
        "priority": case(
            (is_ranked | (old.priority > new.priority), old.priority), else_=new.priority
        ),
        "lanes": old.lanes.bitwise_or(new.lanes),
        "since": case(
            (old.since < new.since, old.since), else_=func.coalesce(new.since, old.since)
        ),
    }
    rows = [
        (campaign, priority, 1 << lane, seq if lane in (Lane.report, Lane.unsure) else None)
        for campaign, lane, priority, seq in members
    ]
    rows.sort(key=lambda row: -row[1])
    _run(db, insert.on_conflict_do_update(index_elements=[old.campaign], set_=merged), rows)


def _number(value: int) -> ColumnElement[int]:
    return literal_column(str(value))


def _insert(db: Connection, table: Table, rows: list[Any]) -> None:
    if rows:
        _run(db, table.insert(), rows)


def _run(db: Connection, statement: Any, rows: list[Any]) -> None:
    """With a tuple for each row, which costs a third of what SQLAlchemy's mappings do."""
    db.exec_driver_sql(str(statement.compile(db)), rows)


def _count_bytes(db: Connection, rows: int, size: int) -> None:
    add_to_counter(db, "bytes", round(rows * _BYTES_PER_ROW + size * _BYTES_PER_BYTE))
