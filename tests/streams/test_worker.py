import base64
import itertools
import json
import signal
import subprocess
from contextlib import closing
from datetime import UTC, datetime

import psutil
from kafka.admin import ConfigResource, MemberToRemove

import feedsift
from feedsift.health.presence import roster
from feedsift.settings import Settings
from feedsift.transport.kafka import admin, producer
from harness.deployment import environment_for
from tests.review.desk import Desk
from tests.streams.client import (
    CHAT,
    SCAM,
    ids,
    java_partition,
    lag,
    post,
    read,
    records,
    send,
    send_compressed,
    standing,
)


def ready(settings, workers=1):
    return sum(part.ready for part in roster(settings)) == workers


def changed(settings, **fields):
    return Settings(**settings.model_dump(exclude_unset=True) | fields)


def create(settings, name):
    with admin(settings) as kafka:
        kafka.create_topics({f"{settings.prefix}.{name}": {"num_partitions": 2}})
        kafka.wait_for_topics([f"{settings.prefix}.{name}"])
    return f"{settings.prefix}.{name}"


def test_each_record_gets_a_verdict_or_a_dead_letter(settings, spawn, eventually):
    huge = post(9, "x" * 900_000)
    bad = [b"{", None, b'{"text": "\xff"}', b'{"text": 3}', b'{"text":"a","b":' + b"[" * 9999, huge]
    send(settings, [post(1, SCAM, extra={"kept": True}), *bad, post(2), b'{"text": "no id"}'])
    worker = spawn("worker")
    eventually(lambda: lag(settings) == 0)

    verdicts = {verdict["id"]: verdict for verdict in read(settings, "verdicts")}
    assert set(verdicts) == {"p1", "p2", f"{settings.topic('posts')}:0:4"}
    assert (verdicts["p1"]["action"], verdicts["p2"]["action"]) == ("flag", "pass")
    assert verdicts["p1"]["scores"] == feedsift.load().classify([SCAM])[0]["scores"]
    [flagged] = records(settings, "flagged")
    assert flagged.key == b"p1"
    assert json.loads(flagged.value)["post"] == {"id": "p1", "text": SCAM, "extra": {"kept": True}}
    assert {item["why"] for item in read(settings, "review")} <= {"sample", "unsure"}
    letters = read(settings, "dead")
    whole = [base64.b64decode(each["raw_base64"]) for each in letters if "truncated" not in each]
    assert sorted(whole) == sorted(value or b"" for value in bad[:-1])
    assert len(letters) == len(bad)
    assert not [c for c in psutil.Process(worker.pid).net_connections() if c.status == "LISTEN"]


def test_each_output_is_on_the_partition_of_its_id_and_names_its_source(
    settings, spawn, eventually
):
    with admin(settings) as kafka:
        kafka.create_partitions({settings.topic("flagged"): 5, settings.topic("review"): 3})
    send(settings, [post(n, SCAM if n % 2 else CHAT, source=f"s{n % 3}") for n in range(100)])
    spawn("worker")
    eventually(lambda: lag(settings) == 0)
    send(settings, [post("é", SCAM, source="s0")])  # a few keys take another path
    eventually(lambda: lag(settings) == 0)
    for role, partitions in {"verdicts": 2, "flagged": 5, "review": 3}.items():
        found = records(settings, role)
        assert {one.partition for one in found} == set(range(partitions))
        for one in found:
            assert one.partition == java_partition(json.loads(one.value)["id"].encode(), partitions)
    sources = {name: one["source"] for name, one in standing(settings).items()}
    assert sources == {f"p{n}": f"s{n % 3}" for n in range(100)} | {"pé": "s0"}


def test_a_yes_flags_later_variants_until_it_is_undone(settings, spawn, eventually):
    numbers = itertools.count()

    def served():
        number = next(numbers)
        send(settings, [post(number, f"{CHAT} and {number + 2} apples")])
        return eventually(lambda: standing(settings).get(f"p{number}"))

    spawn("worker")
    first = served()
    with closing(Desk(settings)) as desk:
        answered = {"id": "p0", "text": f"{CHAT} and 2 apples", "labels": {"scam": True}}
        [answer] = desk.labels.give_one(answered, "ann").answers
        desk.catch_up()
        flag = eventually(lambda: (one := served())["action"] == "flag" and one)
        desk.labels.undo("p0", "ann")
        desk.catch_up()
        after = eventually(lambda: (one := served())["by"] == "model" and one)
    assert (flag["by"], flag["answer"], flag["model_action"]) == ("moderator", answer.id, "pass")
    assert flag["id"] in ids(settings, "flagged")
    assert first["action"] == after["action"] == "pass"


