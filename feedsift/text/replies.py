"""Whether a post asks its reader to answer: by replying, calling or a messenger."""

import re
from functools import cache

from feedsift.text.tables import plain_letters, spelling_lists

_LOOK_BEHIND = 24


def _any_of(words: list[str]) -> str:
    """Match whole words, except in scripts that have no blanks or that add endings to a stem."""
    plain = sorted(map(plain_letters, words), key=len, reverse=True)
    whole = "|".join(re.escape(word) for word in plain if max(word) < "\u0900")
    stems = "|".join(re.escape(word) for word in plain if max(word) >= "\u0900")
    return rf"(?:(?<![a-z\u0250-\u08ff])(?:{whole})(?![a-z\u0250-\u08ff])|{stems})"


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    lists = spelling_lists()
    return re.compile(_any_of(lists["replies"])), re.compile(_any_of(lists["warnings"]) + r" ?\Z")


def asks_for_a_reply(prose: str) -> bool:
    """`prose` is undisguised. "Never share this code" asks for nothing."""
    asks, warning = _patterns()
    return any(
        not warning.search(prose, max(found.start() - _LOOK_BEHIND, 0), found.start())
        for found in asks.finditer(prose)
    )
