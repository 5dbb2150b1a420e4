from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from kafka.errors import NodeNotReadyError

from feedsift.errors import Unavailable
from feedsift.transport.broker import Broker
from feedsift.transport.disk_space import is_too_large
from feedsift.transport.topics import BATCH_BYTES
from tests.streams.client import records
from tests.transport.clusters import as_users_own, configure

KEYS = (b"a", b"d")  # of partitions 0 and 1


def test_threads_read_back_by_offset_what_they_wrote(settings):
    with closing(Broker(settings)) as broker, ThreadPoolExecutor(2) as threads:

        def write_and_read(partition):
            broker.publish("review", [KEYS[partition]] * 3, [b"%d" % partition] * 3)
            found, reached = broker.read("review", {partition: 1})
            return [record.value for record in found], reached

        found = list(threads.map(write_and_read, (0, 1)))
        assert found == [([b"0", b"0"], {0: 3}), ([b"1", b"1"], {1: 3})]
        assert (broker.starts("review"), broker.ends("review")) == ({0: 0, 1: 0}, {0: 3, 1: 3})


def test_a_client_that_waits_to_reconnect_does_not_make_kafka_look_down(settings, monkeypatch):
    def backing_off(topics):
        raise NodeNotReadyError("No node_id provided")

    monkeypatch.setattr("feedsift.transport.broker.TOPIC_ID_S", 0)
    with closing(Broker(settings)) as broker:
        before = broker.topic_id("labels")
        monkeypatch.setattr(broker._admin, "describe_topics", backing_off)
        assert broker.topic_id("labels") == before


def test_batches_follow_a_lowered_limit_and_a_record_over_it_is_named(settings, eventually):
    def refusal():
        try:
            other.publish("labels", [b"large"], [b"x" * 50_000])
        except Unavailable as error:
            return error

    keys = [b"%d" % number for number in range(100)]
    with closing(Broker(settings)) as broker, closing(Broker(settings)) as other:
        broker.publish("labels", keys[:1], [b"x"])
        configure(settings, "labels", {"max.message.bytes": "20000"})
        error = eventually(refusal)
        broker.publish("labels", keys, [b"x" * 1000] * 100)
    assert "the record has 50,000 bytes, and max.message.bytes of" in str(error)
    assert not is_too_large(error)  # or it would be reported as a backlog
    assert [one.key for one in records(settings, "labels")][-100:] == keys


def test_a_closed_topic_does_not_lower_the_limit(settings, eventually):
    def is_refused():
        try:
            broker.publish("posts", [b"k"], [b"x" * 200_000])
        except Unavailable as error:
            return is_too_large(error)

    with closing(Broker(as_users_own(settings))) as broker:
        configure(settings, "posts", {"max.message.bytes": "0"})
        eventually(is_refused)
        assert broker._limits.of("posts") == BATCH_BYTES
