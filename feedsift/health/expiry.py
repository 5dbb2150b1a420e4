"""How near the waiting posts are to the limits at which Kafka deletes them."""

import time

from aiokafka import TopicPartition

from feedsift.health.lag import PartitionLag
from feedsift.settings import Settings
from feedsift.transport.scanner import Scanner, Stretch
from feedsift.transport.topics import topic_configs

CACHE_S = 30  # for topic configs and record sizes
PLACES, SAMPLED = 5, 50  # a backlog's size is estimated from this many records at each place
RECORD_OVERHEAD = 70  # bytes, for a record that has a batch to itself
GROWTH = 1.1  # a backlog is sampled again once it has grown by this much


class Expiry:
    """A backlog's size is estimated, since DescribeLogDirs needs cluster rights and some managed
    services lack it. The estimate errs high: it uses the records' uncompressed size."""

    def __init__(self, settings: Settings, scanner: Scanner) -> None:
        self._settings, self._scanner = settings, scanner
        self._configs: dict[str, dict[str, str]] = {}
        self._read_at = -float("inf")
        self._sizes: dict[TopicPartition, tuple[int, float]] = {}  # backlog, mean record size

    def mark(self, partitions: list[PartitionLag]) -> None:
        """Fill in `retention_used`, for the topics whose settings can be read."""
        if time.monotonic() >= self._read_at + CACHE_S:
            self._configs = topic_configs(self._settings, {each.topic for each in partitions})
            self._read_at, self._sizes = time.monotonic(), {}
        for each in partitions:
            if configs := self._configs.get(each.topic):
                each.retention_used = round(self._used(each, configs), 3)

    def _used(self, lag: PartitionLag, configs: dict[str, str]) -> float:
        if not lag.posts or "delete" not in configs.get("cleanup.policy", "delete"):
            return 0
        most_ms, most_bytes = (int(configs.get(f"retention.{x}", -1)) for x in ("ms", "bytes"))
        by_age = lag.seconds * 1000 / max(most_ms, 1) if most_ms >= 0 else 0
        by_size = self._bytes(lag) / max(most_bytes, 1) if most_bytes >= 0 else 0
        return max(by_age, by_size)

    def _bytes(self, lag: PartitionLag) -> float:
        waiting = Stretch(TopicPartition(lag.topic, lag.partition), lag.position, lag.end)
        count = waiting.end - waiting.start
        sampled, size = self._sizes.get(waiting.partition, (0, 0.0))
        if count > GROWTH * sampled:
            size = self._mean_size(waiting)
            self._sizes[waiting.partition] = count, size
        return count * size

    def _mean_size(self, waiting: Stretch) -> float:
        means, step = [], (waiting.end - waiting.start) / PLACES
        for start in {waiting.start + int(step * (place + 0.5)) for place in range(PLACES)}:
            records, _ = self._scanner.fetch(waiting._replace(start=start), SAMPLED)
            sizes = [len(one.key or b"") + len(one.value or b"") for one in records]
            means += [sum(sizes) / len(sizes)] if sizes else []
        return RECORD_OVERHEAD + sum(means) / max(len(means), 1)
