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

    def connected(self, how: str) -> None:
        log.info("%s", how)
        self._presence.details.update(connected=True, state=how)
        self._presence.ready = True

    def disconnected(self, why: str) -> None:
        self.warn("connection", f"{why}; trying again")
        self._presence.details.update(connected=False, state=why)
        self._presence.ready = True  # it has started; a service that is down must not hold up `up`

    def count(self, what: str, number: int = 1) -> None:
        details = self._presence.details
        details[what] = details.get(what, 0) + number

    def warn(self, kind: str, message: str) -> None:
        """Logs each kind only now and then, since a stranger can cause some at any rate."""
        self._presence.details["last_warning"] = message
        now = time.monotonic()
        if now >= self._warned_at.get(kind, -REPEAT_S) + REPEAT_S:
            self._warned_at[kind] = now
            log.warning("%s", message)
