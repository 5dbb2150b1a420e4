"""How much the private Kafka keeps, so that it cannot fill the disk."""

import shutil
from pathlib import Path

from feedsift.settings import Settings
from feedsift.times import HOUR_MS
from feedsift.transport.topics import COMPACTED, NEEDED

MIB = 2**20
GIB = 2**30
LARGEST_DEFAULT_BUDGET = 32 * GIB
SMALLEST_SEGMENT = 2 * MIB  # must hold the largest batch that Kafka takes
LARGEST_SEGMENT = 128 * MIB


def disk_budget(settings: Settings, folder: Path) -> int:
    """In bytes: what the settings say, or else half of the space that the broker could have."""
    if settings.stack.kafka_disk_gb:
        return int(settings.stack.kafka_disk_gb * GIB)
    used = sum(segment.stat().st_size for segment in folder.rglob("*.log"))
    return min((shutil.disk_usage(folder).free + used) // 2, LARGEST_DEFAULT_BUDGET)


def topic_share(settings: Settings, folder: Path) -> int:
    """The topics that expire share the budget evenly; `digests` has one partition's part."""
    topics = len(NEEDED) - len(COMPACTED) + len(settings.inputs) + 1 / settings.topics.partitions
    share = int(disk_budget(settings, folder) / topics)
    return max(share, 2 * SMALLEST_SEGMENT * settings.topics.partitions)


def retention(settings: Settings, folder: Path) -> dict[str, int]:
    """The broker's defaults. They hold for the outputs; `Keeper` takes the inputs over."""
    share = topic_share(settings, folder) // settings.topics.partitions
    segment = min(max(share // 8, SMALLEST_SEGMENT), LARGEST_SEGMENT)
    return {
        # Records go a whole segment at a time, so a partition holds up to one more than this.
        "log.retention.bytes": share - segment,
        "log.segment.bytes": segment,
        "log.retention.ms": settings.topics.retention_hours * HOUR_MS,
        "log.initial.task.delay.ms": 2000,
        "log.retention.check.interval.ms": 2000,
        "log.segment.delete.delay.ms": 2000,
        "metadata.log.segment.bytes": 16 * MIB,
    }
