import json
import shutil

import pytest
from typer.testing import CliRunner

from feedsift.cli.main import app
from feedsift.operations.check import check
from feedsift.registry.lists import Lists
from feedsift.registry.publishing import Registry
from feedsift.review.erasure import erase
from feedsift.settings import Settings
from feedsift.settings.policy import Policy
from feedsift.stack.ports import free_port
from feedsift.transport.kafka import PRIVATE_PROPERTIES, admin, find_cluster
from feedsift.transport.redis import PRIVATE_URL, connect_redis
from harness.deployment import environment_for, tenant
from tests.formats.producers import FIELDS, avro_writer
from tests.formats.registry import running_registry
from tests.formats.topics import send_keyed, with_input
from tests.streams.client import CHAT, SCAM, post, set_configs


def changed(settings, **fields):
    return Settings(**settings.model_dump(exclude_unset=True) | fields)


def said(settings, level):
    found = check(settings, 0).findings
    return "\n".join(f"{one.about}: {one.text}" for one in found if one.level == level)


def test_it_shows_how_records_map_and_score_and_changes_nothing(settings, tmp_path):
    for name in (PRIVATE_PROPERTIES, PRIVATE_URL):
        shutil.copy(settings.home / name, tmp_path)

    def everything():
        with admin(own) as kafka, connect_redis(own) as redis:
            names = [*kafka.list_topics(), *map(str, kafka.list_groups()), *map(str, redis.keys())]
        return {name for name in names if own.prefix in name}, set(tmp_path.rglob("*"))

    with running_registry() as registry:
        more = {"schema_registry": registry.url, "home": tmp_path, "prefix": f"{settings.prefix}x"}
        own, topic = with_input(settings, {"format": "avro", "fields": FIELDS}, **more)
        ad = {"ad_id": 7, "title": "\x9b2J", "description": SCAM}
        value = avro_writer(registry.client)(ad | {"seller": {"name": "ann", "age_days": 1}})
        send_keyed(own, topic, [(None, value)])
        environment, before = environment_for(own), everything()
        shown = CliRunner().invoke(app, ["check"], env=environment)
        assert (shown.exit_code, everything()) == (0, before)
        lines = [" ".join(line.split()) for line in shown.output.splitlines()]
        assert lines[1].startswith("0:0 flag scam ")
        assert lines[2:5] == ['id "7"', f'text "\\x9b2J\\n{SCAM}"', 'author "ann"']
        assert f"ok {own.topic('dead')} no such topic yet; feedsift will create it" in lines

        registry.fault = 403
        shown = CliRunner().invoke(app, ["check", "--json"], env=environment)
        assert (shown.exit_code, "s3cr" in shown.output) == (1, False)
        failed = [one for one in json.loads(shown.stdout)["findings"] if one["level"] != "ok"]
        assert [one["about"] for one in failed] == ["Schema registry", topic]


def test_one_run_names_everything_that_is_missing(settings):
    closed = f"127.0.0.1:{free_port()}"
    own = changed(
        settings,
        inputs=[{"topic": "no-such-topic", "format": "protobuf"}],
        topics={"create": False, "flagged": "no-such-output"},
        redis=f"redis://:s3cret@{closed}",
        database=f"postgresql://me:s3cret@{closed}/db",
    )
    found = said(own, "problem")
    names = ["no-such-topic", "no-such-output", "Redis", "Database", "Schema registry"]
    assert [line.split(":")[0] for line in found.splitlines()] == names
    assert ("topics.create is off" in found, "s3cret" in found) == (True, False)


def test_it_warns_of_labels_that_the_users_kafka_would_delete(settings):
    cluster = find_cluster(settings)
    login = {"kafka_username": cluster.username, "kafka_password": cluster.password}
    set_configs(settings, {"cleanup.policy": "delete"}, "labels")
    found = said(changed(settings, kafka=cluster.servers, **login), "warning").splitlines()
    assert [line.split(":")[0] for line in found] == [settings.topic("labels"), "Redis"]
    assert "set cleanup.policy=compact" in found[0]


def test_without_kafka_it_says_so_and_makes_no_home(tmp_path):
    assert "Kafka: no Kafka is known" in said(Settings(home=tmp_path / "home"), "problem")
    assert not list(tmp_path.iterdir())


def test_it_uses_the_lists(settings):
    with Registry(settings) as registry:
        Lists(registry).replace("bad", ["domain:sandwich.example"], "flag")
    send_keyed(settings, settings.topic("posts"), [(b"k", post(1, f"{CHAT} sandwich.example"))])
    [sample] = check(settings, 1).inputs[0].samples
    assert (sample.verdict["action"], sample.verdict["by"]) == ("flag", "rule")


def test_it_uses_the_live_policy_and_shows_no_erased_post(settings):
    with Registry(settings) as registry:
        registry.apply_policy(Policy(block_domains=["sandwich.example"]))
    values = [post(1, f"{CHAT} sandwich.example"), post(2)]
    send_keyed(settings, settings.topic("posts"), [(b"k", value) for value in values])
    erase(settings, post_ids=["p2"])
    [found] = check(settings, 3).inputs
    assert found.posts == 2
    assert [(one.post["id"], one.verdict["by"]) for one in found.samples] == [("p1", "rule")]


@pytest.fixture(scope="module")
def findings(shared_settings):
    """What a check says of an input with these records, beside what is fine."""

    def of(pairs, **entry):
        own, topic = with_input(shared_settings, entry)
        send_keyed(own, topic, pairs)
        found = check(own, 0).findings
        return "\n".join(f"{one.level}: {one.text}" for one in found if one.level != "ok")

    return of


@pytest.fixture(scope="module")
def shared_settings(servers):
    with tenant(servers) as settings:
        yield settings


def test_it_warns_of_conversations_that_are_not_keyed(findings):
    keys = {"a": [b"a", b"a"], "b": [b'{"id": "b"}'], 3: [b"\0\3"]}
    keys |= {"c": [None], "d": [b"p1"], "e": [b"e-1", b"e-2"]}
    pairs = [(key, post(1, conversation=name)) for name, own in keys.items() for key in own]
    assert findings(pairs).startswith("warning: 4 of 8 posts have a conversation and are not keyed")


def test_it_warns_of_a_mapping_that_finds_nothing(findings):
    pairs = [(b"ann", b'{"title": "a"}'), (b"ann", None), (None, b"7")]
    assert findings(pairs, fields={"text": ["titel"]}).splitlines() == [
        "warning: 1 of 3 would go to dead: the record is not a post: Expected `object`, got `int`",
        'warning: no record has "titel", which fields.text names',
        "warning: every post's text is empty; check fields.text",
        "warning: no record has an id, so verdicts are named by offset; set fields.id",
        "warning: a tombstone deletes the post that its key names, but records are not keyed by id",
    ]


def test_an_input_without_its_format_is_a_problem(findings):
    assert "problem: its records begin as a schema registry's do" in findings([(None, b"\0" * 9)])
