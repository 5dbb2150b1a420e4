"""Changes the tokens, and waits until every running console has the change."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from feedsift.console.access.tokens import Tokens
from feedsift.console.token_sync import TOKENS_READ
from feedsift.errors import Unavailable
from feedsift.health.presence import roster
from feedsift.settings import Settings
from feedsift.transport.control import Control

PATIENCE_S = 10
Warn = Callable[[str], None]


@contextmanager
def shared_tokens(settings: Settings, warn: Warn) -> Iterator[Tokens]:
    """The home's tokens, brought up to date. On leaving, any change is passed on."""
    tokens = Tokens(settings)

    def share() -> int | None:
        try:
            return tokens.share(control)
        except Unavailable as error:
            warn(
                f"{error}\nUsing the tokens in {settings.home}. A change counts at once for a "
                "console on this home, which passes it on to others when Kafka is up."
            )
            return None

    with Control(settings) as control:
        before = share()
        yield tokens
        if before is not None and (after := share()) is not None and after != before:
            _wait_for_consoles(settings, after, warn)


def _wait_for_consoles(settings: Settings, position: int, warn: Warn) -> None:
    deadline = time.monotonic() + PATIENCE_S
    with suppress(Unavailable):  # Redis is down; the consoles still get the change from Kafka
        while late := _behind(settings, position):
            if time.monotonic() > deadline:
                warn(f"The console on {', '.join(late)} has not seen the change yet.")
                break
            time.sleep(0.1)


def _behind(settings: Settings, position: int) -> list[str]:
    consoles = [part for part in roster(settings) if part.part == "console"]
    return [one.host for one in consoles if one.details.get(TOKENS_READ, -1) < position]
