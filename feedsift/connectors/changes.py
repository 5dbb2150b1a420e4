"""What a social feed's event means for feedsift, and the context that a reply gets."""

from collections import OrderedDict
from collections.abc import Hashable
from typing import TypeVar

import msgspec

from feedsift.schema import Post

TURN_LENGTH = 500
_Parsed = TypeVar("_Parsed")


class Change(msgspec.Struct, gc=False):
    """A new or edited `post`, the key of what was `deleted`, or neither: a like, a follow."""

    post: Post | None = None
    deleted: str | None = None
    parent: str | None = None  # the id of the post that `post` answers
    quoted: str | None = None  # the id of a quoted post whose text the event does not include


def parse(decoder: msgspec.json.Decoder[_Parsed], raw: bytes | str | msgspec.Raw) -> _Parsed:
    """Decode `raw`. Any fault in it raises ValueError."""
    try:
        return decoder.decode(raw)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def spell_out(shown: str, link: str) -> str:
    """The full link if `shown` is its shortened form; otherwise `shown` and then the link."""
    start = shown.strip().rstrip(".…")
    address = link.partition("://")[2]
    if "." in start and (link.startswith(start) or address.startswith((start, f"www.{start}"))):
        return link
    return f"{shown} {link} "


class Recent:
    """A bounded set that remembers at least the last `size` items."""

    def __init__(self, size: int = 20_000) -> None:
        self._size = size
        self._newer: set[Hashable] = set()
        self._older: set[Hashable] = set()

    def add(self, item: Hashable) -> bool:
        """Whether it is new."""
        if item in self._newer or item in self._older:
            return False
        if len(self._newer) >= self._size:
            self._newer, self._older = set(), self._newer
        self._newer.add(item)
        return True


class Threads:
    """Remembers the latest posts, since a reply holds only a reference to its parent."""

    def __init__(self, size: int = 50_000, turns: int = 3, turn_length: int = TURN_LENGTH) -> None:
        self._size, self._turns, self._turn_length = size, turns, turn_length
        self._threads: OrderedDict[object, tuple[str, ...]] = OrderedDict()

    def follow(self, change: Change) -> None:
        """Remember the post, or forget it. Its `context` gets the turns before it, and last the
        post that it quotes."""
        post = change.post
        if post is None:
            self._threads.pop(change.deleted, None)
            return
        before = self._threads.get(change.parent, ())
        quoted = post.get("context") or self._threads.get(change.quoted, ())[-1:]
        if before or quoted:
            post["context"] = [*before, *quoted]
        thread = (*before, post["text"][: self._turn_length])
        self._threads[post["id"]] = thread[-self._turns :]
        if len(self._threads) > self._size:
            self._threads.popitem(last=False)
