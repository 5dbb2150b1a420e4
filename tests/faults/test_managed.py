"""One broker as a service runs it: a private authority, tokens, ACLs and a policy for topics.

It ends each session within seconds, and creates whatever topic it is asked about.
"""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest
from kafka.admin import (
    ACL,
    ACLOperation,
    ACLPermissionType,
    ACLResourcePatternType,
    ResourcePattern,
    ResourceType,
)

from feedsift.errors import FeedsiftError
from feedsift.health.presence import roster
from feedsift.operations.check import check
from feedsift.settings import Settings
from feedsift.stack.guard import Guard
from feedsift.stack.redis import PrivateRedis
from feedsift.streams.trimming import trim
from feedsift.transport.control import Control
from feedsift.transport.topics import ROLES, ensure_topics, topic_configs
from harness.deployment import environment_for
from tests.faults.brokers import free_ports, managed_broker
from tests.streams.client import SCAM, ids, lag, post, read, records, score, send, send_old
from tests.transport.identity import SECRET

pytestmark = pytest.mark.slow

PAGE = Path(__file__).parents[2] / "docs" / "managed.md"
CAPTURED = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with managed_broker(tmp_path_factory.mktemp("managed")) as running:
        yield running


@pytest.fixture
def user(service, tmp_path):
    """The settings of a client. `feedsift` may do anything."""

    def settings(name, prefix, **more):
        login = {"kafka_username": name, "kafka_password": SECRET}
        login |= {"kafka_oauth": {"token_url": service.identity.url}}
        where = {"kafka": service.address, "kafka_ca_file": service.authority, "home": tmp_path}
        return Settings(**where | login | {"prefix": prefix, "topics": {"partitions": 2}} | more)

    return settings


def allow(service, name, right, resource, kind="TOPIC", pattern="LITERAL"):
    where = ResourcePattern(ResourceType[kind], resource, ACLResourcePatternType[pattern])
    acl = ACL(f"User:{name}", "*", ACLOperation[right], ACLPermissionType.ALLOW, where)
    assert not service.admin.create_acls([acl])["failed"]


def said(settings, level):
    return {one.about: one.text for one in check(settings, 0).findings if one.level == level}


def test_check_names_each_permission_that_a_worker_lacks(service, user, eventually):
    ensure_topics(user("feedsift", "lacks"), ("posts", "verdicts", "flagged"))
    rights = {
        "gone": ["READ"],
        "lacks.posts": ["DESCRIBE"],
        "lacks.verdicts": ["WRITE"],
        "lacks.flagged": ["READ"],
        "lacks.review": ["READ", "WRITE"],
        "lacks.dead": ["READ", "WRITE", "CREATE"],
    }
    expected = {
        "hidden": "no permission to READ this topic",
        "gone": "no such topic; check the name under [[inputs]]",
        "lacks.posts": "no permission to READ or WRITE this topic",
        "lacks.flagged": "no permission to WRITE this topic",
        "lacks.review": "no such topic, and no permission to CREATE it",
        "lacks.worker": "no permission to READ this consumer group",
    }
    for topic, own in rights.items():
        for right in own:
            allow(service, "app", right, topic)
    own = user("app", "lacks", inputs=[{"topic": "hidden"}, {"topic": "gone"}])
    before = set(service.admin.list_topics()), service.admin.list_groups()
    eventually(lambda: said(own, "problem") == expected, timeout=20)
    assert (set(service.admin.list_topics()), service.admin.list_groups()) == before


def test_a_worker_that_may_not_trim_or_see_the_limits_says_so(service, user, eventually):
    owner, own = user("feedsift", "blind"), user("blind", "blind")
    ensure_topics(owner)
    send_old(owner, 2)
    score(owner, 2)
    allow(service, "blind", "READ", "blind.worker", "GROUP")
    for right, lacking in (("READ", "DESCRIBE_CONFIGS"), ("DESCRIBE_CONFIGS", "DELETE")):
        allow(service, "blind", right, "blind.posts")
        eventually(lambda word=lacking: word in said(own, "warning").get("blind.posts", ""))
    with pytest.raises(FeedsiftError, match=r"DELETE on blind\.posts"):
        trim(own)


