import json
import signal
import subprocess

import psutil
import pytest

from feedsift.health.presence import roster
from feedsift.settings import Settings
from feedsift.stack import asked_for
from feedsift.transport.kafka import consumer, find_cluster, producer
from feedsift.transport.redis import redis_url
from harness.deployment import environment_for

PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def start(spawn, command, environment):
    process = spawn(command, "--port", 0, env=environment, stdout=subprocess.PIPE, text=True)
    assert "ready" in process.stdout.readline()
    return process


def send(settings, name):
    with producer(settings) as writer:
        post = json.dumps({"id": name, "text": "see you at lunch"})
        writer.send(settings.topic("posts"), post.encode()).get(30)


def wait_for_verdict(settings, name):
    with consumer(settings, consumer_timeout_ms=90_000) as reader:
        reader.subscribe([settings.topic("verdicts")])
        assert any(record.key == name.encode() for record in reader)


def assert_private(settings, family):
    listening = [
        connection.laddr.ip
        for member in family
        for connection in member.net_connections()
        if connection.status == psutil.CONN_LISTEN
    ]
    assert listening == ["127.0.0.1"] * 4  # broker, controller, Redis and console

    passwords = find_cluster(settings).password, redis_url(settings).split(":")[2].split("@")[0]
    shown = " ".join(word for member in family for word in member.cmdline())
    shown += "".join(log.read_text() for log in settings.folder("logs").iterdir())
    assert not [password for password in passwords if password in shown]
    for path in (".", "kafka.properties", "redis.url"):
        assert (settings.home / path).stat().st_mode & 0o077 == 0


@pytest.mark.timeout(600)
@pytest.mark.slow
def test_up_is_private_is_alone_and_after_kill_9_comes_back_with_its_data(
    tmp_path, spawn, eventually, alive
):
    settings = Settings(home=tmp_path / "my hømé")
    environment = environment_for(settings) | {"LC_ALL": "C"}
    first = start(spawn, "up", environment)
    assert asked_for(settings).is_ready(roster(settings))
    family = psutil.Process(first.pid).children(recursive=True)
    assert_private(settings, family)

    rival = spawn("up", env=environment, **PIPES)
    assert f"already running on {settings.home} (process {first.pid})" in rival.communicate()[1]
    assert rival.returncode == 1

    send(settings, "before")
    wait_for_verdict(settings, "before")
    first.kill()
    second = start(spawn, "demo", environment)
    assert not alive(family)
    wait_for_verdict(settings, "before")
    assert any("model-written" in line for line in second.stdout)
    assert any(line.startswith("FLAG") for line in second.stdout)

    family = psutil.Process(second.pid).children(recursive=True)
    second.send_signal(signal.SIGINT)
    assert second.wait(90) == 0
    eventually(lambda: not alive(family))
    assert asked_for(settings) is None


@pytest.fixture
def own_servers(settings, environment):
    """Variables that name running servers as the user's own."""
    cluster = find_cluster(settings)
    return environment | {
        "FEEDSIFT_KAFKA": cluster.servers,
        "FEEDSIFT_KAFKA_USERNAME": cluster.username,
        "FEEDSIFT_KAFKA_PASSWORD": cluster.password,
        "FEEDSIFT_REDIS": redis_url(settings),
    }


def test_on_the_user_s_kafka_it_starts_only_redis_and_restarts_what_dies(
    settings, own_servers, spawn, eventually
):
    del own_servers["FEEDSIFT_REDIS"]
    shared_redis = redis_url(settings)
    up = start(spawn, "up", own_servers)
    children = psutil.Process(up.pid).children()
    assert redis_url(settings) != shared_redis
    assert "java" not in [child.name() for child in children]

    victims = [child for child in children if child.name() == "redis-server"]
    victims += [child for child in children if child.cmdline()[-1:] == ["worker"]]
    assert len(victims) == 2
    for victim in victims:
        victim.kill()
    eventually(lambda: not any(victim.is_running() for victim in victims))
    send(settings, "after")
    wait_for_verdict(settings, "after")
    eventually(lambda: asked_for(settings).is_ready(roster(settings)))

    up.terminate()
    assert up.wait(90) == 0


def test_a_part_that_cannot_start_ends_up_with_its_error(own_servers, spawn, tmp_path):
    wrong = own_servers | {"FEEDSIFT_MODEL": str(tmp_path / "no-such-model")}
    up = spawn("up", "--port", 0, env=wrong, **PIPES)
    output, errors = up.communicate()
    assert up.returncode == 1
    assert "no-such-model" in errors.partition("cannot start")[2]
    assert "ready" not in output


def test_the_demo_keeps_off_the_user_s_own_servers(own_servers, spawn):
    demo = spawn("demo", env=own_servers, **PIPES)
    assert "unset FEEDSIFT_KAFKA" in demo.communicate()[1]
    assert demo.returncode == 1
