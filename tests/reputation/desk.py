"""A deployment in one thread that also keeps its input, counts digests and rereads."""

from feedsift.pipeline.digests import Digests
from feedsift.reputation.past_posts import PastPosts
from feedsift.reputation.rereading import Rereader
from feedsift.reputation.waves import Waves
from feedsift.review.entity_answers import EntityAnswers
from feedsift.times import now_ms
from feedsift.transport.topics import ensure_topics
from tests.review.desk import Desk

WARM_UP = 200  # posts
WORDS = "apple brick cloud delta ember flute grape house inlet jolly kite lemon".split()  # noqa: SIM905


def wording(number):
    """No two make one campaign."""
    return " ".join(WORDS[number // 12**place % 12] * (place + 1) for place in range(4))


def ring(domain="prize-desk.top", score=0.02, size=40, name="ring"):
    return [
        {
            "id": f"{name}{n}",
            "text": f"{score} {wording(n * 157)} https://{domain}/{n}",
            "author": f"{name}-account{n}",
        }
        for n in range(size)
    ]


def sender(author="mallory", score=0.3, size=60, name="sent", **fields):
    return [
        {"id": f"{name}{n}", "text": f"{score} {wording(n * 157)}", "author": author, **fields}
        for n in range(size)
    ]


class WaveDesk(Desk):
    def __init__(self, settings, postgres=None):
        super().__init__(settings, postgres)
        ensure_topics(settings, ("digests",))
        self.entities = EntityAnswers(self.labels)
        self.gap = 0  # offsets that the input lacks, as after compaction
        self._digests = Digests(settings.prefix, 2**19)
        self._rereader = Rereader(settings, self.services.broker)
        self.restart()

    def close(self):
        self._rereader.close()
        super().close()

    def restart(self):
        super().restart()
        parts = self.services, self._rereader, lambda: self.model
        self.waves, self._past_posts = Waves(*parts), PastPosts(*parts)

    def post(self, *posts, stale=False):
        chunk, outputs = super().post(*posts, stale=stale)
        broker = self.services.broker
        before = broker.ends("posts")
        broker.publish("posts", [post["id"].encode() for post in posts], chunk.values)
        [(partition, end)] = broker.ends("posts").items() - before.items()
        topic = broker.settings.topic("posts")
        chunk = chunk._replace(topic=topic, partition=partition, next_offset=end + self.gap)
        for verdicts in outputs.verdicts:
            self._digests.add(verdicts, [chunk])
        records = list(self._digests.take(now_ms()))
        self.services.broker.publish("digests", [b""] * len(records), records)

    def warm_up(self, *posts):
        self.post(*posts, *({"id": f"calm{n}", "text": "0.01 hello"} for n in range(WARM_UP)))

    def catch_up(self):
        super().catch_up()
        while self.waves.step():
            pass
        super().catch_up()
        while self._past_posts.step():
            pass
        super().catch_up()

    def open_waves(self):
        self.catch_up()
        return {item.entity: item.count for item in self.pool.peek(1000) if item.why == "wave"}

    def flagged(self):
        return {name for name, action in self.actions().items() if action == "flag"}

    def block(self, entity, scam=True, by="ann", **options):
        self.catch_up()
        label = self.entities.give(entity, {"scam": scam}, by, **options)
        self.catch_up()
        return label
