"""A whole deployment in one thread: a worker's batch step, the feeder and a consumer."""

import json
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

from feedsift.labels.topic import LabelTopic
from feedsift.pipeline.outputs import Chunk, Router
from feedsift.pipeline.sampling import Sampler
from feedsift.pipeline.shape import Shape
from feedsift.pipeline.step import Pipeline
from feedsift.registry.watch_feed import WatchReader, WatchWriter
from feedsift.review.answering import Labels
from feedsift.review.corrections import Learnt
from feedsift.review.feeder import Feeder, Host, run_feeder
from feedsift.review.lookup import Lookup
from feedsift.review.pool import Pool
from feedsift.review.store import schema_of
from feedsift.schema import precedence
from feedsift.transport.leader import LeaderLock
from tests.pipeline.fixed import pipeline

SCORES = {"pass": 0.02, "review": 0.5, "flag": 0.95}
WATCHED = ("labels", "control", "flagged", "review")


class Desk:
    """The model gives a text its first word as its score, so "0.95 …" is flagged."""

    def __init__(self, settings, postgres=None):
        self.settings, self._postgres = settings, postgres
        self.pool = Pool(settings)
        self.services = self.pool.services
        self.labels, self.lookup = Labels(self.services), Lookup(self.services)
        self.topic = LabelTopic(self.services.broker)
        self.watch, self._watch_writer = WatchReader(settings), WatchWriter(settings)
        self.model = Pipeline(pipeline().bundle, settings.policy)
        self._router = Router(Sampler(settings.sampling, seed=0), 2**19)
        self._feeder = None

    def close(self):
        for part in (self.pool, self.watch, self._watch_writer):
            part.close()

    def post(self, *posts, stale=False):
        """As a worker does. Each is a post, or its id and its text."""
        posts = [{"id": one[0], "text": one[1]} if isinstance(one, tuple) else one for one in posts]
        if not stale:
            self.watch.catch_up()
        time.sleep(0.002)  # times are whole milliseconds
        serving = Pipeline(self.model.bundle, self.model.policy, self.watch.table)
        chunk = Chunk("posts", 0, [json.dumps(post).encode() for post in posts], int)
        outputs = self._router.route(serving, chunk, Shape())
        for role, records in outputs.records.items():
            self.services.broker.publish(role, *records)
        time.sleep(0.002)
        return chunk, outputs

    @staticmethod
    def verdict(post_id, text, action="review", why="unsure", author=None, **fields):
        verdict = {
            "id": post_id,
            "revision": 0,
            "action": action,
            "scores": {"scam": SCORES[action], "sarcasm": 0.5},
            "model": "m1",
            "by": "model",
            "at": int(time.time() * 1000) - 1,
            "post": {"id": post_id, "text": text, "author": author},
            "reasons": [],
        }
        extra = {"sample_probability": 0.01} if why == "sample" else {}
        return verdict | ({"why": why} if why else {}) | extra | fields

    def send(self, *verdicts, topic="review"):
        """Records as any worker may have written them."""
        keys = [verdict["id"].encode() for verdict in verdicts]
        self.services.broker.publish(topic, keys, [json.dumps(one).encode() for one in verdicts])

    def delete(self, key):
        self.services.broker.publish("review", [key.encode()], [None])

    def records(self, topic):
        found = []
        for partition, end in self.services.broker.ends(topic).items():
            positions = {partition: 0}
            while positions[partition] < end:
                records, positions = self.services.broker.read(topic, positions)
                found += records
        return found

    def read(self, topic):
        return [json.loads(record.value) for record in self.records(topic) if record.value]

    def standing(self, topic="verdicts"):
        """What a consumer that follows the contract ends up with, once the feeder is done."""
        self.catch_up()
        return {one["id"]: one for one in sorted(self.read(topic), key=precedence)}

    def actions(self, topic="verdicts"):
        return {name: one["action"] for name, one in self.standing(topic).items()}

    def answer(self, post_id, by="ann", answer=None, **labels):
        self.catch_up()
        given = {**self.labels.post(post_id), "labels": labels}
        return self.labels.give_one(given | ({"answer": answer} if answer else {}), by)

    def waiting(self):
        self.catch_up()
        return {item.verdict["id"]: item.count for item in self.pool.peek(1000)}

    def found(self, query=""):
        self.catch_up()
        return {item.verdict["id"]: item.count for item in self.lookup.flagged(query)}

    def catch_up(self):
        """Let the feeder deal with all that the topics hold, its own output too."""
        if self._feeder is None:
            lock = SimpleNamespace(held=True, taken=False)
            self._feeder = Feeder(self.services, self._watch_writer, self._host(lock))
        ends = None
        while self._feeder.step() or ends != (ends := self.services.broker.ends_of(WATCHED)):
            pass

    def restart(self):
        self._feeder = None

    def wipe_store(self):
        self.restart()
        self.services.store.close()
        if self.settings.database:
            self._postgres.wipe(schema_of(self.settings))
        else:
            shutil.rmtree(self.settings.home / "review", ignore_errors=True)

    @contextmanager
    def feeding(self):
        """With a feeder in a thread, as a trainer runs it."""
        self.restart()
        with LeaderLock(self.settings, "trainer") as lock, ThreadPoolExecutor(1) as thread:
            host = self._host(lock)
            feeder = thread.submit(run_feeder, self.settings, host)
            try:
                yield host
            finally:
                host.stop.set()
                feeder.result()

    def _host(self, lock):
        return Host(lock, threading.Event(), lambda: Learnt(self.model, self.topic.end()), {})
