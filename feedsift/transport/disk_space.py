"""Explains writes that the private Kafka refuses for lack of disk space."""

import shutil

from aiokafka.errors import MessageSizeTooLargeError

from feedsift.errors import Unavailable
from feedsift.settings import Settings

RESERVE_BYTES = 256 * 10**6  # for labels, models and the outputs of the posts that already wait
BACKLOG = (
    "the posts that wait for a worker fill their share of stack.kafka_disk_gb, so Kafka takes no "
    "more until workers catch up"
)


def disk_shortage(settings: Settings, wanted: int = RESERVE_BYTES) -> str | None:
    """A message if less is free than `wanted`, or than a tenth of the disk if that is smaller."""
    folder = settings.home / "kafka"
    if settings.kafka or not folder.exists():
        return None
    disk = shutil.disk_usage(folder)
    if disk.free >= min(wanted, disk.total // 10):
        return None
    enough = min(RESERVE_BYTES, disk.total // 10)
    return (
        f"the disk under {folder} is full or nearly so, and Kafka takes posts only while "
        f"{enough / 1e6:,.0f} MB are free; make room"
    )


def is_too_large(error: Unavailable) -> bool:
    return isinstance(error.__cause__, MessageSizeTooLargeError)


def is_topic_closed(settings: Settings, error: Unavailable) -> bool:
    """`feedsift up` closes a topic by setting its `max.message.bytes` to 0."""
    return not settings.kafka and is_too_large(error)


def explained(settings: Settings, error: Unavailable) -> Unavailable:
    """The same error, or one that names the lack of room behind it."""
    cause = disk_shortage(settings) or (BACKLOG if is_topic_closed(settings, error) else None)
    return Unavailable(cause or str(error))
