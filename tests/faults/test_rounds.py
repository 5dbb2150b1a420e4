"""Each round breaks one thing under traffic. `make test` runs the first few, `make faults` all."""

from contextlib import contextmanager
from itertools import cycle, islice

import pytest

from feedsift.settings import Settings
from feedsift.stack.guard import Guard
from feedsift.stack.kafka import PrivateKafka
from tests.faults.brokers import three_brokers
from tests.faults.kinds import FAULTS, freeze_the_broker_for_a_minute
from tests.faults.system import running_system
from tests.faults.traffic import Traffic

ROUNDS, QUICK = 100, 3


@contextmanager
def watched(folder, brokers):
    with running_system(folder, brokers) as system:
        traffic = Traffic(system)
        with traffic.watching():
            yield traffic


@pytest.fixture(scope="module")
def traffic(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    with Guard() as guard, PrivateKafka(Settings(home=folder / "kafka"), guard) as broker:
        broker.start()
        with watched(folder, [broker]) as traffic:
            yield traffic
        broker.kill()


@pytest.mark.parametrize(
    ("seed", "name"),
    [
        pytest.param(seed, name, marks=[] if seed < QUICK else pytest.mark.slow)
        for seed, name in enumerate(islice(cycle(FAULTS), ROUNDS))
    ],
)
def test_nothing_is_lost(traffic, survives, seed, name):
    survives(traffic, name, FAULTS[name], seed)


@pytest.mark.slow
def test_nothing_is_lost_with_the_broker_unreachable_for_a_minute(traffic, survives):
    survives(traffic, "broker away for a minute", freeze_the_broker_for_a_minute, 0)


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_nothing_is_lost_when_one_of_three_brokers_is(tmp_path, survives):
    with three_brokers(tmp_path) as brokers, watched(tmp_path, brokers) as traffic:
        for seed, broker in enumerate(brokers):
            survives(traffic, "one of three brokers lost", lambda *_, b=broker: b.kill(), seed)
            broker.start()
