from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from kafka.errors import NodeNotReadyError

from feedsift.transport.broker import Broker

KEYS = (b"a", b"d")  # of partitions 0 and 1


def test_threads_read_back_by_offset_what_they_wrote(settings):
    with closing(Broker(settings)) as broker, ThreadPoolExecutor(2) as threads:

        def write_and_read(partition):
            broker.publish("review", [KEYS[partition]] * 3, [b"%d" % partition] * 3)
            records, reached = broker.read("review", {partition: 1})
            return [record.value for record in records], reached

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
