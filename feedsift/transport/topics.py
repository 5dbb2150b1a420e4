"""The deployment's topics, and how they are created."""

from typing import get_args

from kafka import errors
from kafka.admin import ConfigResource

from feedsift.errors import FeedsiftError
from feedsift.settings import Settings
from feedsift.settings.stream import Input, TopicRole
from feedsift.transport.kafka import admin

ROLES: tuple[TopicRole, ...] = get_args(TopicRole)
NEEDED = tuple(role for role in ROLES if role != "digests")  # without those, only waves are off
COMPACTED: tuple[TopicRole, ...] = ("labels", "control")
BATCH_BYTES = 900_000  # a broker's default limit is 1 MiB for a whole batch
KEY_ROOM = 4096  # of a batch, for its header and one record's key
HOUR_MS = 3_600_000
COMPACTION_LAG_MS = 24 * HOUR_MS  # the longest that an erased label stays in the log
SEGMENT_MS = 6 * HOUR_MS  # records expire a segment at a time, so up to this much late
_DIGESTS = {"retention.ms": str(24 * HOUR_MS), "segment.ms": str(HOUR_MS)}


def inputs(settings: Settings) -> list[Input]:
    """Every topic that the workers read: `posts`, and the user's own."""
    every = (Input(topic=settings.topic("posts")), *settings.inputs)
    return list({entry.topic: entry for entry in every}.values())


def needs_posts(settings: Settings) -> bool:
    """With inputs of their own and `create` off, users need no `posts` topic."""
    return settings.topics.create or not settings.inputs


def readable_inputs(settings: Settings, outputs: tuple[TopicRole, ...]) -> list[Input]:
    """The inputs, once they and the outputs exist."""
    ensure_topics(settings, (*outputs, "posts") if needs_posts(settings) else outputs)
    with admin(settings) as kafka:
        existing = set(kafka.list_topics())
    if missing := [entry.topic for entry in settings.inputs if entry.topic not in existing]:
        raise FeedsiftError(
            f"no input topic {', '.join(missing)} on Kafka, or no right to read it; "
            "check the names under [[inputs]]"
        )
    return [entry for entry in inputs(settings) if entry.topic in existing]


def batch_limit(settings: Settings, roles: tuple[TopicRole, ...]) -> int:
    """The largest batch that all of these topics take."""
    limit = "max.message.bytes"
    topics = [ConfigResource("topic", settings.topic(role), [limit]) for role in roles]
    with admin(settings) as kafka:
        try:
            found = kafka.describe_configs(topics, config_filter="all")["topic"].values()
        except errors.AuthorizationError:
            found = []
    return min([BATCH_BYTES, *(int(each[limit]["value"]) for each in found if limit in each)])


def _layout(settings: Settings, role: TopicRole) -> dict[str, object]:
    wanted = settings.topics
    if role in COMPACTED:
        # One partition gives these records a single order, and they are few.
        configs = {"cleanup.policy": "compact", "max.compaction.lag.ms": str(COMPACTION_LAG_MS)}
        return {"num_partitions": 1, "configs": configs}
    configs = {"retention.ms": str(wanted.retention_hours * HOUR_MS), "segment.ms": str(SEGMENT_MS)}
    if role == "digests":
        return {"num_partitions": 1, "configs": _DIGESTS}
    if wanted.retention_bytes:
        configs["retention.bytes"] = str(wanted.retention_bytes)
    elif role == "posts":
        configs["retention.bytes"] = "-1"  # a broker's own limit would delete a backlog unread
    return {"num_partitions": wanted.partitions, "configs": configs}


def ensure_topics(settings: Settings, roles: tuple[TopicRole, ...] = NEEDED) -> None:
    """Create what is missing, with the broker's replication factor. Existing topics stay."""
    with admin(settings) as kafka:
        existing = set(kafka.list_topics())
        missing = {
            settings.topic(role): _layout(settings, role)
            for role in roles
            if settings.topic(role) not in existing
        }
        if not missing:
            return
        if not settings.topics.create:
            raise FeedsiftError(
                f"no topic {', '.join(missing)}, and topics.create is off; create them, "
                "or name existing ones under [topics]"
            )
        for answer in kafka.create_topics(missing, raise_errors=False)["topics"]:
            fault = errors.for_code(answer["error_code"])
            if fault not in (errors.NoError, errors.TopicAlreadyExistsError):  # another part won
                raise FeedsiftError(
                    f"cannot create topic {answer['name']}: "
                    f"{answer.get('error_message') or fault.__name__}"
                )
        kafka.wait_for_topics(list(missing), timeout_ms=30_000)
