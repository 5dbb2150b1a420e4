"""The demo's second part: a ring of accounts becomes a wave, and one answer stops it."""

import time
from collections.abc import Callable

from feedsift.review.items import Item
from feedsift.schema import Verdict

MOST_UNNOTICED = 100  # posts; then the demo gives up
LATER_POSTS_SHOWN = 6


class Ring:
    """It knows which posts are the ring's. All else it reads from the pool and from verdicts."""

    def __init__(
        self,
        find_wave: Callable[[], Item | None],
        block: Callable[[str], None],
        say: Callable[[str], None],
    ) -> None:
        self.is_posting = False
        self._find_wave, self._block, self._say = find_wave, block, say
        self._actions: dict[str, str] = {}
        self._missed: set[str] = set()
        self._answered_at = 0.0
        self._has_begun, self._later = False, 0

    def begin(self) -> None:
        if not self._has_begun:
            self._has_begun = self.is_posting = True
            self._say(
                "Now many accounts push one new domain, each behind other harmless words (*)."
            )

    def observe(self, verdict: Verdict) -> None:
        """The first verdict on one of its posts."""
        self._actions[verdict["id"]] = verdict["action"]
        if not self._answered_at:
            self._answer_its_wave()
        elif verdict["by"] == "moderator":
            self._later += 1
            if self._later == LATER_POSTS_SHOWN:
                self._end("Its later posts are flagged as they arrive. The ring gives up.")

    def correct(self, verdict: Verdict) -> None:
        """A later verdict on any post."""
        if verdict["action"] == "flag" and verdict["id"] in self._missed:
            self._missed.remove(verdict["id"])
            if not self._missed:
                seconds = time.monotonic() - self._answered_at
                self._say(f"All of those are flagged now, {seconds:.0f} s after that one answer.")

    def _answer_its_wave(self) -> None:
        if (wave := self._find_wave()) and wave.entity:
            self._missed = {name for name, action in self._actions.items() if action != "flag"}
            self._block(wave.entity)
            self._answered_at = time.monotonic()
            self._say(
                f"{wave.entity} is a wave, and waits as one item at the top of the pool. The model "
                f"missed {len(self._missed)} of its {len(self._actions)} posts. The script answers "
                "that it is a scam."
            )
        elif len(self._actions) == MOST_UNNOTICED:
            self._end("The ring was not noticed; `feedsift status` says whether waves are on.")

    def _end(self, news: str) -> None:
        self.is_posting = False
        self._say(f"{news} The script's answers are undone when the demo stops.")
