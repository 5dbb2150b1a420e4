"""One worker: the time from a post to its verdict at a steady rate, and its memory over time."""

import asyncio
import time
from itertools import islice

import msgspec
import numpy as np
from aiokafka import AIOKafkaConsumer, TopicPartition

from benchmarks import corpus, traffic
from benchmarks.backlog import WORKER, cpu_seconds, feed_texts, fill, running, written
from feedsift.health.presence import roster
from feedsift.settings import Settings
from feedsift.transport.kafka import admin, find_cluster
from feedsift.transport.publisher import Publisher
from harness.deployment import deployment

TICK_S = 0.002


async def latencies(settings: Settings, texts: list[str], rate: int, seconds: float) -> np.ndarray:
    """Milliseconds from when each post was due to be sent until a consumer holds its verdict."""
    count = int(rate * seconds)
    arrived = np.full(count, np.nan)
    topic = settings.topic("verdicts")
    consumer = AIOKafkaConsumer(**find_cluster(settings).options())
    async with consumer, Publisher(settings) as publisher:
        partitions = [TopicPartition(topic, each) for each in range(settings.topics.partitions)]
        consumer.assign(partitions)
        await consumer.seek_to_end()
        start = time.monotonic()
        sending = asyncio.ensure_future(_send(settings, publisher, texts, rate, count, start))
        missing = count
        while missing and time.monotonic() < start + seconds + 30:
            for records in (await consumer.getmany(timeout_ms=100)).values():
                rows = np.array([int(record.key[-9:], 16) for record in records])
                rows = np.unique(rows[np.isnan(arrived[rows])])
                arrived[rows] = time.monotonic() - start
                missing -= len(rows)
        await sending
    return (arrived - np.arange(count) / rate) * 1000


async def _send(settings, publisher, texts, rate, count, start) -> None:
    posts, sent = traffic.posts(texts, count), 0
    while sent < count:
        await asyncio.sleep(TICK_S)
        some = list(islice(posts, int((time.monotonic() - start) * rate) - sent))
        keys = [post["id"].encode() for post in some]
        await publisher.publish("posts", keys, list(map(msgspec.json.encode, some)))
        sent += len(some)


def main() -> None:
    parser = corpus.arguments(__doc__)
    parser.add_argument("--rate", type=int, default=5000)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--millions", type=int, default=10, help="of posts, for the memory figure")
    options = parser.parse_args()
    texts = feed_texts(options.data)
    with deployment() as ours, running(WORKER, ours.environment) as worker:
        settings = ours.settings
        while not any(part.ready for part in roster(settings)):
            time.sleep(0.2)
        asyncio.run(latencies(settings, texts, options.rate, 10))  # the broker's JIT warms up
        before = cpu_seconds(worker)
        took = asyncio.run(latencies(settings, texts, options.rate, options.seconds))
        busy = (cpu_seconds(worker) - before) / options.seconds
        p50, p99, worst = np.percentile(took, [50, 99, 100])
        print(
            f"At {options.rate:,} posts/s: p50 {p50:.0f} ms, p99 {p99:.0f} ms (target: 15), "
            f"worst {worst:.0f} ms; the worker used {busy:.0%} of a core"
        )
        with admin(settings) as kafka:
            for million in range(1, options.millions + 1):
                worker.suspend()  # so that it meets a backlog
                fill(settings, traffic.posts(texts, 1_000_000, million))
                worker.resume()
                peak = 0
                while written(kafka, settings, "verdicts") < written(kafka, settings, "posts"):
                    peak = max(peak, worker.memory_info().rss)
                    time.sleep(0.05)
                print(f"Million {million}: at most {peak / 1e6:.0f} MB (target: 500)", flush=True)


if __name__ == "__main__":
    main()
