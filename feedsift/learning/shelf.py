"""Bounded stores of posts in Redis, grouped by campaign. See `shelf.lua` for their keys."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, cast

import msgspec
from msgspec import Struct

from feedsift.learning.scripts import run_script
from feedsift.learning.services import Services
from feedsift.schema import Post, Verdict, precedence
from feedsift.times import now_ms

PLACE_BYTES = 4096  # a longer post takes several places, so that size bounds memory too
_STEP = 250  # posts for each script call, during which Redis serves nobody else
_SEARCH_STEP = 2000
_EPOCH = 10**13


class Entry(Struct, frozen=True, omit_defaults=True, gc=False):
    """A verdict that holds its post. `settled_as` marks the last one that moderators gave it."""

    fields: dict[str, Any]
    campaign: str
    settled_as: str | None = None

    @property
    def verdict(self) -> Verdict:
        return cast(Verdict, self.fields)

    @property
    def id(self) -> str:
        return self.verdict["id"]

    @property
    def post(self) -> Post:
        return self.verdict["post"]

    @property
    def is_original(self) -> bool:
        """Whether the verdict is the model's or a rule's, and so one that an undo gives back."""
        return self.verdict["by"] != "moderator"


_decode = msgspec.json.Decoder(Entry).decode


def rank(revision: int, by_moderator: bool = False, at: int = 0) -> str:
    """A precedence that sorts as text."""
    return f"{revision:020d}{by_moderator:d}{at:015d}"


class Shelf:
    """When it is full, whole campaigns go, those of the lowest priority first.

    A campaign whose posts do not all fit is marked as spilled, so that they are sought in Kafka.
    """

    def __init__(
        self,
        services: Services,
        name: str,
        size: int,
        *,
        priority: Callable[[Verdict], float] | None = None,
        words: Callable[[Verdict], str] | None = None,
        spill_from: int = 2,
    ) -> None:
        self._services = services
        self._limits = services.settings.learning
        self._priority = priority
        self._words = words
        self.prefix = services.settings.key(name, "")
        self._options = {
            "size": size,
            "campaign_size": self._limits.campaign_size,
            "spill_from": spill_from,
            "spilled": services.settings.key("spilled"),
        }

    def add(self, entries: Sequence[Entry], groups: Sequence[str] | None = None) -> None:
        """A post replaces one with its id, unless that one's verdict has a higher precedence."""
        groups = groups or [entry.campaign for entry in entries]
        posts = list(map(self._described, entries, groups))
        for start in range(0, len(posts), _STEP):
            self._run("add", self._options | {"posts": posts[start : start + _STEP]})

    def remove(self, ids: Collection[str], below: Mapping[str, str] | None = None) -> int:
        """With `below`, a post stays if its verdict has at least the `rank` given there."""
        pairs = [(name, below[name]) if below else (name,) for name in ids]
        steps = range(0, len(pairs), 10 * _STEP)
        return sum(self._run("remove", pairs[start : start + 10 * _STEP]) for start in steps)

    def expire(self) -> None:
        self._run("expire", {"before": str(now_ms() - self._limits.keep_ms)})

    def get(self, ids: Sequence[str]) -> dict[str, Entry]:
        found: dict[str, Entry] = {}
        for start in range(0, len(ids), 10 * _STEP):
            entries = map(_decode, self._run("get", ids[start : start + 10 * _STEP]))
            found.update((entry.id, entry) for entry in entries)
        return found

    def members(self, campaigns: Sequence[str], most: int = 0) -> list[list[Entry]]:
        """Each campaign's posts: reported ones first, then sampled ones, then the oldest."""
        found = self._run("members", {"campaigns": campaigns, "last": most - 1})
        return [list(map(_decode, entries)) for entries in found]

    def newest(self, most: int | None = None) -> Iterator[Entry]:
        with self._services.redis() as redis:
            names: Any = redis.zrevrange(f"{self.prefix}ages", 0, -1 if most is None else most - 1)
        for start in range(0, len(names), 10 * _STEP):
            ids = [name.decode() for name in names[start : start + 10 * _STEP]]
            yield from self.get(ids).values()

    def search(self, words: Sequence[str]) -> Iterator[str]:
        """The campaign of each post that holds all the words, newest first."""
        for first in range(0, len(self), _SEARCH_STEP):
            wanted = {"words": words, "first": first, "last": first + _SEARCH_STEP - 1}
            yield from map(bytes.decode, self._run("search", wanted))

    def count_shed(self, posts: int) -> None:
        if posts:
            with self._services.redis() as redis:
                redis.hincrby(f"{self.prefix}counts", "shed", posts)

    def __len__(self) -> int:
        with self._services.redis() as redis:
            return redis.zcard(f"{self.prefix}ages")

    def _run(self, operation: str, given: object) -> Any:
        return run_script(self._services, "shelf", self.prefix, operation, given)

    def _described(self, entry: Entry, group: str) -> dict[str, Any]:
        verdict, raw = entry.verdict, msgspec.json.encode(entry)
        at, why, sampled = verdict["at"], verdict.get("why", ""), "sample_probability" in verdict
        return {
            "id": entry.id,
            "campaign": group,
            "entry": raw.decode(),
            "words": self._words(verdict) if self._words else "",
            "rank": rank(*precedence(verdict)),
            "weight": str(1 + len(raw) // PLACE_BYTES),
            "at": str(at),
            "expires": str(at + self._limits.keep_ms),
            "place": str(at - _EPOCH * (2 if why == "report" else sampled)),
            "priority": repr(self._priority(verdict) if self._priority else at),
            "why": why,
            "new": verdict["by"] != "moderator",  # else the post was counted when it came
            "awaited": why in ("unsure", "report"),
            "sampled": sampled and self._priority is not None,
        }
