"""All that a reader sees of a post, as the one text that is scored."""

from collections.abc import Iterable
from typing import Any, cast

from feedsift.schema import PART_MARK, Post

# Authors can make cards and links as long as they like, and a post over the size limit would not
# be scored.
MOST_CHARACTERS = 20_000  # of a post's parts together
LONGEST_LINK = 2000
# The mark also keeps a number or a link at the end of one part from running into the next.
_BETWEEN = f"\n{PART_MARK} "


def with_parts(text: str, parts: Iterable[object]) -> str:
    """A post's own words, then each part that has some: a card, an alt text, a poll option."""
    stripped = (part.strip() for part in parts if isinstance(part, str))
    kept = [part for part in dict.fromkeys(stripped) if part]
    if sum(map(len, kept)) > MOST_CHARACTERS:
        share = MOST_CHARACTERS // len(kept)
        kept = [part[:share] for part in kept if share]
    return _BETWEEN.join([text, *kept] if text else kept)


class Attached:
    """What a post shows beside its own words. Authors and other servers write these fields, so
    they may be of any type."""

    def __init__(self) -> None:
        self.link = ""  # the card's
        self.parts: list[object] = []
        self.media: list[str] = []

    def add_card(self, link: object, card: dict[str, Any]) -> None:
        self.link = link[:LONGEST_LINK] if isinstance(link, str) else ""
        lines = (card.get("title"), card.get("description"))
        if words := [line for line in lines if line and isinstance(line, str)]:
            self.parts.append("\n".join([*words, self.link]))

    def add_file(self, kind: object, description: object = None) -> None:
        self.media.append(kind if kind in ("image", "video", "audio") else "file")
        self.parts.append(description)

    def add_to(self, post: Post) -> None:
        """The card's link is added to the post's own words too, since each part is scored alone."""
        own = post["text"] and self._with_link(post["text"])
        post["text"] = self._with_link(with_parts(own, self.parts))  # a cut part may have lost it
        if self.media:
            cast(dict[str, Any], post)["media"] = self.media

    def _with_link(self, text: str) -> str:
        if not self.link or (self.link in text and self.link in text.split()):
            return text
        return f"{text} {self.link}" if text else self.link


def objects_in(items: object) -> list[dict[str, Any]]:
    """The objects in a JSON array. Other items are skipped, and a non-array has none."""
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
