"""Removes the posts that feedsift 0.1 kept in Redis, where an erasure would not reach them."""

from feedsift.settings import Settings
from feedsift.transport.redis import RedisConnection

# `feeder:*` goes last, since its key tells whether any are left after an interruption.
_KEYS = (
    *("pool:*", "flagged:*", "settled:*", "reservoir:*", "labels:*", "floors:*"),
    *("spilled", "sweeps", "feeder:*"),
)


def drop_pool_in_redis(connection: RedisConnection, settings: Settings) -> bool:
    """Returns whether there was anything to remove."""
    with connection.connected() as redis:
        if not redis.exists(settings.key("feeder", "positions")):
            return False
        for pattern in _KEYS:
            for key in redis.scan_iter(settings.key(pattern), count=10_000):
                redis.unlink(key)
    return True
