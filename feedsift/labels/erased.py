"""What has been erased, as the control topic records it: digests, never ids or authors."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from hashlib import blake2b
from typing import Any

from msgspec import Struct

from feedsift.times import epoch_ms
from feedsift.transport.control import Control, Record, decode

KIND = "erasure/"


class Erasure(Struct, frozen=True):
    """Erases these posts permanently, and what these authors wrote up to `at`."""

    at: int
    posts: tuple[str, ...] = ()
    authors: tuple[str, ...] = ()
    done: bool = False  # if it stays false, the feeder finishes the erasure


def conceal(prefix: str, name: object) -> str:
    """Hash an id or an author. The prefix is the key, so digests differ between deployments."""
    key = prefix.encode()[:64]
    return blake2b(str(name).encode(errors="replace"), digest_size=12, key=key).hexdigest()


def read_erasures(control: Mapping[str, Record]) -> dict[str, Erasure]:
    return {
        key: decode(record.value, Erasure, f"control record {key}")
        for key, record in control.items()
        if key.startswith(KIND)
    }


class Erased:
    def __init__(self, prefix: str, erasures: Iterable[Erasure] = ()) -> None:
        self._prefix = prefix
        self._posts: set[str] = set()
        self._authors: dict[str, int] = {}
        for erasure in sorted(erasures, key=lambda erasure: erasure.at):
            self._posts.update(erasure.posts)
            self._authors.update(dict.fromkeys(erasure.authors, erasure.at))

    def __bool__(self) -> bool:
        return bool(self._posts or self._authors)

    def add_author(self, author: str, at: int) -> None:
        self._authors[conceal(self._prefix, author)] = at

    def covers(self, post_id: str, post: Mapping[str, Any], seen_at: int) -> bool:
        """An author's later posts are not covered, or a scammer could hide by being erased."""
        if self._posts and conceal(self._prefix, post_id) in self._posts:
            return True
        if not self._authors or post.get("author") is None:
            return False
        erased_at = self._authors.get(conceal(self._prefix, post["author"]))
        if erased_at is None:
            return False
        return min(seen_at, epoch_ms(post.get("created_at")) or seen_at) <= erased_at


def read_erased(prefix: str, control: Control) -> Erased:
    return _erased(prefix, tuple(control.read(KIND).items()))


@lru_cache(maxsize=1)
def _erased(prefix: str, records: tuple[tuple[str, Record], ...]) -> Erased:
    return Erased(prefix, read_erasures(dict(records)).values())
