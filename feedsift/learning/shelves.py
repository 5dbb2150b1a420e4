"""The four places in Redis that hold posts, and the pool's order of priority."""

from collections.abc import Sequence

from feedsift.learning.services import Services
from feedsift.learning.shelf import Entry, Shelf
from feedsift.schema import Verdict
from feedsift.text import undisguise

SAMPLE_TIER, STRATEGY_TIER, REPORT_TIER = 0, 1, 2  # a priority is its tier plus a fraction
UNDONE = "the answer was undone"  # the reason on a verdict that gives a post back its own action
_NEVER = 2**31
_EPOCH = 1e13
_SEARCHED_CHARACTERS = 2000


def ranked(usefulness: float) -> float:
    """The priority of a campaign that a query strategy finds this useful, from 0 to 1."""
    return STRATEGY_TIER + min(max(usefulness, 0), 0.999999)


def _priority(verdict: Verdict) -> float:
    if verdict.get("why") == "report":
        return REPORT_TIER + 1 - verdict["at"] / _EPOCH
    if verdict.get("why") == "sample":
        return SAMPLE_TIER + verdict["at"] / _EPOCH
    scores = verdict["scores"]
    if verdict.get("why") == "learning":  # nobody waits for these, so they start lower
        return ranked(0.25 - min((abs(score - 0.5) for score in scores.values()), default=0) / 2)
    reasons = (str(reason.get("detector")) for reason in verdict.get("reasons", ()))
    return ranked(1 - abs(2 * scores.get(next(filter(scores.get, reasons), "scam"), 0.5) - 1))


def _words(verdict: Verdict) -> str:
    post = verdict["post"]
    names = (verdict["id"], post.get("author") or "", post.get("source") or "")
    return undisguise(" ".join([post["text"][:_SEARCHED_CHARACTERS], *map(str, names)]))


class Shelves:
    """`settled` keeps the verdicts that posts had before an answer, which an undo restores."""

    def __init__(self, services: Services) -> None:
        limits = services.settings.learning
        self.pool = Shelf(services, "pool", limits.pool_size, priority=_priority)
        self.flagged = Shelf(services, "flagged", limits.flagged_size, words=_words)
        self.settled = Shelf(services, "settled", limits.pool_size, spill_from=1)
        self.reservoir = Shelf(services, "reservoir", limits.reservoir_size, spill_from=_NEVER)
        self.named = {
            "pool": self.pool,
            "flagged": self.flagged,
            "settled": self.settled,
            "reservoir": self.reservoir,
        }

    def find(self, ids: Sequence[str]) -> dict[str, Entry]:
        """What is known of these posts from before any answer."""
        found = self.flagged.get(ids) | self.pool.get(ids) | self.settled.get(ids)
        return {name: entry for name, entry in found.items() if entry.is_original}
