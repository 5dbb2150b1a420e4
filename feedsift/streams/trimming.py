"""Deletes old posts from the user's own Kafka once they are scored.

Kafka's retention cannot tell read posts from unread ones. On the private broker, `feedsift up`
does this job.
"""

import asyncio
import logging

from kafka import TopicPartition, errors

from feedsift.errors import FeedsiftError
from feedsift.settings import Settings
from feedsift.times import HOUR_MS, now_ms
from feedsift.transport.kafka import admin
from feedsift.transport.scanner import Scanner
from feedsift.transport.topics import is_kept_until_scored, topic_configs

log = logging.getLogger(__name__)

ROUND_S = 600
PATIENCE_S = 10


async def keep_trimming(settings: Settings) -> None:
    """Every worker runs this, which is safe since deleting up to an offset is idempotent."""
    while settings.kafka:
        try:
            await asyncio.to_thread(trim, settings)
        except FeedsiftError as error:
            log.warning("scored posts stay in Kafka for now: %s", error)
        await asyncio.sleep(ROUND_S)


def trim(settings: Settings) -> None:
    topic = settings.topic("posts")
    if not is_kept_until_scored(topic_configs(settings, [topic]).get(topic, {})):
        return
    with Scanner(settings, PATIENCE_S) as scanner:
        scored = scanner.committed(settings.group("worker"))
        recent = scanner.stored([topic], now_ms() - settings.topics.retention_hours * HOUR_MS)
    cuts = {
        TopicPartition(*each.partition): min(each.start, scored[each.partition])
        for each in recent
        if 0 < scored.get(each.partition, 0) <= each.end  # a commit past the end is void
    }
    if cuts:
        with admin(settings) as kafka:
            try:
                kafka.delete_records(cuts)
            except errors.BrokerResponseError as error:
                raise FeedsiftError(f"{error}; may this user DELETE on {topic}?") from error
