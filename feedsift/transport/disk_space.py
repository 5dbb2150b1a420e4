"""Why the private Kafka has no room. Its own errors do not say."""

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
    """What to say if the private broker's disk has less than `wanted`, or a tenth, free."""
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


def is_turned_away(settings: Settings, error: Unavailable) -> bool:
    """Whether `feedsift up` has closed the topic, which it does by allowing no size of batch."""
    return not settings.kafka and isinstance(error.__cause__, MessageSizeTooLargeError)


def explained(settings: Settings, error: Unavailable) -> Unavailable:
    """The same error, or one that names the lack of room behind it."""
    cause = disk_shortage(settings) or (BACKLOG if is_turned_away(settings, error) else None)
    return Unavailable(cause or str(error))
