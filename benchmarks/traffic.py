"""Posts as users send them: real texts in made-up SMS, ads and social posts."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from benchmarks import corpus
from benchmarks.backlog import feed_texts
from feedsift.registry.lists import Lists
from feedsift.registry.publishing import Registry
from feedsift.settings import Settings

ACCOUNTS = 1_000_000
LISTED = 100_000
FIELDS = {  # where `mapped_posts` have them
    "text": "payload.body",
    "author": "user.id",
    "source": "payload.channel",
    "created_at": "payload.sent",
}
_LISTED_KINDS = (
    "domain:shop-{word}.top",
    "domain:bit.ly/{word}",
    "phone:+4479{digits:08}",
    "handle:@user_{word}",
    "wallet:0x{digest}",
    "sender:sms:user-{word}",
)


def _sms(name: str, account: int, draw: random.Random) -> dict:
    return {
        "id": f"sms:SM{name}",
        "source": "sms",
        "author": f"+1555{account:07}",
        "recipient": f"+1444{draw.randrange(10**7):07}",
        "segments": 1,
    }


def _ad(name: str, account: int, draw: random.Random) -> dict:
    return {
        "id": f"ad-{name[-16:]}",
        "source": "ads",
        "author": f"seller-{account}",
        "price": draw.randrange(2000),
        "category": draw.choice(["phones", "tickets", "bikes", "sofas", "books"]),
        "seller": {"age_days": draw.randrange(1000), "verified": draw.random() < 0.7},
    }


def _social(name: str, account: int, draw: random.Random) -> dict:
    author = f"did:plc:{account:024x}"
    return {
        "id": f"social:at://{author}/post/{name[-13:]}",
        "source": "social",
        "author": author,
        "langs": ["en"],
    }


def posts(texts: list[str], count: int, seed: int = 0) -> Iterator[dict]:
    """A third of each kind. A tenth of the accounts write half of the posts."""
    draw = random.Random(seed)
    for number in range(count):
        kind, account = draw.choice((_sms, _ad, _social)), int(ACCOUNTS * draw.random() ** 3.3)
        post = kind(f"{seed:023x}{number:09x}", account, draw)
        text = draw.choice(texts).replace(corpus.OWN_LINK, f"s{seed}{number:06}.com")
        yield post | {"text": text, "created_at": "2027-01-02T08:00:00Z"}


def mapped_posts(texts: list[str], count: int, seed: int = 0) -> Iterator[dict]:
    """The same posts, in a user's own nested record."""
    for post in posts(texts, count, seed):
        body, channel, sent = map(post.pop, ("text", "source", "created_at"))
        user = {"id": post.pop("author")}
        yield post | {"payload": {"body": body, "channel": channel, "sent": sent}, "user": user}


def _is_thai_or_chinese(text: str) -> bool:
    return any("\u0e00" < sign < "\u0e80" or "\u4e00" <= sign <= "\u9fff" for sign in text)


def _long_texts(data: Path) -> list[str]:
    """Of about 2 KB each."""
    draw, short = random.Random(0), feed_texts(data, flag=0.002, review=0.01, linked=0.05)
    return [" ".join(draw.choices(short, k=16)) for _ in range(20_000)]


@dataclass(frozen=True)
class Workload:
    texts: Callable[[Path], list[str]]
    is_mapped: bool = False
    share: float = 1  # of the usual number of posts
    target: float = 2  # times the fastest peer

    def posts(self, texts: list[str], count: int) -> Iterator[dict]:
        return (mapped_posts if self.is_mapped else posts)(texts, count)


WORKLOADS = {
    "usual": Workload(feed_texts, target=3),
    "mapped": Workload(feed_texts, is_mapped=True),
    "unspaced": Workload(
        lambda data: feed_texts(data, among=list(filter(_is_thai_or_chinese, corpus.texts(data))))
    ),
    "long": Workload(lambda data: feed_texts(data, among=_long_texts(data)), share=0.1),
    "flagged": Workload(lambda data: feed_texts(data, flag=0.5), share=0.5),
}


def entities(count: int, seed: str) -> Iterator[str]:
    """List entries of six kinds, which no post names."""
    for number in range(count):
        digest = sha256(f"{seed}{number}".encode()).hexdigest()[:40]
        kind = _LISTED_KINDS[number % len(_LISTED_KINDS)]
        yield kind.format(word=digest[:10], digits=int(digest, 16) % 10**8, digest=digest)


def load_list(settings: Settings) -> None:
    with Registry(settings) as registry:
        Lists(registry).replace("blocked", list(entities(LISTED, "list")), "flag")
