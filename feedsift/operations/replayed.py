"""Which dead letters have been replayed, as recorded in Redis.

Two sorted sets hold that. One has a fingerprint of each replayed record, which decides, since a
redelivered record gets a second letter. The other has the offsets of their letters, so that these
can be counted and skipped without reading the topic.
"""

import time
from bisect import bisect_left
from collections.abc import Collection, Mapping
from typing import Any

from feedsift.transport.broker import Broker
from feedsift.transport.redis import RedisConnection
from feedsift.transport.scanner import Stretch

KEPT_S = 90 * 86_400


class Replayed:
    def __init__(self, broker: Broker) -> None:
        self._broker, self._redis = broker, RedisConnection(broker.settings)
        self._fingerprints = broker.settings.key("dead", "replayed")

    def close(self) -> None:
        self._redis.close()

    def add(self, fingerprints: Collection[str]) -> None:
        with self._redis.connected() as redis:
            redis.zadd(self._fingerprints, dict.fromkeys(fingerprints, time.time()))
            redis.zremrangebyscore(self._fingerprints, 0, time.time() - KEPT_S)

    def check(self, stretch: Stretch, fingerprints: Mapping[int, str]) -> set[int]:
        """The offsets of the replayed ones among these letters. Also adds them to the index."""
        with self._redis.connected() as redis:
            times: Any = redis.zmscore(self._fingerprints, list(fingerprints.values()))
            found = {offset for offset, at in zip(fingerprints, times, strict=True) if at}
            if found:
                key = self._offsets(stretch)
                redis.zadd(key, {str(offset): offset for offset in found})
                redis.expire(key, KEPT_S)
        return found

    def left(self, stretch: Stretch) -> int:
        """How many of these letters have not been replayed."""
        if stretch.start >= stretch.end:
            return 0
        with self._redis.connected() as redis:
            replayed: Any = redis.zcount(self._offsets(stretch), stretch.start, stretch.end - 1)
        return stretch.end - stretch.start - int(replayed)

    def trimmed(self, stretch: Stretch) -> Stretch:
        """The stretch without the replayed letters at its end."""
        starts = range(stretch.start, stretch.end)
        kept = bisect_left(starts, True, key=lambda at: not self.left(stretch._replace(start=at)))
        return stretch._replace(end=stretch.start + kept)

    def forget_before(self, stored: Stretch) -> None:
        """Drop the offsets of letters that have expired."""
        with self._redis.connected() as redis:
            redis.zremrangebyscore(self._offsets(stored), 0, stored.start - 1)

    def _offsets(self, stretch: Stretch) -> str:
        """The key names the topic's id, since a recreated topic reuses offsets."""
        return f"{self._fingerprints}:{self._broker.topic_id('dead')}:{stretch.partition.partition}"
