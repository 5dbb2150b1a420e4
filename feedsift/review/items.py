"""A campaign as a moderator sees it."""

from collections.abc import Sequence

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, func, select

from feedsift.labels.answers import answers_on
from feedsift.review.label_index import labels_by_campaign
from feedsift.review.posts import StoredPost
from feedsift.review.tables import SEQ_BITS, posts
from feedsift.schema import Verdict, Why
from feedsift.text import read
from feedsift.text.templates import in_hex

GLANCE = 20  # posts that are looked at for a campaign's senders and variants
VARIANTS = 5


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
    labels: dict[str, bool]
    last_answer: str | None
    leased_by: str | None = None


def describe(
    db: Connection, glances: Sequence[list[StoredPost]], counted: ColumnElement[bool], keep_ms: int
) -> list[Item]:
    """An item for each list of a campaign's posts, of which the first stands for it."""
    campaigns = [glance[0].campaign for glance in glances if glance]
    sizes = select(posts.c.campaign, func.count(), func.min(posts.c.seq), func.max(posts.c.seq))
    sizes = sizes.where(posts.c.campaign.in_(campaigns), counted).group_by(posts.c.campaign)
    extents = {campaign: extent for campaign, *extent in db.execute(sizes)}
    labels, items = labels_by_campaign(db, campaigns, keep_ms), []
    for glance in glances:
        histories = [post.history for post in glance if post.history]
        if not histories or glance[0].campaign not in extents:
            continue
        first, history = glance[0], histories[0]
        count, first_seq, last_seq = extents[first.campaign]
        answers = answers_on(first.id, labels.get(first.campaign, ()))
        authors = (one.current.post.get("author") for one in histories)
        shown = history.published if first.place.flagged and history.published else history.current
        item = Item(
            campaign=in_hex(first.campaign),
            why=None,
            count=count,
            verdict=shown.in_full(),
            senders=list(dict.fromkeys(str(author) for author in authors if author is not None)),
            domains=read(history.text).hosts(),
            variants=list(dict.fromkeys(one.text for one in histories))[1 : 1 + VARIANTS],
            first_at=first_seq >> SEQ_BITS,
            last_at=last_seq >> SEQ_BITS,
            labels={name: value for answer in answers for name, value in answer.labels.items()},
            last_answer=answers[-1].id if answers else None,
        )
        items.append(item)
    return items
