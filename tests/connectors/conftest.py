import json
from contextlib import closing
from itertools import count

import pytest

from feedsift.health.presence import roster
from harness.services import SERVICES, variables
from tests.streams import client


@pytest.fixture
def service(request):
    """Start the loopback stand-in for a connector's service."""

    def start(name):
        started = SERVICES[name]()
        request.addfinalizer(started.close)
        return started

    return start


@pytest.fixture
def launch(spawn, tmp_path):
    """Start `feedsift connect NAME` with these options. `.log()` is all that it has printed."""
    numbers = count()

    def start(name, options, environment):
        path = tmp_path / f"{name}-{next(numbers)}.log"
        with closing(path.open("wb")) as log:
            env = environment | variables(name, options)
            process = spawn("connect", name, env=env, stdout=log, stderr=log)
        process.log = path.read_text
        return process

    yield start
    for path in sorted(tmp_path.glob("*.log")):
        print(f"{path.name}:\n{path.read_text()}")


@pytest.fixture
def connected(eventually):
    def wait_for(settings, process):
        def reported():
            parts = [part for part in roster(settings) if part.pid == process.pid]
            return process.poll() is not None or (parts and parts[0].details.get("connected"))

        eventually(reported)
        assert process.poll() is None, process.log()
        return process

    return wait_for


@pytest.fixture
def connect(settings, environment, launch, connected):
    """Like `launch`, on `settings`, and waits until the connector is connected."""
    return lambda name, options: connected(settings, launch(name, options, environment))


@pytest.fixture
def faults(settings):
    """What `feedsift status` would say is wrong with the connectors."""
    return lambda: " ".join(
        part.details["state"] for part in roster(settings) if part.details.get("connected") is False
    )


@pytest.fixture(scope="session")
def stored():
    """A topic's records as (key, JSON value), once there are at least this many."""

    def read(settings, role="posts", at_least=0):
        records = [
            (record.key and record.key.decode(), record.value and json.loads(record.value))
            for record in client.records(settings, role)
        ]
        assert len(records) >= at_least
        return records

    return read


@pytest.fixture
def arrived(settings, stored, eventually):
    """The values on a topic, once it has this many."""

    def wait_for(number, role="posts"):
        return [value for _, value in eventually(lambda: stored(settings, role, number))]

    return wait_for
