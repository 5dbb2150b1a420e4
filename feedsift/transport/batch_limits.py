"""Keeps a writer's batches within each topic's `max.message.bytes`, which may be lowered later."""

from feedsift.settings import Settings
from feedsift.settings.stream import TopicRole
from feedsift.transport.topics import batch_limit, topic_configs

BATCH_OVERHEAD = 128  # of a batch that holds one record
SMALLEST_LIMIT = 4096


class BatchLimits:
    """`of` blocks on Kafka the first time for each topic, and `lower` does each time."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._limits: dict[TopicRole, int] = {}

    def of(self, role: TopicRole) -> int:
        if role not in self._limits:
            self._limits[role] = batch_limit(self._settings, (role,))
        return self._limits[role]

    def lower(self, role: TopicRole) -> bool:
        """Call after a batch was refused as too large. Returns whether the limit went down."""
        topic, tried = self._settings.topic(role), self.of(role)
        stated = topic_configs(self._settings, [topic])[topic].get("max.message.bytes")
        if stated == "0":  # `feedsift up` has closed the topic for now, and no size would pass
            return False
        if stated and int(stated) < tried:
            self._limits[role] = int(stated)
        elif self._settings.kafka:  # the user's cluster may hide its real limit
            self._limits[role] = min(tried, max(tried // 2, SMALLEST_LIMIT))
        return self._limits[role] < tried

    def room(self, role: TopicRole, key: bytes | None) -> int:
        """The largest value that fits with this key."""
        return max(self.of(role) - BATCH_OVERHEAD - len(key or b""), 0)

    def oversize(self, role: TopicRole, key: bytes | None, value: bytes | None) -> str | None:
        """Why the record does not fit even in a batch of its own, or None if it does."""
        size, room = len(value or b""), self.room(role, key)
        if size <= room:
            return None
        what, topic = "post" if role == "posts" else "record", self._settings.topic(role)
        return f"the {what} has {size:,} bytes, and max.message.bytes of {topic} leaves {room:,}"
