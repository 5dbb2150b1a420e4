"""Syncs the tokens with the control topic. The same poll tells whether Kafka is reachable."""

import logging
import threading
import time
from typing import Self

from feedsift.console.access.tokens import Tokens
from feedsift.errors import FeedsiftError, Unavailable
from feedsift.health.presence import Presence
from feedsift.settings import Settings
from feedsift.transport.control import Control

log = logging.getLogger(__name__)

POLL_S = 0.5
PATIENCE_S = 5  # Kafka's clients take much longer to give up
TOKENS_READ = "tokens_read"  # in the console's presence, for `feedsift tokens` to wait on


class TokenSync:
    def __init__(self, settings: Settings, tokens: Tokens, presence: Presence) -> None:
        self._settings = settings
        self._tokens = tokens
        self._presence = presence
        self._answered_at = time.monotonic()
        self._outage: str | None = None
        self._fault: str | None = None
        self._polled = threading.Event()
        self._stop = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._follow, name="tokens", daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self._stop.set()

    def wait_for_tokens(self) -> None:
        """Wait for the first sync, so that a token revoked while we were down is never accepted."""
        self._polled.wait(self._answered_at + PATIENCE_S - time.monotonic())

    def require_kafka(self) -> None:
        if self._outage:
            raise Unavailable(self._outage)
        if (silence := time.monotonic() - self._answered_at) > PATIENCE_S:
            raise Unavailable(f"Kafka has not answered for {silence:.0f} s")

    def _follow(self) -> None:
        with Control(self._settings) as control:
            while not self._stop.is_set():
                self._poll(control)
                self._polled.set()
                self._stop.wait(POLL_S)

    def _poll(self, control: Control) -> None:
        fault = outage = None
        try:
            self._presence.details[TOKENS_READ] = self._tokens.share(control)
        except Unavailable as error:
            fault = outage = str(error)
        except (FeedsiftError, OSError) as error:
            fault = str(error)
        if fault and not self._fault:
            log.warning("cannot sync tokens with Kafka; using those in the home: %s", fault)
        self._fault, self._outage, self._answered_at = fault, outage, time.monotonic()
