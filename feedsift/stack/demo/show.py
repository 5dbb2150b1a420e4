"""Send the sample feed through the running system, and follow what comes out."""

import threading
import time
from collections import OrderedDict
from contextlib import suppress
from typing import Any, Protocol

import msgspec
from kafka import KafkaConsumer, TopicPartition

from feedsift.errors import FeedsiftError, Unavailable
from feedsift.review.answering import Labels
from feedsift.schema import LabelledPost, Post, Verdict
from feedsift.settings import Settings
from feedsift.stack.demo import stand_in
from feedsift.stack.demo.feed import SampleFeed
from feedsift.transport.kafka import consumer, producer

POSTS_PER_S = 4  # slow enough to read along
MOST_AWAITED = 1000
PATIENCE_S = 10


class Audience(Protocol):
    def see(self, post: Post, verdict: Verdict, in_campaign: bool) -> None: ...

    def hear(self, news: str) -> None: ...


class Show:
    def __init__(self, settings: Settings, audience: Audience) -> None:
        self._settings = settings
        self._audience = audience
        self._feed = SampleFeed()
        self._stand_in = stand_in.StandIn(self._feed.campaigns, self._label, audience.hear)
        self._awaited: OrderedDict[str, tuple[Post, str]] = OrderedDict()

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            try:
                self._undo_labels()  # those of a demo that was killed, so that this one is alike
                self._play(stop)
            except Unavailable as error:
                self._audience.hear(f"The feed pauses: {error}")
                stop.wait(2)
        with suppress(Unavailable):
            self._undo_labels()

    def _play(self, stop: threading.Event) -> None:
        with consumer(self._settings) as reader, producer(self._settings) as writer:
            self._follow_outputs(reader)
            while not stop.is_set():
                post, template = self._feed.next_post(self._stand_in.campaign)
                self._awaited[str(post["id"])] = post, template
                if len(self._awaited) > MOST_AWAITED:
                    self._awaited.popitem(last=False)
                # Awaited, since a producer that was turned away once never writes again.
                sent = writer.send(self._settings.topic("posts"), msgspec.json.encode(post))
                sent.get(PATIENCE_S)
                self._read_for(reader, 1 / POSTS_PER_S)

    def _follow_outputs(self, reader: KafkaConsumer) -> None:
        topics = self._settings.topic("verdicts"), self._settings.topic("flagged")
        partitions = [
            TopicPartition(topic, number)
            for topic in topics
            for number in reader.partitions_for_topic(topic)
        ]
        reader.assign(partitions)
        for partition, end in reader.end_offsets(partitions).items():
            reader.seek(partition, end)

    def _read_for(self, reader: KafkaConsumer, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            for records in reader.poll(timeout_ms=left * 1000).values():
                for record in records:
                    self._present(record)

    def _present(self, record: Any) -> None:
        sent_id = (record.key or b"").decode(errors="replace")
        if sent_id not in self._awaited:
            return
        verdict: Verdict = msgspec.json.decode(record.value)
        if verdict["action"] == "flag" and "reasons" not in verdict:
            return  # its copy on `flagged` has the reasons
        post, template = self._awaited.pop(sent_id)
        self._audience.see(post, verdict, in_campaign=template in self._feed.campaigns)
        self._stand_in.observe(post, template, verdict)

    def _label(self, post: LabelledPost) -> None:
        with Labels(self._settings) as labels:
            (answer,) = labels.give([post], stand_in.NAME)
        if isinstance(answer, FeedsiftError):
            raise answer

    def _undo_labels(self) -> None:
        with Labels(self._settings) as labels:
            labels.undo_all(stand_in.NAME, stand_in.NAME)
