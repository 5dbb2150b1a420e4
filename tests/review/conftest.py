import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from feedsift.learning.feeder import run_feeder
from feedsift.learning.flagged import Flagged
from feedsift.learning.pool import Pool
from feedsift.learning.reservoir import Reservoir
from feedsift.schema import precedence
from feedsift.settings.learning import Learning

SCORES = {"pass": 0.02, "review": 0.5, "flag": 0.95}


class Desk:
    """Stands where the workers and the queues do: writes their topics and reads the verdicts."""

    def __init__(self, settings):
        self.settings = settings
        self.pool = Pool(settings)
        self.labels, self.services = self.pool.labels, self.pool.services
        self.flagged, self.reservoir = Flagged(self.services), Reservoir(self.services)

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
        keys = [verdict["id"].encode() for verdict in verdicts]
        values = [json.dumps(verdict).encode() for verdict in verdicts]
        self.services.broker.publish(topic, keys, values, None)

    def flag(self, *posts):
        self.send(*(self.verdict(*post, "flag", None) for post in posts), topic="flagged")

    def delete(self, post_id):
        self.services.broker.publish("review", [post_id.encode()], [None], None)

    def read(self, topic):
        found = []
        for partition, end in self.services.broker.ends(topic).items():
            positions = {partition: 0}
            while positions[partition] < end:
                records, positions = self.services.broker.read(topic, positions)
                found += [json.loads(record.value) for record in records if record.value]
        return found

    def actions(self, topic="verdicts"):
        """What a consumer that follows the contract ends up with."""
        return {one["id"]: one["action"] for one in sorted(self.read(topic), key=precedence)}

    def answer(self, item, by="ann", **labels):
        return self.labels.give_one({**item.verdict["post"], "labels": labels}, by)

    def waiting(self):
        return {item.verdict["id"]: item.count for item in self.pool.peek(1000)}

    @contextmanager
    def feeding(self):
        stop = threading.Event()
        with ThreadPoolExecutor(1) as thread:
            feeder = thread.submit(run_feeder, self.settings, stop)
            try:
                yield self
            finally:
                stop.set()
                feeder.result()

    def catch_up(self, timeout=90):
        """Wait until the feeder has dealt with all that the topics hold, its own output too."""
        deadline = time.monotonic() + timeout
        while not (self._caught_up() and self._caught_up()):
            assert time.monotonic() < deadline, "the feeder did not catch up"
            time.sleep(0.03)

    def wipe_redis(self):
        with self.services.redis() as redis:
            redis.eval(
                "for _, key in ipairs(redis.call('KEYS', ARGV[1])) do redis.call('DEL', key) end",
                0,
                self.settings.key("*"),
            )

    def in_redis(self):
        """Every value that could hold a post, with the milliseconds that it has to live."""
        with self.services.redis() as redis:
            readers = {b"hash": redis.hgetall, b"string": redis.get, b"set": redis.smembers}
            readers[b"zset"] = lambda key: redis.zrange(key, 0, -1)
            keys = list(redis.scan_iter(self.settings.key("*"), count=10_000))
            return [(repr(readers.get(redis.type(key), str)(key)), redis.pttl(key)) for key in keys]

    def _caught_up(self):
        with self.services.redis() as redis:
            stored = json.loads(redis.get(self.settings.key("feeder", "positions")) or "{}")
        return not self.pool.stats().settling and all(
            stored.get(topic, {}).get(str(partition), 0) == end
            for topic in ("labels", "review", "flagged")
            for partition, end in self.services.broker.ends(topic).items()
        )


@pytest.fixture
def open_desk(request):
    def open_one(settings=None, policy=None, **limits):
        settings = settings or request.getfixturevalue("settings")
        changes = {"learning": Learning(**limits), "policy": policy or settings.policy}
        desk = Desk(settings.model_copy(update=changes))
        request.node.addfinalizer(desk.pool.close)
        return desk

    return open_one


@pytest.fixture
def desk(open_desk):
    """With a feeder running."""
    with open_desk().feeding() as running:
        yield running


@pytest.fixture
def parcel():
    """Variants of one campaign for each domain."""
    names = ("Anna", "Bob Stone", "Chidi", "Dolores")

    def text(number=0, domain="post-help.top"):
        greeting = f"Hi {names[number % len(names)]},"
        return f"{greeting} your parcel is held. Pay ${number}.99 at https://{domain}/p{number}"

    return text
