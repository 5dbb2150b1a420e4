"""New, fast-growing campaigns in the random sample."""

from collections import Counter, deque
from typing import NamedTuple

from feedsift.settings.learning import Learning

WINDOW_MS = 60_000
HISTORY = 50_000  # samples: nearly three hours at one worker's floor
GROWTH = 3  # times its earlier share of the sample


class Burst(NamedTuple):
    campaign: int
    urgency: float
    ends: int


class Bursts:
    """Compares each campaign's share of the last minute's sample with its share before that."""

    def __init__(self, limits: Learning) -> None:
        self._least = limits.burst_posts
        self._lasts_ms = round(limits.burst_minutes * 60_000)
        self._recent: deque[tuple[int, int]] = deque()
        self._earlier: deque[int] = deque()
        self._recent_counts: Counter[int] = Counter()
        self._earlier_counts: Counter[int] = Counter()
        self._ends: dict[int, int] = {}
        self._clock = 0

    def see(self, campaign: int, at: int, missed: bool, has_contact: bool) -> Burst | None:
        """Count one sampled post. While its campaign is bursting, say how urgent that is."""
        self._clock = max(self._clock, at)
        if at <= self._clock - WINDOW_MS:
            self._remember(campaign)
            return None
        self._recent.append((at, campaign))
        self._recent_counts[campaign] += 1
        self._age()
        usual = len(self._recent) * self._earlier_counts[campaign] / (len(self._earlier) or 1)
        excess = self._recent_counts[campaign] - GROWTH * usual
        if excess >= self._least:
            if campaign not in self._ends:
                self._ends = {name: end for name, end in self._ends.items() if end > at}
            self._ends[campaign] = at + self._lasts_ms
        if self._ends.get(campaign, 0) <= at:
            return None
        # Missed campaigns rank first, then those with a contact, then the fastest growing.
        urgency = 2 * missed + has_contact + max(excess, 0) / len(self._recent)
        return Burst(campaign, urgency, self._ends[campaign])

    def _age(self) -> None:
        while self._recent[0][0] <= self._clock - WINDOW_MS or len(self._recent) > HISTORY:
            campaign = self._recent.popleft()[1]
            _count_down(self._recent_counts, campaign)
            self._remember(campaign)

    def _remember(self, campaign: int) -> None:
        self._earlier.append(campaign)
        self._earlier_counts[campaign] += 1
        if len(self._earlier) > HISTORY:
            _count_down(self._earlier_counts, self._earlier.popleft())


def _count_down(counts: Counter[int], campaign: int) -> None:
    counts[campaign] -= 1
    if not counts[campaign]:
        del counts[campaign]