def test_a_config_that_the_broker_refuses_is_left_out_with_a_warning(user, caplog):
    settings = user("feedsift", "no-segment.ms-no-max.compaction.lag.ms-")
    posts, labels = settings.topic("posts"), settings.topic("labels")
    assert "refuses segment.ms, so" in said(settings, "warning")[posts]
    with caplog.at_level("WARNING", "feedsift"):
        ensure_topics(settings, ROLES)
    assert f"topic {labels}: the broker refuses max.compaction.lag.ms, so" in caplog.text
    assert "not on this plan" in caplog.text
    configs = topic_configs(settings, [posts, labels])
    assert configs[posts]["retention.bytes"] == str(4 * 2**30)
    assert configs[labels]["cleanup.policy"] == "compact"


@pytest.mark.parametrize(
    ("role", "config"), [("labels", "cleanup.policy"), ("posts", "retention.ms")]
)
def test_no_topic_is_made_that_would_lose_records(service, user, role, config):
    settings = user("feedsift", f"no-{config}-")
    with pytest.raises(FeedsiftError, match=f"not on this plan; feedsift asks for {config}="):
        ensure_topics(settings, (role,))
    assert settings.topic(role) not in service.admin.list_topics()


def test_each_mistake_in_signing_in_is_named_without_a_secret(service, user, spawn):
    url = service.identity.url
    mistakes = {
        "401, invalid_client": {"kafka_password": "s3cret, but another"},
        "refused the token": {"kafka_oauth": {"token_url": url, "parameters": {"audience": "x"}}},
        "certificate": {"kafka_ca_file": None, "kafka_tls": True},
    }
    for cause, change in mistakes.items():
        worker = spawn("worker", env=environment_for(user("feedsift", "a", **change)), **CAPTURED)
        output = worker.communicate()[0]
        assert (worker.returncode, cause in output.splitlines()[-1]) == (1, True), output
        assert not re.search("s3cret|eyJ", output)


def test_a_function_of_the_users_gives_tokens_to_both_libraries(service, user, monkeypatch):
    def generate_auth_token(region):
        return service.identity.grant("feedsift", {"audience": region})["access_token"], 0

    monkeypatch.setattr(sys.modules[__name__], "signer", generate_auth_token, raising=False)
    oauth = {"provider": f"{__name__}:signer", "parameters": {"region": "kafka"}}
    oauth["extensions"] = {"logicalCluster": "lkc-1"}
    with Control(user(None, "own", kafka_password=None, kafka_oauth=oauth)) as control:
        control.write({"a": b"1"})
        assert control.read()["a"].value == b"1"


def test_a_worker_outlives_its_tokens_and_an_outage_of_their_source(
    service, user, spawn, eventually, monkeypatch
):
    settings = user("feedsift", "long")
    plain = service.broker.settings.model_copy(update={"prefix": "long"})
    monkeypatch.setattr(service.identity, "life_s", 6)
    worker = spawn("worker", env=environment_for(settings), **CAPTURED)
    ensure_topics(settings)
    for number in range(4):
        if number == 2:
            service.identity.answer = 503, ""
            time.sleep(8)
        send(plain, [post(f"{number}-{each}") for each in range(2)])
        time.sleep(4)
        service.identity.answer = None
        eventually(lambda: lag(plain) == 0)
    assert (worker.poll(), len(ids(plain))) == (None, 8)
    worker.terminate()
    output = worker.communicate()[0]
    assert "no token for Kafka" in output
    assert not re.search("s3cret|eyJ", output)


def grant_as_documented(service, prefix):
    """Each row of the page's table becomes a user, named by the row's first word in code."""
    table = PAGE.read_text().partition("| Part | `READ` | `WRITE` |")[2].partition("\n\n")[0]
    names = {"inputs": ["theirs", f"{prefix}.posts"]}
    for row in table.splitlines()[2:]:
        part, read, written, other = (
            re.findall(r"`([^`]+)`|(inputs)", cell) for cell in row.split("|")[1:5]
        )
        name = part[0][0].split()[-1]
        for right in ("DESCRIBE", "DESCRIBE_CONFIGS"):
            allow(service, name, right, f"{prefix}.", pattern="PREFIXED")
            allow(service, name, right, "theirs")
        for right, cell in (("READ", read), ("WRITE", written)):
            for role in map("".join, cell):
                for topic in names.get(role, [f"{prefix}.{role}"]):
                    allow(service, name, right, topic)
        for (right, _), (resource, _) in zip(other[::2], other[1::2], strict=True):
            kind = "TOPIC" if resource in ROLES else "GROUP"
            allow(service, name, right, f"{prefix}.{resource}", kind)


