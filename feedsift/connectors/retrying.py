"""Retries with exponential backoff."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, NoReturn

import aiohttp

from feedsift.connectors.health import Health
from feedsift.errors import Unavailable

FIRST_PAUSE_S = 0.25
LONGEST_PAUSE_S = 60.0
STEADY_S = 10  # a connection that lasted this long starts over at the first pause
TRANSIENT = (Unavailable, OSError, EOFError, aiohttp.ClientError)


class Backoff:
    def __init__(self, longest_s: float = LONGEST_PAUSE_S) -> None:
        self._longest_s = longest_s
        self._pause_s = FIRST_PAUSE_S

    async def wait(self, at_least_s: float = 0) -> None:
        # Jitter keeps many clients from returning at the same moment.
        await asyncio.sleep(max(self._pause_s * random.uniform(0.5, 1), at_least_s))
        self._pause_s = min(self._pause_s * 2, self._longest_s)


async def keep_connected(
    where: str, health: Health, connection: Callable[[], Awaitable[None]]
) -> NoReturn:
    """Run `connection` again whenever it ends, unless by an error that is not transient."""
    backoff = Backoff()
    while True:
        started_at = time.monotonic()
        try:
            await connection()
            health.disconnected(f"{where} closed the connection")
        except TRANSIENT as error:
            health.disconnected(f"{where}: {cause(error)}")
        if time.monotonic() - started_at >= STEADY_S:
            backoff = Backoff()
        await backoff.wait()


def cause(error: BaseException) -> str:
    """What went wrong. aiohttp's own messages quote the URL, which may hold a token."""
    if isinstance(error, TimeoutError):
        return "no answer in time"
    if isinstance(error, aiohttp.ClientResponseError):
        return f"HTTP {error.status}"
    if isinstance(error, aiohttp.ClientConnectorError):
        return str(error)  # only the host and the port
    if isinstance(error, EOFError | aiohttp.ClientError):
        return f"the connection was lost ({type(error).__name__})"
    return str(error)


async def until_one_ends(*jobs: Coroutine[Any, Any, object]) -> None:
    """Run the jobs of one connection together. Raises the first error itself, not a group."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in ended:
            task.result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
