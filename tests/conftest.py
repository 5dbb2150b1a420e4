"""Fixtures on the real Kafka and Redis of `feedsift up`.

The servers start with the first test that needs them. To use those of a running `feedsift up`
instead, name its home in FEEDSIFT_TEST_HOME; each test keeps to a prefix of its own.
"""

import os
import sys
import time
from contextlib import suppress
from types import SimpleNamespace

import hypothesis
import psutil
import pytest

from feedsift.settings import Settings
from feedsift.stack.guard import Guard
from feedsift.transport.topics import ensure_topics
from harness.deployment import (
    environment_for,
    is_setting,
    private_servers,
    servers_home,
    tenant,
)
from harness.postgres import private_postgres

hypothesis.settings.register_profile(
    "repeatable",
    derandomize=True,
    deadline=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("repeatable")


def pytest_make_parametrize_id(val, argname):
    """Packed bytes hold the time, and each process of a run must give a test the same name."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session", autouse=True)
def _no_settings_of_the_developer(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in filter(is_setting, list(os.environ)):
            patch.delenv(name)
        patch.setenv("FEEDSIFT_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def servers():
    """The home of the session's Kafka and Redis. For a wider scope, pass it to `tenant`."""
    with servers_home() as home:
        yield home


@pytest.fixture(scope="session")
def postgres():
    """The session's PostgreSQL. Give its `.url` as the `database` setting."""
    with private_postgres() as server:
        yield server


@pytest.fixture
def settings(servers):
    """A fresh home and prefix, with its topics. Topics and keys under the prefix are deleted."""
    with tenant(servers, topics={"partitions": 2}) as fresh:
        yield fresh


@pytest.fixture
def environment(settings):
    """The variables that give a subprocess the same settings."""
    return environment_for(settings)


@pytest.fixture
def own_stack(tmp_path):
    """Servers for this test alone: `.kafka` and `.redis` can stop, kill, wipe and start."""
    home = tmp_path / "own-home"
    with private_servers(home) as (kafka, redis):
        own = Settings(home=home, topics={"partitions": 2})
        ensure_topics(own)
        yield SimpleNamespace(
            settings=own, environment=environment_for(own), kafka=kafka, redis=redis
        )


@pytest.fixture
def spawn(request):
    """Start `feedsift ARGUMENTS…` with the options of `Popen`. It is killed after the test.

    It gets `environment` unless `env` is given. Its output shows when the test fails.
    """
    guard = Guard()

    def start(*arguments, **options):
        if "env" not in options:
            options["env"] = request.getfixturevalue("environment")
        command = [sys.executable, "-m", "feedsift", *map(str, arguments)]
        process = guard.popen(command, **options)
        request.node.addfinalizer(lambda: _end(process))  # before the fixtures that it uses
        return process

    with guard:
        yield start


def _end(process):
    with process:
        process.kill()


@pytest.fixture(scope="session")
def eventually():
    """Call `check` until it returns something true, and return that. A failed assert is a no."""

    def wait_for(check, timeout=90, interval=0.1):
        deadline = time.monotonic() + timeout
        while time.monotonic() < deadline:
            with suppress(AssertionError):
                if answer := check():
                    return answer
            time.sleep(interval)
        answer = check()
        assert answer, f"still {answer!r} after {timeout} s"
        return answer

    return wait_for


@pytest.fixture(scope="session")
def alive():
    """Which of these `psutil` processes still run. A zombie that nobody has reaped does not."""

    def running(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        return False

    return lambda processes: list(filter(running, processes))
