"""A campaign or a wave as a moderator sees it."""

from collections.abc import Sequence

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, func, select

from feedsift.labels.answers import answers_on
from feedsift.review.entity_counts import EntityCounts, counts_of
from feedsift.review.label_index import labels_by_campaign
from feedsift.review.posts import ALL_POSTS, StoredPost, read_posts
from feedsift.review.tables import SEQ_BITS, posts, waves
from feedsift.schema import Verdict, Why
from feedsift.text import read
from feedsift.text.templates import in_hex

GLANCE = 20  # posts that are looked at for a campaign's senders and variants
VARIANTS = 5
_EXTENT = select(func.count(), func.min(posts.c.seq), func.max(posts.c.seq))


class Item(Struct):
    """`verdict` holds the post that stands for the campaign. `labels` are the answers so far, and
    `last_answer` is the id of the latest."""

    campaign: str
    why: Why | None
    count: int
    verdict: Verdict
    senders: list[str]
    domains: list[str]
    variants: list[str]
    first_at: int
    last_at: int
    labels: dict[str, bool] = {}
    last_answer: str | None = None
    leased_by: str | None = None
    entity: str | None = None  # of a wave
    counts: EntityCounts | None = None


def describe(
    db: Connection, glances: Sequence[list[StoredPost]], counted: ColumnElement[bool], keep_ms: int
) -> list[Item]:
    """An item for each list of a campaign's posts, of which the first stands for it."""
    campaigns = [glance[0].campaign for glance in glances if glance]
    sizes = _EXTENT.add_columns(posts.c.campaign).where(posts.c.campaign.in_(campaigns), counted)
    extents = {row.campaign: row[:3] for row in db.execute(sizes.group_by(posts.c.campaign))}
    labels, items = labels_by_campaign(db, campaigns, keep_ms), []
    for glance in filter(None, glances):
        campaign = glance[0].campaign
        if campaign in extents and (item := _item(campaign, glance, *extents[campaign])):
            answers = answers_on(item.verdict["id"], labels.get(campaign, ()))
            item.labels = {name: value for one in answers for name, value in one.labels.items()}
            item.last_answer = answers[-1].id if answers else None
            items.append(item)
    return items


def describe_wave(db: Connection, key: int, prefix: str) -> Item | None:
    """None if it has closed, or all of its posts are settled."""
    entity = db.execute(select(waves.c.entity).where(waves.c.campaign == key)).scalar()
    members = ALL_POSTS.where(posts.c.entity == key).order_by(posts.c.seq)
    glance = read_posts(db, members.limit(GLANCE))
    extent = db.execute(_EXTENT.where(posts.c.entity == key)).one()
    if not (entity and extent[0] and (item := _item(key, glance, *extent))):
        return None
    item.entity, item.counts = entity.decode(), counts_of(db, prefix, entity.decode())
    if item.counts:  # its passed posts come into the store only after a yes
        item.count = max(item.count, item.counts.posts_24h)
    return item


def _item(key: int, glance: list[StoredPost], count: int, first: int, last: int) -> Item | None:
    histories = [post.history for post in glance if post.history]
    if not histories:
        return None
    history, authors = histories[0], (one.current.post.get("author") for one in histories)
    shown = history.published if glance[0].place.flagged and history.published else history.current
    return Item(
        campaign=in_hex(key),
        why=None,
        count=count,
        verdict=shown.in_full(),
        senders=list(dict.fromkeys(str(author) for author in authors if author is not None)),
        domains=read(history.text).hosts(),
        variants=list(dict.fromkeys(one.text for one in histories))[1 : 1 + VARIANTS],
        first_at=first >> SEQ_BITS,
        last_at=last >> SEQ_BITS,
    )
