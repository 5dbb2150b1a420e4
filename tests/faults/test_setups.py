"""Faults that belong to a way of setting feedsift up."""

import json
import shutil
import subprocess
import threading
import time

import pytest
from kafka import TopicPartition
from kafka.admin import ConfigResource, ScramMechanism, UserScramCredentialUpsertion

from feedsift.errors import Unavailable
from feedsift.registry.publishing import Registry
from feedsift.settings import Settings
from feedsift.transport.control import Control
from feedsift.transport.kafka import admin, producer
from harness.deployment import environment_for, private_servers, tenant
from harness.nudged import nudged
from tests.faults.brokers import free_ports, tls_broker
from tests.streams.client import SCAM, ids, lag, post, read, records, send

CAPTURED = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def test_deployments_with_different_prefixes_do_not_meet(servers, settings, spawn, eventually):
    bundle = nudged(1)
    with tenant(servers, topics={"partitions": 2}) as other:
        with Registry(other) as registry:
            registry.publish(bundle)
        for number, each in enumerate((settings, other)):
            send(each, [post(number)])
            spawn("worker", env=environment_for(each))
        eventually(lambda: lag(settings) + lag(other) == 0)
        [ours], [theirs] = read(settings, "verdicts"), read(other, "verdicts")
    assert (ours["id"], theirs["id"]) == ("p0", "p1")
    assert ours["model"] != theirs["model"] == bundle.version


@pytest.mark.slow
def test_a_committed_offset_that_has_expired_resumes_at_the_oldest_post(
    settings, spawn, eventually
):
    send(settings, [post(0), post(1)])
    worker = spawn("worker")
    eventually(lambda: lag(settings) == 0)
    worker.terminate()
    worker.wait()
    send(settings, [post(number) for number in range(2, 10)])
    with admin(settings) as kafka:
        kafka.delete_records({TopicPartition(settings.topic("posts"), n): 3 for n in (0, 1)})
    spawn("worker")
    eventually(lambda: lag(settings) == 0)
    assert ids(settings) == {f"p{number}" for number in (0, 1, 6, 7, 8, 9)}


@pytest.mark.slow
def test_gaps_from_compaction_do_not_stall_commits(settings, spawn, eventually):
    topic = settings.topic("posts")
    eager = {"cleanup.policy": "compact", "segment.ms": "100", "min.cleanable.dirty.ratio": "0"}
    with admin(settings) as kafka:
        kafka.alter_configs([ConfigResource("topic", topic, eager)])
    with producer(settings) as kafka:
        for number in range(20):
            kafka.send(topic, post(number), key=b"%d" % (number % 3 and number), partition=0).get()
            time.sleep(0.06)
    eventually(lambda: len(records(settings, "posts")) < 20, interval=2)
    spawn("worker")
    eventually(lambda: lag(settings) == 0)
    assert ids(settings) >= {f"p{number}" for number in range(20) if number % 3}


@pytest.mark.slow
def test_a_backup_restored_on_a_new_home_has_its_labels_and_model(tmp_path, spawn, eventually):
    old, new = Settings(home=tmp_path / "old"), Settings(home=tmp_path / "new")
    label = {"id": "a", "text": SCAM, "labels": {"scam": True}}
    (tmp_path / "labels.jsonl").write_text(json.dumps(label))
    bundle = nudged(1)
    bundle.save(tmp_path / "model")

    def run(settings, *arguments):
        command = spawn(*arguments, env=environment_for(settings), **CAPTURED)
        output, errors = command.communicate()
        assert command.returncode == 0, errors
        return output

    with private_servers(old.home):
        run(old, "labels", "import", tmp_path / "labels.jsonl")
        run(old, "models", "publish", tmp_path / "model")
    shutil.copytree(old.home, new.home, ignore=shutil.ignore_patterns("redis*"))
    shutil.rmtree(old.home)
    with private_servers(new.home):
        assert json.loads(run(new, "labels", "export"))["labels"] == label["labels"]
        spawn("worker", env=environment_for(new))
        send(new, [post(0)])
        assert eventually(lambda: read(new, "verdicts"))[0]["model"] == bundle.version


@pytest.mark.slow
def test_tls_and_scram_work_and_each_mistake_is_named(tmp_path, spawn, eventually):
    with tls_broker(tmp_path) as (broker, address, certificate):
        with admin(broker.settings) as kafka:
            user = UserScramCredentialUpsertion("ann", ScramMechanism.SCRAM_SHA_512, "right")
            kafka.alter_user_scram_credentials([user])
        right = {
            "home": tmp_path / "home",
            "kafka": address,
            "kafka_ca_file": certificate,
            "kafka_sasl_mechanism": "SCRAM-SHA-512",
            "kafka_username": "ann",
            "kafka_password": "right",
        }
        settings = Settings(**right)
        spawn("worker", env=environment_for(settings))
        sender = spawn("send", "-", env=environment_for(settings), stdin=subprocess.PIPE)
        sender.communicate(SCAM.encode())
        eventually(lambda: lag(settings) == 0)
        assert len(read(settings, "flagged")) == 1

        mistakes = {
            "refused the user name or password": {"kafka_password": "wrong-password"},
            "certificate": {"kafka_ca_file": None, "kafka_tls": True},
            "check FEEDSIFT_KAFKA": {"kafka": f"127.0.0.1:{free_ports(1)[0]}"},
        }
        for cause, change in mistakes.items():
            worker = spawn("worker", env=environment_for(Settings(**right | change)), **CAPTURED)
            errors = worker.communicate()[1]
            assert worker.returncode == 1
            assert cause in errors.splitlines()[-1]
            assert "wrong-password" not in errors


@pytest.mark.slow
def test_a_write_that_kafka_never_answers_fails_and_leaves_no_producer(own_stack, eventually):
    before = set(threading.enumerate())
    with Control(own_stack.settings) as control:
        control.write({"a": b"1"})
        own_stack.kafka.kill()
        with pytest.raises(Unavailable, match="control"):
            control.write({"a": b"2"})
    eventually(lambda: set(threading.enumerate()) <= before, timeout=20)
