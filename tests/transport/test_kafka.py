import time
from contextlib import closing

import pytest

from feedsift.errors import Unavailable
from feedsift.settings import Settings
from feedsift.stack.ports import free_port
from feedsift.transport.broker import Broker
from feedsift.transport.kafka import producer
from feedsift.transport.scanner import Scanner


def test_a_clock_that_is_two_hours_ahead_is_named(settings, monkeypatch):
    ahead = time.time_ns() + 7200 * 10**9
    with pytest.raises(Unavailable, match="this machine's clock"), producer(settings) as kafka:
        kafka.send(settings.topic("posts"), b"{}", timestamp_ms=ahead // 10**6).get(60)
    monkeypatch.setattr(time, "time_ns", lambda: ahead)
    with closing(Broker(settings)) as broker, pytest.raises(Unavailable, match="machine's clock"):
        broker.publish("labels", [b"k"], [b"v"])


def test_a_broker_that_is_down_is_reported_in_a_sentence():
    address = f"127.0.0.1:{free_port()}"
    with Scanner(Settings(kafka=address)) as scanner, pytest.raises(Unavailable) as raised:
        scanner.stored(["posts"])
    assert str(raised.value).startswith(f"Kafka at {address}: cannot read posts: no broker answers")
