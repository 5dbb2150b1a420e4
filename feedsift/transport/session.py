"""aiokafka's clients, for callers that block."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import CancelledError
from contextlib import AbstractAsyncContextManager, AsyncExitStack, suppress
from typing import Any, TypeVar

from aiokafka.errors import KafkaError

from feedsift.errors import FeedsiftError
from feedsift.settings import Settings
from feedsift.transport.kafka import find_cluster

T = TypeVar("T")
CLOSE_S = 3


class Session:
    """Runs clients on its own event loop, and drops them all after a failure. Thread-safe."""

    def __init__(self, settings: Settings, timeout_s: float) -> None:
        self._settings, self._timeout_s = settings, timeout_s
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._stack = AsyncExitStack()
        self._clients: dict[object, Any] = {}

    def close(self) -> None:
        with self._lock:
            self._disconnect()

    async def client(self, name: object, make: Callable[[], AbstractAsyncContextManager[T]]) -> T:
        """The client of this name, which is started on first use."""
        if name not in self._clients:
            self._clients[name] = await self._stack.enter_async_context(make())
        found: T = self._clients[name]
        return found

    def run(self, work: Callable[[], Awaitable[T]], what: str, repeatable: bool) -> T:
        """Raises `Unavailable`. Repeatable work gets a second try on new connections, since
        brokers drop idle ones."""
        with self._lock:
            while True:
                reused = self._loop is not None
                try:
                    return self._submit(_in_time(work, self._timeout_s))
                except FeedsiftError:
                    self._disconnect()
                    raise
                except (KafkaError, OSError) as error:
                    self._disconnect()
                    if not (repeatable and reused) or isinstance(error, TimeoutError):
                        cluster = find_cluster(self._settings)
                        raise cluster.unavailable(what, error, self._timeout_s) from error

    def _submit(self, work: Coroutine[Any, Any, T]) -> T:
        if self._loop is None:
            self._loop = asyncio.new_event_loop()
            threading.Thread(target=_serve, args=(self._loop,), name="kafka", daemon=True).start()
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # the caller may have been interrupted

    def _disconnect(self) -> None:
        if self._loop is not None:
            with suppress(KafkaError, OSError, CancelledError):
                self._submit(_in_time(self._stack.aclose, CLOSE_S))
            self._loop.call_soon_threadsafe(self._loop.stop)
        self._loop, self._stack, self._clients = None, AsyncExitStack(), {}


async def _in_time(work: Callable[[], Awaitable[T]], seconds: float) -> T:
    async with asyncio.timeout(seconds):
        return await work()


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    with asyncio.Runner(loop_factory=lambda: loop) as runner:  # cancels what is left, and closes
        runner.get_loop().run_forever()
