"""Exponential backoff for restarting a process, and when to give up."""

from dataclasses import dataclass

FIRST_DELAY_S = 0.5
LONGEST_DELAY_S = 30.0
STEADY_S = 60.0  # a process that lived this long starts over at the first delay
FIRST_STARTS = 3


@dataclass
class Restarts:
    started_at: float
    was_ready: bool = False
    failures: int = 0  # in a row
    due_at: float | None = None  # set while it waits to be started again

    def died(self, now: float) -> float | None:
        """The seconds until its next start, or None to give up: it never became ready."""
        if self.was_ready and now - self.started_at >= STEADY_S:
            self.failures = 0
        self.failures += 1
        if not self.was_ready and self.failures >= FIRST_STARTS:
            return None
        delay = min(FIRST_DELAY_S * 2.0 ** min(self.failures - 1, 16), LONGEST_DELAY_S)
        self.due_at = now + delay
        return delay

    def started(self, now: float) -> None:
        self.started_at = now
        self.due_at = None
