"""What a running part says about itself."""

from typing import Any

from msgspec import Struct

STALL_S = 10


class Part(Struct):
    part: str
    host: str
    pid: int
    ready: bool
    model: str | None
    details: dict[str, Any]
    started_at: float
    stalled_s: float = 0  # how long its slowest loop is overdue

    @property
    def serving(self) -> bool:
        return self.ready and self.stalled_s < STALL_S
