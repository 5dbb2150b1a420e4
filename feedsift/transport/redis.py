"""Where Redis is, and a client for it."""

from collections.abc import Iterator
from contextlib import contextmanager

from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from feedsift.errors import FeedsiftError, Unavailable
from feedsift.settings import Settings

PRIVATE_URL = "redis.url"


def redis_url(settings: Settings) -> str:
    """The user's own server, or else the private one of `feedsift up` on the same home."""
    if settings.redis:
        url = settings.redis.get_secret_value()
        return url if "://" in url else f"redis://{url}"
    try:
        return (settings.home / PRIVATE_URL).read_text().strip()
    except FileNotFoundError:
        raise Unavailable(
            f"no Redis is known to {settings.home}; run `feedsift up` or set FEEDSIFT_REDIS"
        ) from None


def connect_redis(settings: Settings) -> Redis:
    """A client that connects on first use, answers in bytes, and fails within seconds."""
    try:
        return Redis.from_url(
            redis_url(settings),
            socket_connect_timeout=2,
            socket_timeout=5,
            retry=Retry(NoBackoff(), 0),  # a script that timed out may have run
        )
    except ValueError as error:
        raise FeedsiftError(f"FEEDSIFT_REDIS: {error}") from None


class RedisConnection:
    """Connects on first use, and raises `Unavailable`."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._client: Redis | None = None

    def close(self) -> None:
        if self._client:
            self._client.close()
        self._client = None

    @contextmanager
    def connected(self) -> Iterator[Redis]:
        """Finds Redis afresh after a failure: a private one may come back on another port."""
        client = self._client = self._client or connect_redis(self._settings)
        try:
            yield client
        except RedisError as error:
            self._client = None  # it closes itself once other threads are done with it
            raise Unavailable(f"Redis: {error}") from error
