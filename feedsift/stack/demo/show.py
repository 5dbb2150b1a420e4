"""Send the sample feed through the running system, and follow what comes out."""

import threading
import time
from collections import OrderedDict
from contextlib import suppress
from typing import Any, Protocol

import msgspec
from kafka import KafkaConsumer, TopicPartition

from feedsift.errors import FeedsiftError, Unavailable
from feedsift.pipeline.digests import NO_SIGHTINGS, Digest
from feedsift.pipeline.shape import decode_whole
from feedsift.reputation.counts import WARM_UP_MS
from feedsift.review.answering import Labels
from feedsift.review.entity_answers import EntityAnswers
from feedsift.review.items import Item
from feedsift.review.pool import Pool
from feedsift.schema import LabelledPost, Post, Verdict
from feedsift.settings import Settings
from feedsift.stack.demo import stand_in
from feedsift.stack.demo.feed import SampleFeed
from feedsift.stack.demo.ring import Ring
from feedsift.times import now_ms
from feedsift.transport.kafka import consumer, producer
from feedsift.transport.topics import ensure_topics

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
        self._ring = Ring(self._find_wave, self._block, audience.hear)
        self._awaited: OrderedDict[str, tuple[Post, str]] = OrderedDict()

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            try:
                self._undo_labels()  # those of a demo that was killed, so that this one is alike
                self._skip_warm_up()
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
                if self._stand_in.is_done:
                    self._ring.begin()
                post, template = self._feed.next_post(
                    self._stand_in.campaign, self._ring.is_posting
                )
                self._awaited[str(post["id"])] = post, template
                if len(self._awaited) > MOST_AWAITED:
                    self._awaited.popitem(last=False)
                # Wait, so that a rejection raises here: this producer would not recover from it.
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
        verdict: Verdict = decode_whole(record.value)
        if verdict["id"] not in self._awaited:
            self._ring.correct(verdict)
            return
        if verdict["action"] == "flag" and "reasons" not in verdict:
            return  # its copy on `flagged` has the reasons
        post, template = self._awaited.pop(verdict["id"])
        in_ring = self._feed.ring_domain in template
        self._audience.see(post, verdict, in_campaign=in_ring or template in self._feed.campaigns)
        if in_ring:
            self._ring.observe(verdict)
        else:
            self._stand_in.observe(post, template, verdict)

    def _skip_warm_up(self) -> None:
        """An empty digest from ten minutes ago, which ends the warm-up of wave detection."""
        ensure_topics(self._settings, ("digests",))
        with Pool(self._settings) as pool:
            early = Digest(now_ms() - WARM_UP_MS, 0, NO_SIGHTINGS)
            pool.services.broker.publish("digests", [b""], [early.encode()])

    def _find_wave(self) -> Item | None:
        entity = f"domain:{self._feed.ring_domain}"
        with Pool(self._settings) as pool:
            return next((item for item in pool.peek(1) if item.entity == entity), None)

    def _block(self, entity: str) -> None:
        with Labels(self._settings) as labels:
            EntityAnswers(labels).give(entity, {"scam": True}, stand_in.NAME)

    def _label(self, post: LabelledPost) -> None:
        with Labels(self._settings) as labels:
            (answer,) = labels.give([post], stand_in.NAME)
        if isinstance(answer, FeedsiftError):
            raise answer

    def _undo_labels(self) -> None:
        with Labels(self._settings) as labels:
            labels.undo_all(stand_in.NAME, stand_in.NAME)
