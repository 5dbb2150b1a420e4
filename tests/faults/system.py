"""The whole product under `feedsift up`, on servers that a fault may break."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil

from feedsift.errors import Unavailable
from feedsift.health.presence import roster
from feedsift.settings import Settings
from feedsift.stack import asked_for
from feedsift.stack.guard import Guard
from feedsift.stack.redis import PrivateRedis
from harness.deployment import environment_for
from tests.faults.brokers import free_ports

SECRET = "a-secret-for-the-fault-suite"


@dataclass
class System:
    settings: Settings
    guard: Guard
    console_url: str
    kannel_url: str
    brokers: list | None = None
    redis: PrivateRedis | None = None

    def run(self, *arguments, **options):
        command = [sys.executable, "-m", "feedsift", *map(str, arguments)]
        return self.guard.popen(command, env=environment_for(self.settings), **options)

    def complaint(self, *arguments):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        command = self.run(*arguments, text=True, **pipes)
        errors = command.communicate("hello")[1]
        assert command.returncode == 1
        assert "Traceback" not in errors
        return errors

    def is_ready(self):
        with suppress(Unavailable):
            run = asked_for(self.settings)
            return run and run.is_ready(roster(self.settings))
        return False

    def processes(self, part=None):
        found = roster(self.settings)
        pids = [each.pid for each in found if part in (None, each.part)]
        return [psutil.Process(pid) for pid in pids if psutil.pid_exists(pid)]


@contextmanager
def running_system(folder, brokers):
    with Guard() as guard, PrivateRedis(Settings(home=folder / "redis"), guard) as redis:
        redis.start()
        servers = {
            "kafka": ",".join(broker.address for broker in brokers),
            "kafka_username": "feedsift",
            "kafka_password": brokers[0].password,
            "redis": redis.url,
        }
        with running_up(folder / "home", folder / "up.log", **servers) as system:
            system.brokers, system.redis = brokers, redis
            yield system


@contextmanager
def running_up(home, log, **servers):
    """`up` runs its own of the servers that are not named."""
    console, kannel = free_ports(2)
    settings = Settings(
        home=home,
        token=SECRET,
        topics={"partitions": 3},
        console={"port": console},
        stack={"workers": 2},
        **servers,
    )
    kannel_table = f"[connectors.kannel]\nport = {kannel}\nsecret = {json.dumps(SECRET)}"
    (settings.folder() / "feedsift.toml").write_text(kannel_table)
    with Guard() as guard, log.open("w") as output:
        system = System(settings, guard, *(f"http://127.0.0.1:{at}" for at in (console, kannel)))
        with system.run("up", stdout=subprocess.DEVNULL, stderr=output) as up:
            try:
                while not system.is_ready():
                    assert up.poll() is None, f"up failed; see {log}"
                    time.sleep(0.2)
                yield system
            finally:
                up.kill()
