"""A campaign or a wave as a moderator sees it."""

from collections.abc import Sequence

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, func, select

from feedsift.labels.answers import answers_on
from feedsift.review.entity_counts import EntityCounts, counts_of
from feedsift.review.history import History, StoredVerdict
from feedsift.review.label_index import labels_by_campaign
from feedsift.review.posts import ALL_POSTS, StoredPost, read_posts
from feedsift.review.tables import SEQ_BITS, WAITS, posts, waves
from feedsift.schema import Verdict, Why
from feedsift.text import read
from feedsift.text.templates import in_hex

GLANCE = 20  # posts that are looked at for a campaign's senders and variants
VARIANTS = 5
_EXTENT = select(func.count(), func.min(posts.c.seq), func.max(posts.c.seq))


class Reach(Struct):
    """A campaign's stored posts, and how many of them wait in the pool or are flagged."""

    posts: int
    waiting: int
    flagged: int


class Item(Struct):
    """`verdict` holds the post that stands for the campaign. `labels` are the answers so far, and
    `last_answer` is the id of the latest. `count` is of the posts in the list that it is in, and
    `reach` of all that an answer covers."""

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
    answered_by: str | None = None
    answered_at: int | None = None
    reach: Reach | None = None  # a wave has none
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
    labels, reach = labels_by_campaign(db, campaigns, keep_ms), reaches(db, campaigns)
    items = []
    for glance in filter(None, glances):
        campaign = glance[0].campaign
        if campaign in extents and (item := _item(campaign, glance, *extents[campaign])):
            answers = answers_on(item.verdict["id"], labels.get(campaign, ()))
            item.labels = {name: value for one in answers for name, value in one.labels.items()}
            if answers:
                last = answers[-1]
                item.last_answer, item.answered_by, item.answered_at = last.id, last.by, last.at
            item.reach = reach[campaign]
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


def shown_verdict(post: StoredPost, history: History) -> StoredVerdict:
    """A flagged post is shown as it was flagged, whatever a report has quoted since."""
    return history.published if post.place.flagged and history.published else history.current


def reaches(db: Connection, campaigns: list[int]) -> dict[int, Reach]:
    counts = select(posts.c.campaign, func.count()).where(posts.c.campaign.in_(campaigns))
    counts = counts.group_by(posts.c.campaign)
    waiting = dict(db.execute(counts.where(WAITS)).all())
    return {
        campaign: Reach(total, waiting.get(campaign, 0), flagged)
        for campaign, total, flagged in db.execute(
            counts.add_columns(func.count().filter(posts.c.flagged))
        )
    }


def _with_first_reasons(shown: StoredVerdict, history: History) -> Verdict:
    """An answer or an undo publishes a verdict that does not say why the post was stopped."""
    verdict, scored = shown.in_full(), history.scored
    if scored and not shown.is_scoring and scored.post["text"] == shown.post["text"]:
        verdict["reasons"] = [*scored.in_full()["reasons"], *verdict["reasons"]]
    return verdict


def _item(key: int, glance: list[StoredPost], count: int, first: int, last: int) -> Item | None:
    histories = [post.history for post in glance if post.history]
    if not histories:
        return None
    history, authors = histories[0], (one.current.post.get("author") for one in histories)
    return Item(
        campaign=in_hex(key),
        why=None,
        count=count,
        verdict=_with_first_reasons(shown_verdict(glance[0], history), history),
        senders=list(dict.fromkeys(str(author) for author in authors if author is not None)),
        domains=read(history.text).hosts(),
        variants=list(dict.fromkeys(one.text for one in histories))[1 : 1 + VARIANTS],
        first_at=first >> SEQ_BITS,
        last_at=last >> SEQ_BITS,
    )
