"""A campaign as a moderator sees it, and the figures of a shelf."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct

from feedsift.learning.label_log import LabelLog
from feedsift.learning.services import Services
from feedsift.learning.shelf import Entry, Shelf
from feedsift.learning.standings import Standing
from feedsift.schema import Verdict, Why
from feedsift.text import read
from feedsift.times import now_ms

GLANCE = 20  # posts that are looked at for a campaign's senders and variants
VARIANTS = 5


class Item(Struct):
    """`verdict` holds the post that stands for the campaign. `labels` are its answers so far."""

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
    leased_by: str | None = None


class Stats(Struct):
    """`dropped` counts posts: "full" made room, "shed" came too fast, "expired" waited too long."""

    posts: int
    campaigns: int
    bursts: int
    oldest_seconds: float  # of the unsure and reported posts; 0 if there are none
    dropped: dict[str, int]
    settling: int  # campaigns whose posts are still being sought in Kafka


def describe(services: Services, shelf: Shelf, reasons: Mapping[str, Why | None]) -> list[Item]:
    """Items for those of these campaigns that still have posts."""
    campaigns = list(reasons)
    members = shelf.members(campaigns, GLANCE)
    standings = LabelLog(services).standings(campaigns)
    with services.redis() as redis, redis.pipeline(transaction=False) as pipe:
        for name in campaigns:
            pipe.hmget(f"{shelf.prefix}head:{name}", ["more", "first_at", "last_at"])
            pipe.zcard(f"{shelf.prefix}members:{name}")
        facts = pipe.execute()
    return [
        _item(entries, reasons[name], head, kept, standings.get(name, {}))
        for name, entries, head, kept in zip(
            campaigns, members, facts[::2], facts[1::2], strict=True
        )
        if entries and kept
    ]


def _item(
    entries: Sequence[Entry], why: Why | None, head: Any, kept: int, said: Mapping[str, Standing]
) -> Item:
    first, text = entries[0], entries[0].post["text"]
    authors = (entry.post.get("author") for entry in entries)
    texts = dict.fromkeys(entry.post["text"] for entry in entries)
    return Item(
        campaign=first.campaign,
        why=why,
        count=kept + int(head[0] or 0),
        verdict=first.verdict,
        senders=list(dict.fromkeys(str(author) for author in authors if author is not None)),
        domains=read(text).hosts(),
        variants=list(texts)[1 : 1 + VARIANTS],
        first_at=int(head[1] or 0),
        last_at=int(head[2] or 0),
        labels=Standing.together(said.values()).labels,
    )


def measure(services: Services, shelf: Shelf) -> Stats:
    with services.redis() as redis, redis.pipeline() as pipe:
        for name in ("ages", "order", "bursts"):
            pipe.zcard(f"{shelf.prefix}{name}")
        pipe.zrange(f"{shelf.prefix}waiting", 0, 0, withscores=True)
        pipe.hmget(f"{shelf.prefix}counts", ["more", "full", "shed", "expired"])
        pipe.hlen(services.settings.key("sweeps"))
        kept, campaigns, bursts, oldest, counts, settling = pipe.execute()
    more, full, shed, expired = (int(count or 0) for count in counts)
    age = max(0, now_ms() - oldest[0][1]) / 1000 if oldest else 0
    dropped = {"full": full, "shed": shed, "expired": expired}
    return Stats(kept + more, campaigns, bursts, age, dropped, settling)