def test_worker_killed_mid_batch_loses_no_post(settings, spawn, eventually):
    count = 30_000
    worker = spawn("worker")
    eventually(lambda: ready(settings))
    worker.send_signal(signal.SIGSTOP)
    send(settings, [post(n, SCAM if n % 100 == 0 else CHAT * 9) for n in range(count)])
    worker.send_signal(signal.SIGCONT)
    with admin(settings) as kafka:
        written = lambda: lag(settings, settings.topic("verdicts"))  # noqa: E731
        eventually(written, interval=0)
        worker.kill()
        group = settings.group("worker")
        kafka.remove_group_members(group, _members(kafka, group))  # spares the session timeout
    spawn("worker")
    eventually(lambda: lag(settings) == 0)
    assert ids(settings) == {f"p{n}" for n in range(count)}
    assert ids(settings, "flagged") == {f"p{n}" for n in range(0, count, 100)}


def _members(kafka, group):
    members = kafka.describe_groups([group])[group]["members"]
    return [MemberToRemove(member_id=member["member_id"]) for member in members]


def test_workers_share_partitions_and_drain_without_repeats(settings, spawn, eventually):
    first, second = spawn("worker"), spawn("worker")
    eventually(lambda: ready(settings, 2))
    send(settings, [post(n) for n in range(4000)])
    first.terminate()
    send(settings, [post(n) for n in range(4000, 8000)])
    assert first.wait() == 0
    eventually(lambda: lag(settings) == 0)
    second.terminate()
    assert second.wait() == 0
    served = sorted(verdict["id"] for verdict in read(settings, "verdicts"))
    assert served == sorted(f"p{n}" for n in range(8000))


def test_compressed_and_transactional_batches_are_read(settings, spawn, eventually):
    topic = settings.topic("posts")
    expected = set()
    for codec in ("gzip", "snappy", "lz4", "zstd"):
        send_compressed(settings, [post(f"{codec}{n}", CHAT * 99) for n in range(900)], codec)
        expected |= {f"p{codec}{n}" for n in range(900)}
    with producer(settings, transactional_id=settings.prefix) as kafka:
        kafka.init_transactions()
        for name, end in (("kept", kafka.commit_transaction), ("lost", kafka.abort_transaction)):
            kafka.begin_transaction()
            kafka.send(topic, post(name), partition=0).get()
            end()
    spawn("worker")
    eventually(lambda: lag(settings) == 0)
    assert ids(settings) == expected | {"pkept"}


def test_it_joins_topics_that_users_already_have(settings, spawn, eventually):
    sms, chat, timed, out = (create(settings, name) for name in ("sms", "chat", "timed", "out"))
    with admin(settings) as kafka:
        kafka.alter_configs([ConfigResource("topic", out, {"max.message.bytes": "20000"})])
        kafka.delete_topics([settings.topic("posts")])
    message = {"msg_id": 123, "ts": 1798876800120, "payload": {"body": SCAM}, "source": {"db": 1}}
    long = {"msg_id": 124, "payload": {"body": f"{SCAM} " * 900}}
    send(settings, [json.dumps(message).encode(), json.dumps(long).encode()], sms)
    for topic in (chat, timed):
        send(settings, [post("old1"), post("old2")], topic)
    since = datetime.now(UTC)
    send(settings, [post("timed")], timed)
    fields = {"id": "msg_id", "text": "payload.body", "created_at": "ts"}
    inputs = [
        {"topic": sms, "source": "gateway", "fields": fields},
        {"topic": chat, "start": "latest", "id_prefix": "chat:"},
        {"topic": timed, "start": since},
    ]
    own = changed(settings, inputs=inputs, topics={"flagged": out, "create": False})
    spawn("worker", env=environment_for(own))
    eventually(lambda: ready(own))
    send(own, [post("new")], chat)
    eventually(lambda: lag(own, sms) + lag(own, chat) + lag(own, timed) == 0)

    assert ids(own) == {"123", "124", "chat:pnew", "ptimed"}
    posts = {verdict["id"]: verdict["post"] for verdict in read(own, "flagged")}
    assert posts["123"] == message | {
        "id": "123",
        "text": SCAM,
        "source": "gateway",
        "created_at": "2027-01-02T08:00:00.120000Z",
    }
    assert posts["124"]["truncated"]


def test_a_missing_input_topic_is_named(settings, spawn):
    own = changed(settings, inputs=[{"topic": "no-such-topic"}])
    worker = spawn("worker", env=environment_for(own), stderr=subprocess.PIPE, text=True)
    assert "no input topic no-such-topic" in worker.communicate()[1]
    assert worker.returncode == 1


def test_nothing_is_committed_while_an_output_topic_refuses_writes(settings, spawn, eventually):
    def refuse(policy):  # a broker refuses records whose time is far from its own
        change = {"message.timestamp.before.max.ms": policy}
        with admin(settings) as kafka:
            kafka.alter_configs([ConfigResource("topic", settings.topic("flagged"), change)])

    refuse("0")
    send(settings, [post(n, SCAM) for n in range(2000)])
    worker = spawn("worker", stderr=subprocess.PIPE, text=True)
    assert f"cannot write to {settings.topic('flagged')}" in worker.communicate()[1]
    assert worker.returncode == 1
    assert lag(settings) == 2000
    refuse(str(2**62))
    spawn("worker")
    eventually(lambda: lag(settings) == 0)
    assert len(ids(settings, "flagged")) == 2000
