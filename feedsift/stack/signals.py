"""Stopping on a signal."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

REPEAT_S = 1.0  # `make` and `timeout` forward a signal that their child also got directly


class _Stop(BaseException):
    """Not an Exception, so that no library's handler swallows it."""


@contextmanager
def until_signalled() -> Iterator[None]:
    """Leave the block, quietly, on SIGINT, SIGTERM or SIGHUP. A later one exits at once."""
    first_at: float | None = None

    def handle(number: int, frame: object) -> None:
        nonlocal first_at
        if first_at is None:
            first_at = time.monotonic()
            raise _Stop
        if time.monotonic() - first_at > REPEAT_S:
            os._exit(128 + number)  # the guard kills the children

    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
        numbers.append(signal.SIGHUP)
    for number in numbers:
        signal.signal(number, handle)
    with suppress(_Stop):
        yield
