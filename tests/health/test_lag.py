import time

import pytest
from kafka import TopicPartition
from kafka.structs import OffsetAndMetadata

from feedsift.errors import Unavailable
from feedsift.health.lag import COUNTED, Lag
from feedsift.settings.stream import Input
from feedsift.transport.kafka import admin, consumer, producer
from feedsift.transport.scanner import Scanner
from tests.streams.client import post, send, send_compressed


@pytest.fixture
def measure(settings):
    with Scanner(settings) as scanner:
        lag = Lag(settings, scanner)
        yield lambda: [(each.posts, each.expired) for each in lag.measure()]


def commit(settings, offset):
    with consumer(settings, group_id=settings.group("worker")) as kafka:
        kafka.commit(
            {TopicPartition(settings.topic("posts"), 0): OffsetAndMetadata(offset, "", -1)}
        )


def test_lag_follows_the_broker_with_no_worker_running(settings, measure):
    assert measure() == [(0, 0), (0, 0)]
    send(settings, map(post, range(7)))
    assert measure() == [(4, 0), (3, 0)]
    commit(settings, 3)
    assert measure() == [(1, 0), (3, 0)]
    send_compressed(settings, map(post, range(3 * COUNTED)), "zstd")
    assert measure() == [(1 + 3 * COUNTED, 0), (3, 0)]


def test_seconds_are_the_age_of_the_first_waiting_post(settings):
    began = time.time()
    with producer(settings) as kafka:
        for age in (900, 600, 300):
            at = int((began - age) * 1000)
            kafka.send(settings.topic("posts"), post(age), partition=0, timestamp_ms=at).get()
    commit(settings, 1)
    with Scanner(settings) as scanner:
        behind, idle = Lag(settings, scanner).measure()
    assert 599 < behind.seconds < 601 + time.time() - began
    assert idle.seconds == 0


def test_transaction_markers_and_aborted_posts_are_no_lag(settings, measure, eventually):
    with producer(settings, transactional_id=settings.prefix, max_block_ms=60_000) as kafka:
        kafka.init_transactions()
        for finish in (kafka.commit_transaction, kafka.abort_transaction):
            kafka.begin_transaction()
            for number in range(2):
                kafka.send(settings.topic("posts"), post(number), partition=0).get()
            finish()
    eventually(lambda: measure()[0] == (2, 0))
    commit(settings, 2)
    assert measure()[0] == (0, 0)


def test_expired_posts_are_counted_as_lost_and_not_as_waiting(settings, measure):
    send(settings, map(post, range(20)))
    commit(settings, 2)
    with admin(settings) as kafka:
        kafka.delete_records({TopicPartition(settings.topic("posts"), 0): 7})
    assert measure()[0] == (3, 5)


@pytest.mark.parametrize(("start", "waiting"), [("earliest", 4), ("latest", 0)])
def test_an_input_that_was_never_read_lags_from_its_start(settings, start, waiting):
    own = f"{settings.prefix}.own"
    with admin(settings) as kafka:
        kafka.create_topics({own: {"num_partitions": 2}}, wait_for_metadata=True)
    send(settings, map(post, range(4)), own)
    settings = settings.model_copy(update={"inputs": (Input(topic=own, start=start),)})
    with Scanner(settings) as scanner:
        partitions = Lag(settings, scanner).measure()
    assert len(partitions) == 4
    assert sum(each.posts for each in partitions) == waiting


def test_a_home_without_kafka_is_unavailable(settings, tmp_path):
    settings = settings.model_copy(update={"home": tmp_path / "empty"})
    with Scanner(settings) as scanner, pytest.raises(Unavailable, match="feedsift up"):
        Lag(settings, scanner).measure()
