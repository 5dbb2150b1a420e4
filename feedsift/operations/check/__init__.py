"""Tries the settings against the servers, and changes nothing on them or in the home."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from redis import ResponseError

from feedsift.errors import FeedsiftError
from feedsift.formats.schema_registry import SchemaRegistry
from feedsift.labels.erased import Erased, read_erased
from feedsift.operations.check.findings import Level, Report
from feedsift.operations.check.rights import check_kafka
from feedsift.operations.check.samples import Trial, check_records
from feedsift.pipeline.step import Pipeline
from feedsift.registry.lists import load_list
from feedsift.registry.named import first_model
from feedsift.registry.publishing import Registry
from feedsift.review.store import Store
from feedsift.settings import Settings
from feedsift.transport.control import Control
from feedsift.transport.inputs import shape_of
from feedsift.transport.redis import RedisConnection
from feedsift.transport.scanner import Scanner
from feedsift.transport.topics import inputs

TIMEOUT_S = 10


def check(settings: Settings, shown: int) -> Report:
    """Continues after a failure, so that one run reports every fault."""
    report, readable = Report(), set[str]()
    with _reporting(report, "Kafka"):
        readable = check_kafka(settings, report)
    _check_redis(settings, report)
    _check_database(settings, report)
    _check_schema_registry(settings, report)
    with _reporting(report, "Model"), Scanner(settings, TIMEOUT_S) as scanner:
        pipeline, erased = _live(settings, settings.topic("control") in readable)
        report.add("ok", "Model", pipeline.bundle.version)
        trial = Trial(scanner, pipeline, erased, shown)
        for entry in (entry for entry in inputs(settings) if entry.topic in readable):
            with _reporting(report, entry.topic):
                check_records(trial, entry, shape_of(settings, entry), report)
    return report


@contextmanager
def _reporting(report: Report, about: str, level: Level = "problem") -> Iterator[None]:
    try:
        yield
    except FeedsiftError as error:
        is_known = any(str(error) == finding.text for finding in report.findings)
        report.add(level, about, "not tried, for a cause above" if is_known else str(error))


def _check_redis(settings: Settings, report: Report) -> None:
    if settings.kafka and not settings.redis:
        text = "FEEDSIFT_REDIS is not set; workers can do without, but not learning or `status`"
        report.add("warning", "Redis", text)
        return
    with (
        _reporting(report, "Redis"),
        closing(RedisConnection(settings)) as connection,
        connection.connected() as redis,
    ):
        redis.exists(settings.key("check"))  # PING would miss an ACL that limits keys
        report.add("ok", "Redis", "it answers")
        with suppress(ResponseError):  # a user may be denied INFO
            memory = redis.info("memory")
            policy = memory.get("maxmemory_policy", "noeviction")
            if memory.get("maxmemory") and policy != "noeviction":
                text = f"when full it evicts keys ({policy}), which delays models and answers"
                report.add("warning", "Redis", f"{text}; noeviction is better")


def _check_database(settings: Settings, report: Report) -> None:
    if settings.database:
        with _reporting(report, "Database"), closing(Store(settings)) as store:
            store.ping()
            report.add("ok", "Database", store.location)


def _check_schema_registry(settings: Settings, report: Report) -> None:
    is_needed = any(entry.format in ("avro", "protobuf") for entry in settings.inputs)
    if is_needed or settings.schema_registry:
        with _reporting(report, "Schema registry", "problem" if is_needed else "warning"):
            registry = SchemaRegistry(settings)
            registry.ping()
            report.add("ok", "Schema registry", registry.server)


def _live(settings: Settings, has_control: bool) -> tuple[Pipeline, Erased]:
    """Not through `LiveModel`, which creates topics, refills Redis and keeps the model on disk."""
    bundle, policy, lists, erased = None, None, [], Erased(settings.prefix)
    if has_control:
        with Registry(settings) as registry, Control(settings) as control:
            state, erased = registry.state(), read_erased(settings.prefix, control)
            bundle = registry.load(state.serving, settings.device) if state.serving else None
            policy, lists = state.policy, [load_list(registry, *one) for one in state.lists.items()]
    bundle = bundle or first_model(settings, settings.device)
    return Pipeline(bundle, policy or settings.policy, lists=lists), erased
