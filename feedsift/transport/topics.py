"""The deployment's topics, and how they are created."""

import logging
from collections.abc import Collection, Iterator, Mapping
from itertools import combinations
from typing import NamedTuple, get_args

from kafka import KafkaAdminClient, errors
from kafka.admin import ConfigResource

from feedsift.errors import FeedsiftError
from feedsift.settings import Settings
from feedsift.settings.stream import Input, TopicRole
from feedsift.times import HOUR_MS
from feedsift.transport.kafka import admin

log = logging.getLogger(__name__)

ROLES: tuple[TopicRole, ...] = get_args(TopicRole)
NEEDED = tuple(role for role in ROLES if role != "digests")  # without digests, only waves are off
COMPACTED: tuple[TopicRole, ...] = ("labels", "control")
BATCH_BYTES = 900_000  # a broker's default limit is 1 MiB for a whole batch
KEY_ROOM = 4096  # of a batch, for its header and one record's key
COMPACTION_LAG_MS = 24 * HOUR_MS  # the longest that an erased label stays in the log
SEGMENT_MS = 6 * HOUR_MS  # records expire a segment at a time, so up to this much late
_DIGESTS = {"retention.ms": str(24 * HOUR_MS), "segment.ms": str(HOUR_MS)}
POSTS_BYTES = 4 * 2**30  # for each partition; past it, Kafka deletes even unscored posts
# 246 years. This value marks a topic from which workers may delete scored posts. It is not -1,
# since users set that on topics that they want kept for ever.
UNTIL_SCORED_MS = "7777777777777"
_REFUSALS = (
    errors.PolicyViolationError,
    errors.InvalidConfigurationError,
    errors.InvalidRequestError,
)


class CannotCreate(FeedsiftError):
    def __init__(self, topic: str, cause: str) -> None:
        super().__init__(f"cannot create topic {topic}: {cause}")
        self.cause = cause


def inputs(settings: Settings) -> list[Input]:
    """Every topic that the workers read: `posts`, and the user's own."""
    every = (Input(topic=settings.topic("posts")), *settings.inputs)
    return list({entry.topic: entry for entry in every}.values())


def needs_posts(settings: Settings) -> bool:
    """With inputs of their own and `create` off, users need no `posts` topic."""
    return settings.topics.create or not settings.inputs


def readable_inputs(settings: Settings, outputs: tuple[TopicRole, ...]) -> list[Input]:
    """The inputs that exist. Creates missing outputs, and raises if a named input is missing."""
    ensure_topics(settings, (*outputs, "posts") if needs_posts(settings) else outputs)
    with admin(settings) as kafka:
        existing = set(kafka.list_topics())
    if missing := [entry.topic for entry in settings.inputs if entry.topic not in existing]:
        raise FeedsiftError(
            f"no input topic {', '.join(missing)} on Kafka, or no right to read it; "
            "check the names under [[inputs]]"
        )
    return [entry for entry in inputs(settings) if entry.topic in existing]


def topic_configs(settings: Settings, names: Collection[str]) -> dict[str, dict[str, str]]:
    """Each topic's configs. They are empty if it is missing, or if ACLs hide them."""
    if not names:
        return {}
    with admin(settings) as kafka:
        wanted = [ConfigResource("topic", name) for name in names]
        found = kafka.describe_configs(wanted, config_filter="all")["topic"]
    return {
        name: {key: one["value"] for key, one in found[name].items() if one["value"] is not None}
        for name in names
    }


def is_kept_until_scored(configs: Mapping[str, str]) -> bool:
    return configs.get("retention.ms") == UNTIL_SCORED_MS


def batch_limit(settings: Settings, roles: tuple[TopicRole, ...]) -> int:
    """The largest batch that all of these topics take. A limit of 0 (closed) is ignored."""
    found = topic_configs(settings, list(map(settings.topic, roles))).values()
    limits = (int(each.get("max.message.bytes", 0)) for each in found)
    return min([BATCH_BYTES, *filter(None, limits)])


class _Layout(NamedTuple):
    partitions: int
    wanted: dict[str, str]
    needed: dict[str, str]  # without these, Kafka would delete what must stay


def _layout(settings: Settings, role: TopicRole) -> _Layout:
    if role in COMPACTED:
        # One partition gives these records a single order, and they are few.
        lag = {"max.compaction.lag.ms": str(COMPACTION_LAG_MS)}
        return _Layout(1, lag, {"cleanup.policy": "compact"})
    if role == "digests":
        return _Layout(1, _DIGESTS, {})
    given, configs = settings.topics, {"segment.ms": str(SEGMENT_MS)}
    if role == "posts":
        configs["retention.bytes"] = str(given.retention_bytes or POSTS_BYTES)
        return _Layout(given.partitions, configs, {"retention.ms": UNTIL_SCORED_MS})
    configs["retention.ms"] = str(given.retention_hours * HOUR_MS)
    if given.retention_bytes:
        configs["retention.bytes"] = str(given.retention_bytes)
    return _Layout(given.partitions, configs, {})


def create_topic(
    settings: Settings, kafka: KafkaAdminClient, role: TopicRole, trial: bool = False
) -> str | None:
    """Create it with as many configs as the broker accepts. Returns a warning if not all."""
    name, layout, refusal = settings.topic(role), _layout(settings, role), None
    # Each service words its refusal in its own way, so the culprit is found by trying.
    for left_out in _subsets(list(layout.wanted)):
        configs = {key: value for key, value in layout.wanted.items() if key not in left_out}
        topic = {name: {"num_partitions": layout.partitions, "configs": configs | layout.needed}}
        [answer] = kafka.create_topics(topic, validate_only=trial, raise_errors=False)["topics"]
        fault = errors.for_code(answer["error_code"])
        if fault is errors.TopicAlreadyExistsError:  # another process created it first
            return None
        if fault is errors.NoError:
            without = " and ".join(left_out)
            return refusal and f"the broker refuses {without}, so its default holds ({refusal})"
        cause = answer.get("error_message") or fault.__name__
        if issubclass(fault, errors.AuthorizationError):
            raise CannotCreate(name, "no permission to CREATE it")
        if fault not in _REFUSALS:
            raise CannotCreate(name, cause)
        refusal = refusal or cause
    for key, value in layout.needed.items():
        cause += (
            f"; feedsift asks for {key}={value}, or Kafka could delete records that are still "
            "needed; have that allowed, or create the topic yourself"
        )
    raise CannotCreate(name, cause)


def _subsets(names: list[str]) -> Iterator[tuple[str, ...]]:
    for size in range(len(names) + 1):
        yield from combinations(names, size)


def ensure_topics(settings: Settings, roles: tuple[TopicRole, ...] = NEEDED) -> None:
    """Create what is missing, with the broker's replication factor. Existing topics stay."""
    with admin(settings) as kafka:
        existing = set(kafka.list_topics())
        missing = {
            settings.topic(role): role for role in roles if settings.topic(role) not in existing
        }
        if not missing:
            return
        if not settings.topics.create:
            raise FeedsiftError(
                f"no topic {', '.join(missing)}, and topics.create is off; create them, "
                "or name existing ones under [topics]"
            )
        for name, role in missing.items():
            if warning := create_topic(settings, kafka, role):
                log.warning("topic %s: %s", name, warning)
        kafka.wait_for_topics(list(missing), timeout_ms=30_000)
