"""What a social feed's event means for feedsift, and the context that a reply gets."""

from collections import OrderedDict
from typing import TypeVar

import msgspec

from feedsift.schema import Post

_Parsed = TypeVar("_Parsed")


class Change(msgspec.Struct, gc=False):
    """A new or edited `post`, the key of what was `deleted`, or neither: a like, a follow."""

    post: Post | None = None
    deleted: str | None = None
    parent: str | None = None  # the id of the post that `post` answers


def parse(decoder: msgspec.json.Decoder[_Parsed], raw: bytes | str | msgspec.Raw) -> _Parsed:
    """Decode, with ValueError for whatever is wrong with `raw`."""
    try:
        return decoder.decode(raw)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def spell_out(shown: str, link: str) -> str:
    """The link in place of its own shortened form, or after any other words that carry it."""
    start = shown.strip().rstrip(".…")
    address = link.partition("://")[2]
    if "." in start and (link.startswith(start) or address.startswith((start, f"www.{start}"))):
        return link
    return f"{shown} {link} "


class Threads:
    """Remembers the latest posts, since a reply holds only a reference to its parent."""

    def __init__(self, size: int = 50_000, turns: int = 3, turn_length: int = 500) -> None:
        self._size, self._turns, self._turn_length = size, turns, turn_length
        self._threads: OrderedDict[object, tuple[str, ...]] = OrderedDict()

    def follow(self, change: Change) -> None:
        """Give the post the turns before it as `context`, and remember it; or forget it."""
        post = change.post
        if post is None:
            self._threads.pop(change.deleted, None)
            return
        before = self._threads.get(change.parent, ())
        if before:
            post["context"] = list(before)
        thread = (*before, post["text"][: self._turn_length])
        self._threads[post["id"]] = thread[-self._turns :]
        if len(self._threads) > self._size:
            self._threads.popitem(last=False)
