"""Where an erased post's text may still be, and until when, going by the topics' real settings."""

from collections.abc import Iterator

from msgspec import Struct

from feedsift.settings import Settings
from feedsift.settings.stream import TopicRole
from feedsift.times import DAY_MS, HOUR_MS
from feedsift.transport.kafka import admin
from feedsift.transport.topics import SEGMENT_MS, inputs, is_kept_until_scored, topic_configs

_FOR_EVER_MS = 100 * 365 * DAY_MS
_DEFAULT_SEGMENT_MS = 7 * DAY_MS
_WITH_COPIES: tuple[TopicRole, ...] = ("review", "flagged", "dead", "labels", "digests")


class Copy(Struct):
    """`until` is in epoch milliseconds, or None if the copy has no expiry."""

    where: str
    until: int | None
    note: str


def remaining_copies(settings: Settings, at: int) -> list[Copy]:
    read = [entry.topic for entry in inputs(settings)]
    topics = read + list(map(settings.topic, _WITH_COPIES))
    with admin(settings) as kafka:
        existing = set(kafka.list_topics())
    configs = topic_configs(settings, [name for name in topics if name in existing])
    labels = settings.topic("labels")
    copies = [
        _until_scored(name, at, settings)
        if (name in read and not settings.kafka) or is_kept_until_scored(values)
        else _in_topic(name, values, at, name == labels)
        for name, values in configs.items()
    ]
    return [
        *copies,
        *_in_servers(settings),
        Copy("waves and blocks", None, "a name, no text; a block goes when its entity is erased"),
        Copy("earlier models", None, "weights, no text; until they leave `feedsift models list`"),
        Copy("exports, backups and your own systems", None, "feedsift cannot reach these"),
    ]


def _in_servers(settings: Settings) -> Iterator[Copy]:
    if settings.database:
        note = "dead rows and the write-ahead log; until it vacuums and recycles them"
        yield Copy("PostgreSQL's files", None, note)
    note = "the wording of answered posts; until Redis rewrites them, as the trainer asks it to"
    yield Copy("Redis's append-only file and snapshots", None, note)


def _until_scored(topic: str, at: int, settings: Settings) -> Copy:
    """For a topic without retention, whose scored posts `feedsift up` or the workers delete."""
    until = at + settings.topics.retention_hours * HOUR_MS + SEGMENT_MS
    note = "it expires with its segment, once that is scored"
    if settings.kafka:
        note += ", provided that posts keep coming and a worker may DELETE"
    return Copy(f"Kafka topic {topic}", until, note)


def _in_topic(topic: str, values: dict[str, str], at: int, has_tombstone: bool) -> Copy:
    policy, where = values.get("cleanup.policy", ""), f"Kafka topic {topic}"
    if not values:
        return Copy(where, None, "its settings are hidden; allow DESCRIBE_CONFIGS on the topic")
    if has_tombstone and "compact" in policy:
        # A segment is closed once it is as old as the lag, and cleaned within the lag again.
        lag = int(values.get("max.compaction.lag.ms", _FOR_EVER_MS))
        if lag >= _FOR_EVER_MS:
            return Copy(where, None, "set max.compaction.lag.ms on the topic to bound this")
        return Copy(where, at + 2 * lag, "Kafka compacts it away, provided that a trainer runs")
    retention = int(values.get("retention.ms", -1))
    if "delete" not in policy or not 0 <= retention <= _FOR_EVER_MS:
        return Copy(where, None, "set retention.ms on the topic to bound this")
    segment = int(values.get("segment.ms", _DEFAULT_SEGMENT_MS))
    return Copy(where, at + retention + segment, "it expires with its segment")
