"""Recently flagged posts, grouped by campaign."""

import re
from typing import Any

from feedsift.learning.items import Item, Stats, describe, measure
from feedsift.learning.services import Connected, Services
from feedsift.learning.shelves import Shelves
from feedsift.settings import Settings
from feedsift.text import undisguise

_AFTER_THAI = re.compile(r"(?<=[\u0e00-\u0e7f])\s")  # folding would join two Thai words
_MOST_WORDS = 20


class Flagged(Connected):
    """Blocking, and safe to share among threads. A flag that was overturned leaves it."""

    def __init__(self, source: Settings | Services) -> None:
        super().__init__(source)
        self._shelf = Shelves(self.services).flagged

    def search(self, query: str = "", limit: int = 50, offset: int = 0) -> list[Item]:
        """Campaigns, the most recently flagged first, that have a post with all of the query's
        words in its text, id, author or source. Letter case and disguises make no difference."""
        parts = map(undisguise, _AFTER_THAI.split(query))
        words = [word for part in parts for word in part.split()][:_MOST_WORDS]
        campaigns = self._matching(words, offset + limit) if words else self._newest(offset + limit)
        return describe(self.services, self._shelf, dict.fromkeys(campaigns[offset:]))

    def stats(self) -> Stats:
        return measure(self.services, self._shelf)

    def _newest(self, count: int) -> list[str]:
        with self.services.redis() as redis:
            names: Any = redis.zrevrange(f"{self._shelf.prefix}order", 0, count - 1)
        return [name.decode() for name in names[:count]]

    def _matching(self, words: list[str], count: int) -> list[str]:
        found: dict[str, None] = {}
        for campaign in self._shelf.search(words):
            if len(found) == count:
                break
            found[campaign] = None
        return list(found)
