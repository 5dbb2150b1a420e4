"""The review store at its full size: how fast it fills, and how long a moderator waits.

Times are those of the Python API, with a trainer running in a process of its own.
"""

import random
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from itertools import islice

import msgspec
import numpy as np

from benchmarks import corpus
from benchmarks.backlog import running
from feedsift.review.answering import Labels
from feedsift.review.lookup import Lookup
from feedsift.review.pool import Pool
from feedsift.review.store import read_cursor
from feedsift.times import now_ms
from harness.deployment import deployment
from harness.postgres import private_postgres

MODERATORS = 20


def verdicts(texts: list[str], count: int, action: str, seed: int) -> Iterator[dict]:
    """Each has a link of its own, so each is a campaign: the most work for the store."""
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
        pool.services.broker.publish(topic, keys, list(map(msgspec.json.encode, batch)))


def wait_for_feeder(pool: Pool) -> None:
    """Until the store has taken in all that `flagged` and `review` hold now."""
    broker = pool.services.broker
    for role, ends in broker.ends_of(("flagged", "review")).items():
        while True:
            with pool.services.store.reading() as db:
                reached = read_cursor(db, role, broker.topic_id(role))
            if all(reached.get(partition, 0) >= end for partition, end in ends.items()):
                break
            time.sleep(0.05)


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
    Labels(pool.services).give_one({**item.verdict["post"], "labels": {"scam": False}}, moderator)
    return item.campaign


def look_up(pool: Pool) -> None:
    lookup = Lookup(pool.services)
    (oldest,) = lookup.cases("1-0")
    pages = {
        "top 50 of the pool": lambda: pool.peek(50),
        "pool statistics": pool.stats,
        "newest 50 flagged": lookup.flagged,
    }
    for query in ("qqqzzz", "the", "a", "your account", "the qqqzzz", "parcel bitcoin", "s1-0.com"):
        pages[f"search for {query!r}"] = partial(lookup.flagged, query)
    for kind, query in {"id": "1-0", "sender": oldest.post["author"], "domain": "s1-0.com"}.items():
        pages[f"look-up by {kind}"] = partial(lookup.cases, query)
    for name, call in pages.items():
        latency(name, call, 10, "target 500 ms")


def moderate(pool: Pool) -> None:
    labels = Labels(pool.services)
    latency("lease one", lambda: pool.lease("idle"), 100, "target 100 ms")
    latency("lease one and answer it", lambda: answer_next(pool, "ann"), 100, "target 100 ms")
    latency("history, 50 labels", labels.history, 10, "target 500 ms")
    before = labels.count()
    with ThreadPoolExecutor(MODERATORS) as threads:
        names = [f"moderator {turn % MODERATORS}" for turn in range(10 * MODERATORS)]
        given = list(threads.map(lambda name: answer_next(pool, name), names))
    twice, lost = len(given) - len(set(given)), before + len(given) - labels.count()
    print(f"{MODERATORS} moderators: {twice} items given twice, {lost} labels lost  target 0 and 0")


def move_labels(pool: Pool, texts: list[str], count: int) -> None:
    rows = (post | {"labels": {"scam": True}} for post in corpus.posts(texts, count))
    start = time.perf_counter()
    while batch := list(islice(rows, 10_000)):
        Labels(pool.services).restore(batch, "importer")
    print(f"import of {count:,} labels: {count / (time.perf_counter() - start):,.0f} a second")
    start = time.perf_counter()
    read = sum(1 for _ in pool.services.label_topic.current())
    print(f"reading all labels: {read / (time.perf_counter() - start):,.0f} a second")


def main() -> None:
    parser = corpus.arguments(__doc__)
    parser.add_argument("--posts", type=int, default=100_000, help="the pool's size")
    parser.add_argument("--labels", type=int, default=50_000, help="how many to import")
    parser.add_argument("--flagged", type=int, default=500_000, help="try 5000000")
    parser.add_argument("--postgresql", action="store_true")
    options = parser.parse_args()
    texts = corpus.texts(options.data)
    with (
        private_postgres() if options.postgresql else nullcontext() as server,
        deployment(learning={"pool_size": options.posts}, database=server and server.url) as place,
        Pool(place.settings) as pool,
    ):
        with running(("feedsift", "trainer"), place.environment):
            loads = [("review", "review", options.posts), ("flagged", "flag", options.flagged)]
            for seed, (topic, action, count) in enumerate(loads):
                start = time.perf_counter()
                send(pool, topic, verdicts(texts, count, action, seed))
                wait_for_feeder(pool)
                print(
                    f"{count:,} on {topic}: {count / (time.perf_counter() - start):,.0f} a second"
                )
            on_disk = sum(path.stat().st_size for path in place.settings.home.glob("review/*/*"))
            print(f"{pool.stats().store_bytes / 1e6:,.0f} MB counted, {on_disk / 1e6:,.0f} on disk")
            look_up(pool)
            moderate(pool)
        move_labels(pool, texts, options.labels)


if __name__ == "__main__":
    main()
