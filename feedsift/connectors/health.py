"""How a connector is doing, for its log and for `feedsift status`."""

import logging
import time

from feedsift.health.presence import Presence

REPEAT_S = 30

log = logging.getLogger(__name__)


class Health:
    """Nothing given to it may hold a post's text or a secret."""

    def __init__(self, presence: Presence) -> None:
        self.part = presence.part
        self._presence = presence
        self._warned_at: dict[str, float] = {}
        self._link: tuple[bool, str] | None = None  # whether it is up, and how or why not
        self._faults: dict[str, str] = {}

    def connected(self, how: str) -> None:
        log.info("%s", how)
        self._link = True, how
        self._show()

    def disconnected(self, why: str) -> None:
        self.warn("connection", f"{why}; trying again")
        self._link = False, why
        self._show()

    def fault(self, kind: str, why: str | None) -> None:
        """While any fault is set, the connector shows as cut off. None clears this kind."""
        if why:
            self._faults[kind] = why
            self._show()
        elif self._faults.pop(kind, None):
            self._show()

    def count(self, what: str, number: int = 1) -> None:
        details = self._presence.details
        details[what] = details.get(what, 0) + number

    def warn(self, kind: str, message: str) -> None:
        """Each kind is logged at most every `REPEAT_S`, since any caller can trigger some."""
        self._presence.details["last_warning"] = message
        now = time.monotonic()
        if now >= self._warned_at.get(kind, -REPEAT_S) + REPEAT_S:
            self._warned_at[kind] = now
            log.warning("%s", message)

    def _show(self) -> None:
        if self._link is None:
            return
        is_up, state = self._link
        if self._faults:
            causes = [*self._faults.values()] if is_up else [state, *self._faults.values()]
            is_up, state = False, "; ".join(causes)
        self._presence.details.update(connected=is_up, state=state)
        self._presence.ready = True  # it has started; a service that is down must not hold up `up`
