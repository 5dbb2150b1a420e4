"""A lock across machines that frees itself when its holder dies."""

import secrets
import threading
import time
from contextlib import suppress
from typing import Self

from feedsift.errors import FeedsiftError
from feedsift.settings import Settings
from feedsift.transport.redis import RedisConnection

LEASE_MS = 4000
RENEW_SECONDS = 1.0

_ACQUIRE = """
local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return 1
"""
_RELEASE = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end"


class LeaderLock:
    """Keeps trying for the lock, and renews it, from a thread of its own.

    A leader that stalls loses it without knowing, so what it guards needs fencing as well.
    """

    def __init__(self, settings: Settings, name: str) -> None:
        self.held = False
        self.taken = False  # by another process; both are false while Redis is down
        self._redis = RedisConnection(settings)
        self._arguments = (1, settings.key("lease", name), secrets.token_hex(8))
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._keep_renewing, name="lease", daemon=True)

    def __enter__(self) -> Self:
        self._acquire()
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._stop.set()
        self._thread.join()
        self.held = False
        with suppress(FeedsiftError), self._redis.connected() as redis:
            redis.eval(_RELEASE, *self._arguments)
        self._redis.close()

    def wait(self) -> None:
        """Return once the lock is held."""
        while not self.held:
            if not self.taken:
                with self._redis.connected() as redis:
                    redis.ping()  # raises the cause
            time.sleep(RENEW_SECONDS / 5)

    def _keep_renewing(self) -> None:
        while not self._stop.wait(RENEW_SECONDS):
            self._acquire()

    def _acquire(self) -> None:
        try:
            with self._redis.connected() as redis:
                self.held = bool(redis.eval(_ACQUIRE, *self._arguments, LEASE_MS))
                self.taken = not self.held
        except FeedsiftError:
            self.held = self.taken = False
