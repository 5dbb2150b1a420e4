"""The pool at its full size: how fast it fills, and how long a moderator waits.

Times are those of the Python API, with a feeder running in a process of its own.
"""

import multiprocessing
import random
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice

import msgspec
import numpy as np
from feedsift.learning.flagged import Flagged
from feedsift.learning.handled import FOLLOWED

from benchmarks import corpus
from benchmarks.deployment import deployment
from feedsift.review.feeder import run_feeder
from feedsift.review.pool import Pool
from feedsift.settings import Settings
from feedsift.times import now_ms

MODERATORS = 20


def verdicts(texts: list[str], count: int, action: str, seed: int) -> Iterator[dict]:
    """Each has a link of its own, so each is a campaign: the most work for the pool."""
    draw = random.Random(seed)
    for number, post in enumerate(corpus.posts(texts, count, seed)):
        post |= {"id": f"{seed}-{number}", "text": f"{post['text']} s{seed}-{number}.com"}
        scores = {"scam": draw.uniform(0.35, 0.8), "spam": 0.5, "sarcasm": 0.1}
        verdict = {"id": post["id"], "revision": 0, "action": action, "scores": scores}
        verdict |= {"model": "benchmark", "by": "model", "at": now_ms(), "post": post}
        yield verdict | ({"why": "unsure"} if action == "review" else {})


def send(pool: Pool, topic: str, records: Iterator[dict]) -> None:
    while batch := list(islice(records, 500)):
        keys = [record["id"].encode() for record in batch]
        pool.services.broker.publish(topic, keys, list(map(msgspec.json.encode, batch)), None)


def wait_for_feeder(pool: Pool) -> float:
    """Seconds until it has dealt with all that the topics hold now."""
    start = time.perf_counter()
    ends = {role: pool.services.broker.ends(role) for role in FOLLOWED}
    while True:
        with pool.services.redis() as redis:
            at = msgspec.json.decode(redis.get(pool.settings.key("feeder", "positions")) or "{}")
        if all(
            at.get(role, {}).get(str(partition), -1) >= end or (role in at and not end)
            for role in ends
            for partition, end in ends[role].items()
        ):
            return time.perf_counter() - start
        time.sleep(0.02)


@contextmanager
def feeder(settings: Settings) -> Iterator[None]:
    context = multiprocessing.get_context("spawn")
    stop = context.Event()
    process = context.Process(target=run_feeder, args=(settings, stop), daemon=True)
    process.start()
    try:
        yield
    finally:
        stop.set()
        process.join()


def latency(name: str, call: Callable[[], object], times: int, target: str = "") -> None:
    taken = []
    for _ in range(times):
        start = time.perf_counter()
        call()
        taken.append(1000 * (time.perf_counter() - start))
    median, worst = np.percentile(taken, [50, 99])
    print(f"{name:<44}{median:8.1f} ms median{worst:8.1f} ms p99  {target}")


def answer_next(pool: Pool, moderator: str) -> str:
    (item,) = pool.lease(moderator)
    pool.labels.give_one({**item.verdict["post"], "labels": {"scam": False}}, moderator)
    return item.campaign


def moderate(pool: Pool) -> None:
    flagged = Flagged(pool.services)
    latency("lease one", lambda: pool.lease("idle"), 100)
    latency("lease one and answer it", lambda: answer_next(pool, "ann"), 100, "target 100 ms")
    pages = {
        "top 50 of the pool": lambda: pool.peek(50),
        "pool statistics": pool.stats,
        "newest 50 flagged": flagged.search,
        "search flagged, no match": lambda: flagged.search("qqqzzz"),
        "history, 50 labels": pool.labels.history,
    }
    for name, call in pages.items():
        latency(name, call, 10, "target 500 ms")

    def answer_until_verdict() -> None:
        answer_next(pool, "ann")
        wait_for_feeder(pool)

    latency("answer until its verdict is in Kafka", answer_until_verdict, 10)
    before = pool.labels.count()
    with ThreadPoolExecutor(MODERATORS) as threads:
        names = [f"moderator {turn % MODERATORS}" for turn in range(10 * MODERATORS)]
        given = list(threads.map(lambda name: answer_next(pool, name), names))
    twice, lost = len(given) - len(set(given)), before + len(given) - pool.labels.count()
    print(f"{MODERATORS} moderators: {twice} items given twice, {lost} labels lost  target 0 and 0")


def move_labels(pool: Pool, texts: list[str], count: int) -> None:
    rows = (post | {"labels": {"scam": True}} for post in corpus.posts(texts, count))
    start = time.perf_counter()
    while batch := list(islice(rows, 10_000)):
        pool.labels.restore(batch, "importer")
    print(f"import of {count:,} labels: {count / (time.perf_counter() - start):,.0f} a second")
    start = time.perf_counter()
    read = sum(len(changes) for _, changes in pool.labels.changes())
    print(f"reading all labels: {read / (time.perf_counter() - start):,.0f} a second")


def main() -> None:
    parser = corpus.arguments(__doc__)
    parser.add_argument("--posts", type=int, default=100_000, help="the pool's size")
    parser.add_argument("--labels", type=int, default=50_000, help="how many to import")
    options = parser.parse_args()
    texts, size = corpus.texts(options.data), options.posts
    with deployment(learning={"pool_size": size}) as place, Pool(place.settings) as pool:
        with feeder(place.settings):
            wait_for_feeder(pool)
            start = time.perf_counter()
            send(pool, "review", verdicts(texts, size, "review", 0))
            wait_for_feeder(pool)
            rate, stats = size / (time.perf_counter() - start), pool.stats()
            print(f"feeder: {rate:,.0f} posts a second; {stats.posts:,} in the pool")
            send(pool, "flagged", verdicts(texts, size // 5, "flag", 1))
            wait_for_feeder(pool)
            moderate(pool)
        move_labels(pool, texts, options.labels)


if __name__ == "__main__":
    main()
