"""An endless feed of model-written posts, most of them ordinary."""

import random
import secrets
import tomllib
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from feedsift.schema import Post

SAMPLES = Path(__file__).with_name("samples.toml")
SOURCE = "demo"
SCAM_EVERY = 8
CAMPAIGN_EVERY = 4
RING_NAME = "book-club"


class SampleFeed:
    def __init__(self) -> None:
        samples = tomllib.loads(SAMPLES.read_text(encoding="utf-8"))
        self.campaigns: list[str] = samples["campaigns"]
        self._slots: dict[str, list[str]] = samples["slots"]
        self._ordinary = _shuffled_forever(samples["ordinary"])
        self._scams = _shuffled_forever(samples["scams"])
        self._run = secrets.token_hex(3)  # keeps ids apart from an earlier demo's
        self._numbers = count(1)
        self.ring_domain = f"{RING_NAME}-{self._run}.example"  # new, as a ring's is

    def next_post(self, campaign: str | None = None, ring: bool = False) -> tuple[Post, str]:
        """A post and the template that it came from, which now and then is `campaign`. With
        `ring`, every other post is ordinary chat with a link to the ring's domain."""
        number = next(self._numbers)
        if number % SCAM_EVERY == 3:
            template = next(self._scams)
        elif campaign and number % CAMPAIGN_EVERY == 1:
            template = campaign
        else:
            template = next(self._ordinary)
        if ring and number % 2 == 0:
            template += f" {self.ring_domain}/{number}"
        values = {slot: random.choice(choices) for slot, choices in self._slots.items()}
        post = Post(
            id=f"{SOURCE}-{self._run}-{number}",
            text=template.format_map(values),
            source=SOURCE,
            author=f"{SOURCE}-user-{random.randrange(1000)}",
            created_at=datetime.now(UTC).isoformat(timespec="seconds"),
        )
        return post, template


def _shuffled_forever(templates: list[str]) -> Iterator[str]:
    """Each template comes once before any comes again."""
    while True:
        yield from random.sample(templates, len(templates))
