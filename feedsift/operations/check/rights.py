"""Which topics exist and what this user may do with them, according to the broker."""

from typing import Any

from kafka import KafkaAdminClient, errors

from feedsift.operations.check.findings import Report
from feedsift.pipeline.outputs import OUTPUTS
from feedsift.settings import Settings
from feedsift.settings.stream import TopicRole
from feedsift.transport.kafka import admin, find_cluster
from feedsift.transport.topics import (
    COMPACTED,
    ROLES,
    CannotCreate,
    create_topic,
    inputs,
    is_kept_until_scored,
    needs_posts,
    topic_configs,
)

_OFFSETS = "__consumer_offsets"
_LIMITS = ("retention.ms", "retention.bytes")


def check_kafka(settings: Settings, report: Report) -> set[str]:
    """Returns the topics that can be read."""
    given = [entry.topic for entry in settings.inputs]
    own = {settings.topic(role): role for role in ROLES if settings.topic(role) not in given}
    with admin(settings) as kafka:
        # This client's request tells the broker not to create what is missing.
        topics = {each["name"]: each for each in kafka.describe_topics([*given, *own, _OFFSETS])}
        report.add("ok", "Kafka", find_cluster(settings).servers)
        for name in given:
            _check_input(topics[name], report)
        for name, role in own.items():
            if _is_missing(topics[name]):
                _check_creation(settings, kafka, role, report)
            else:
                _check_own(settings, topics[name], role, report)
        if not _is_missing(topics[_OFFSETS]):  # else describing a group would create that topic
            _check_group(kafka, settings.group("worker"), report)
    readable = {name for name, one in topics.items() if _may(one, "READ") and not one["error_code"]}
    if settings.kafka:
        _check_retention(
            settings, {name: topics[name] for name in topics if name in readable}, report
        )
    return readable


def _check_retention(settings: Settings, topics: dict[str, Any], report: Report) -> None:
    read, lasting = [entry.topic for entry in inputs(settings)], map(settings.topic, COMPACTED)
    wanted = [name for name in (*read, *lasting) if name in topics]
    for name, configs in topic_configs(settings, wanted).items():
        limits = [f"{key}={configs[key]}" for key in _LIMITS if configs.get(key, "-1") != "-1"]
        deletes = limits and "delete" in configs.get("cleanup.policy", "delete")
        if name not in read:
            if deletes:
                text = f"records must last, and go at {limits[0]}; set cleanup.policy=compact"
                report.add("warning", name, text)
        elif not configs:
            text = "no permission to DESCRIBE_CONFIGS, so nothing warns before posts expire unread"
            report.add("warning", name, text)
        elif is_kept_until_scored(configs) and not _may(topics[name], "DELETE"):
            text = "no permission to DELETE, so scored posts stay until retention.bytes is reached"
            report.add("warning", name, text)


def _is_missing(topic: dict[str, Any]) -> bool:
    return errors.for_code(topic["error_code"]) is errors.UnknownTopicOrPartitionError


def _may(described: dict[str, Any], right: str) -> bool:
    """True as well if the broker does not list the authorized operations."""
    if described.get("error_code") == errors.TopicAuthorizationFailedError.errno:
        return False
    rights = described.get("authorized_operations")
    return not rights or right in rights


def _partitions(topic: dict[str, Any]) -> str:
    count = len(topic["partitions"])
    return "1 partition" if count == 1 else f"{count} partitions"


def _check_input(topic: dict[str, Any], report: Report) -> None:
    if _is_missing(topic):
        report.add("problem", topic["name"], "no such topic; check the name under [[inputs]]")
    elif not _may(topic, "READ"):
        report.add("problem", topic["name"], "no permission to READ this topic")
    else:
        report.add("ok", topic["name"], _partitions(topic))


def _check_own(settings: Settings, topic: dict[str, Any], role: TopicRole, report: Report) -> None:
    lacking = [right for right in ("READ", "WRITE") if not _may(topic, right)]
    if not lacking:
        report.add("ok", topic["name"], _partitions(topic))
        return
    is_visible = not topic["error_code"]  # a worker reads `posts` whenever it can see it
    is_read = role == "posts" and (is_visible or needs_posts(settings))
    stops_workers = (role in OUTPUTS and "WRITE" in lacking) or (is_read and "READ" in lacking)
    text = f"no permission to {' or '.join(lacking)} this topic"
    _add_fault(report, topic["name"], text, stops_workers)


def _add_fault(report: Report, topic: str, text: str, stops_workers: bool) -> None:
    if stops_workers:
        report.add("problem", topic, text)
    else:
        report.add("warning", topic, f"{text}; workers can do without, but not all other parts")


def _check_creation(
    settings: Settings, kafka: KafkaAdminClient, role: TopicRole, report: Report
) -> None:
    name, cause = settings.topic(role), "topics.create is off"
    if settings.topics.create:
        try:
            warning = create_topic(settings, kafka, role, trial=True)
        except CannotCreate as error:
            cause = error.cause
        else:
            text = "no such topic yet; feedsift will create it"
            report.add(
                "warning" if warning else "ok", name, f"{text}, but {warning}" if warning else text
            )
            return
    stops_workers = role in OUTPUTS or (role == "posts" and needs_posts(settings))
    _add_fault(report, name, f"no such topic, and {cause}", stops_workers)


def _check_group(kafka: KafkaAdminClient, name: str, report: Report) -> None:
    try:
        group = kafka.describe_groups([name])[name]
    except errors.GroupAuthorizationFailedError:
        group = None
    if not (group and _may(group, "READ")):
        report.add("problem", name, "no permission to READ this consumer group")
    elif group.get("authorized_operations"):
        report.add("ok", name, f"the workers' consumer group; members: {len(group['members'])}")
    else:
        report.add("ok", name, "no such consumer group yet, so the right to READ it is untried")