@pytest.mark.timeout(600)
def test_each_part_does_its_work_with_the_rights_that_the_docs_list(
    service, user, spawn, eventually, redis
):
    port, sms = free_ports(2)
    shared = {"redis": redis.url, "inputs": [{"topic": "theirs"}], "token": "t" * 32}
    shared |= {"console": {"port": port}}
    owner = user("feedsift", "acl", **shared)
    service.admin.create_topics({"theirs": {"num_partitions": 2}})
    ensure_topics(owner, ROLES)
    grant_as_documented(service, "acl")
    send_old(owner, 2)
    score(owner, 2)
    earlier = len(service.denials())

    def start(name, *arguments, variables=(), **options):
        environment = environment_for(user(name, "acl", **shared)) | dict(variables)
        return spawn(*arguments, env=environment, **options)

    def run(name, *arguments, given=""):
        command = start(name, *arguments, stdin=subprocess.PIPE, **CAPTURED)
        output = command.communicate(given)[0]
        assert command.returncode == 0, (output, service.denials()[earlier:])
        assert not re.search("s3cret|eyJ", output)
        return output

    secrets = {"FEEDSIFT_CONNECTORS__WEBHOOK__SECRET": "a" * 32}
    secrets["FEEDSIFT_CONNECTORS__KANNEL__SECRET"] = "a" * 32
    parts = [start(name, name) for name in ("worker", "trainer", "console")]
    parts.append(start("send", "connect", "kannel", "--port", sms, variables=secrets))
    url = f"http://127.0.0.1:{port}/no-such-hook"
    run("send", "send", given=SCAM)
    send(owner, [post(1, "at noon, see evil-site.top", author="ann"), b"no post"], "theirs")
    eventually(lambda: lag(owner) + lag(owner, "theirs") == 0, timeout=200, interval=1)
    eventually(lambda: records(owner, "digests") and len(records(owner, "posts")) == 1, interval=1)

    eventually(lambda: sum(part.ready for part in roster(owner)) == len(parts), timeout=200)
    headers = {"Authorization": f"Bearer {shared['token']}"}
    with httpx.Client(base_url=f"http://127.0.0.1:{port}/v1", headers=headers, timeout=60) as api:

        def ask(path, body=None):
            answer = api.get(path) if body is None else api.post(path, json=body)
            assert answer.is_success, (answer.text, service.denials()[earlier:])
            return answer.text

        eventually(lambda: "secure-bank-login" in ask("/flagged"), interval=1)
        ask("/posts", [{"id": "a", "text": SCAM}])
        ask("/reports", [{"id": "b", "text": "is this you in the video?"}])
        ask("/labels", [{"id": "a", "text": SCAM, "labels": {"scam": False}}])
        ask("/entities/answers", [{"entity": "domain:evil-site.top", "labels": {"scam": True}}])
        answered = {"a", "p1"}  # the second was found by rereading the input
        eventually(
            lambda: (
                answered
                <= {one["id"] for one in read(owner, "flagged") if one["by"] == "moderator"}
            ),
            interval=1,
        )
        api.put("/lists/bad?action=flag", json=["listed.example"]).raise_for_status()
        ask("/labels/undo", ["a"])
        assert "hidden" not in ask("/erasures", {"ids": ["b"]})
        for path in ("/status", "/models", "/dead"):
            ask(path)
    parts.append(start("webhook", "connect", "webhook", "--url", url, variables=secrets))
    eventually(lambda: service.admin.describe_groups(["acl.webhook"])["acl.webhook"]["members"])
    for command in (
        "rescore --since 1h",
        "dead replay",
        "labels export",
        "models list",
    ):
        run("rescore", *command.split())
    report = start("status", "status", "--json", stdout=subprocess.PIPE).communicate()[0]
    assert [one["retention_used"] for one in json.loads(report)["partitions"]] == [0] * 4
    assert [part.poll() for part in parts] == [None] * len(parts)
    assert service.denials()[earlier:] == []
    assert not said(user("worker", "acl", **shared), "problem")


@pytest.fixture
def redis(tmp_path):
    with Guard() as guard, PrivateRedis(Settings(home=tmp_path / "redis"), guard) as server:
        server.start()
        yield server
