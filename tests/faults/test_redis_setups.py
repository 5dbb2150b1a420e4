"""The whole system under traffic, on a Redis behind Sentinel that evicts and fails over."""

import secrets
import time
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest
from redis import Redis

from feedsift.errors import Unavailable
from feedsift.health.presence import roster
from feedsift.operations.check import check
from feedsift.registry.lists import Lists
from feedsift.registry.publishing import Registry, read_pointer
from feedsift.registry.watch_feed import WatchReader
from feedsift.settings import Settings
from feedsift.transport.kafka import find_cluster
from feedsift.transport.redis import connect_redis
from harness.nudged import nudged
from tests.faults.system import running_up
from tests.faults.traffic import Traffic
from tests.transport.redis_servers import redis_servers

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


@pytest.fixture(scope="module")
def setup(servers, tmp_path_factory, eventually):
    folder, kafka = tmp_path_factory.mktemp("sentinel"), find_cluster(Settings(home=servers))
    with redis_servers(folder) as start:
        login = ["requirepass s3cret", "masterauth s3cret", "repl-diskless-sync-delay 0"]
        master = start(*login)
        replica = start(*login, f"replicaof 127.0.0.1 {master.port}")
        watch = f"monitor main 127.0.0.1 {master.port} 2", "auth-pass main s3cret"
        watch += "down-after-milliseconds main 3000", "failover-timeout main 10000"
        lines = [f"sentinel {line}" for line in watch]
        sentinels = [start(*lines, flags=["--sentinel"]) for _ in range(3)]
        named = {
            "prefix": f"t{secrets.token_hex(5)}",
            "kafka": kafka.servers,
            "kafka_username": kafka.username,
            "kafka_password": kafka.password,
            "redis": f"redis+sentinel://:s3cret@{','.join(s.address for s in sentinels)}/main",
        }
        with running_up(folder / "home", folder / "up.log", **named) as system:
            with Registry(system.settings) as registry:
                registry.publish(nudged(1))
                Lists(registry).replace("bad", ["domain:listed.example"], "flag")
            traffic = Traffic(system)
            with traffic.watching():
                yield SimpleNamespace(
                    traffic=traffic, master=master, replica=replica, sentinels=sentinels
                )
        assert "s3cret" not in (folder / "up.log").read_text()


def is_whole(traffic):
    """What a new worker on another machine would find in Redis, and the old ones serve."""
    settings = traffic.settings
    with suppress(Unavailable), Registry(settings) as registry:
        state = registry.state()
        files = {name for entry in state.versions for name in entry.files.values()}
        assert not registry.redis.lacking(files | state.pointer.checksums)
        assert all(map(registry.redis.get, [state.lists["bad"].file, *state.pointer.checksums]))
        assert read_pointer(settings) == state.pointer
        assert [one.model for one in roster(settings) if one.part == "worker"] == [state.live] * 2
        with closing(WatchReader(settings)) as reader:
            reader.catch_up()
            return len(reader.table._answered.entries) >= len(traffic.labels) > 0
    return False


def test_all_that_redis_evicts_comes_back_whole(setup, survives, eventually):
    def evict(traffic, draw):
        with connect_redis(traffic.settings) as redis:
            redis.config_set("maxmemory-policy", "allkeys-random")
            full, until = redis.info("memory")["used_memory"], time.monotonic() + 8
            while time.monotonic() < until:
                redis.config_set("maxmemory", int(full * draw.uniform(0.05, 1)))
                time.sleep(0.2)
            redis.config_set("maxmemory", 2**30)
            assert redis.info("stats")["evicted_keys"] > 10

    survives(setup.traffic, "Redis evicts", evict, 0)
    eventually(lambda: is_whole(setup.traffic), interval=1)
    found = check(setup.traffic.settings, 0).findings
    assert any("evicts keys (allkeys-random)" in one.text for one in found)


def test_every_part_follows_a_failover_with_a_sentinel_gone(setup, survives, eventually):
    def fail_over(traffic, draw):
        setup.sentinels[0].kill()
        setup.master.kill()
        with Redis(port=setup.replica.port, host="127.0.0.1", password="s3cret") as redis:
            eventually(lambda: redis.info("replication")["role"] == "master")

    survives(setup.traffic, "Redis fails over", fail_over, 0)
    eventually(lambda: is_whole(setup.traffic), interval=1)
