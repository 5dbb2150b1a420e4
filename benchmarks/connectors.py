"""Posts a second from each live source into Kafka, through `feedsift connect`.

The service is a stand-in in this process, which shares the machine with the connector and Kafka.
So each line also gives the rate for one core: posts over the connector's own CPU time.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from itertools import cycle, islice

import psutil
from kafka import KafkaConsumer, TopicPartition

from benchmarks import corpus
from feedsift.health.presence import roster
from feedsift.settings import Settings
from feedsift.stack.guard import Guard
from feedsift.transport.kafka import consumer
from harness.deployment import environment_for, servers_home, tenant
from harness.services import SERVICES, variables

RUNS = {  # posts, and the target for each second
    "bluesky": (300_000, 20_000),
    "mastodon_webhook": (20_000, 1000),
    "twilio": (20_000, 1000),
    "kannel": (20_000, 1000),
    "smpp": (10_000, 1000),  # at least half in parts, with a window of 10
}
LINK = "https://example.com/articles/2027/a-long-address"
PATIENCE_S = 100


def wait_until(done: Callable[[], object], process: subprocess.Popen) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not done():
        if process.poll() is not None or time.monotonic() > deadline:
            raise SystemExit(f"no progress from {process.args}")
        time.sleep(0.05)


def stored(kafka: KafkaConsumer, topic: str) -> int:
    partitions = [TopicPartition(topic, number) for number in kafka.partitions_for_topic(topic)]
    return sum(kafka.end_offsets(partitions).values())


def offer_bluesky(feed, texts: list[str]) -> None:
    """Only posts, the dearest events: a third each have a card, a parent and a shortened link."""
    for number, text in enumerate(texts):
        record = {"text": text, "langs": ["en"]}
        if number % 3 == 0:
            card = {"uri": LINK, "title": text[:60], "description": text}
            record["embed"] = {"$type": "app.bsky.embed.external", "external": card}
        elif number % 3 == 1:
            parent = {"uri": feed.uri(f"r{number - 1}"), "cid": "bafyrei" + "a" * 52}
            record["reply"] = {"parent": parent, "root": parent}
        elif number % 3 == 2:
            shown = "example.com/articles/202..."
            link = {"$type": "app.bsky.richtext.facet#link", "uri": LINK}
            record["text"] = f"{shown} {text}"
            record["facets"] = [
                {"index": {"byteStart": 0, "byteEnd": len(shown)}, "features": [link]}
            ]
        feed.commit("create", f"r{number}", record)


def measure(name: str, texts: list[str], settings: Settings, guard: Guard) -> tuple[float, ...]:
    """Seconds on the clock, seconds of the connector's CPU, and its memory in MB."""
    with closing(SERVICES[name]()) as service, consumer(settings) as kafka:
        command = [sys.executable, "-m", "feedsift", "connect", name]
        environment = environment_for(settings) | variables(name, service.options)
        process = guard.popen(command, env=environment, stderr=subprocess.DEVNULL)
        wait_until(lambda: any(part.ready for part in roster(settings)), process)
        service.flowing.clear()  # so that making the messages is not timed
        if name == "bluesky":
            offer_bluesky(service, texts)
        else:
            service.offer(texts)
        watched = psutil.Process(process.pid)
        started, cpu_before = time.perf_counter(), sum(watched.cpu_times()[:2])
        service.flowing.set()
        wait_until(lambda: stored(kafka, settings.topic("posts")) >= len(texts), process)
        wall_s, cpu_s = time.perf_counter() - started, sum(watched.cpu_times()[:2]) - cpu_before
        memory_mb = watched.memory_info().rss / 1e6
        process.terminate()
        process.wait()
    return wall_s, cpu_s, memory_mb


def main() -> None:
    parser = corpus.arguments(__doc__)
    parser.add_argument("--only", choices=RUNS)
    arguments = parser.parse_args()
    pool = [text[:300] for text in corpus.texts(arguments.data)]
    with servers_home() as servers, Guard() as guard:
        for name in [arguments.only] if arguments.only else RUNS:
            count, goal = RUNS[name]
            with tenant(servers) as settings:
                wall_s, cpu_s, memory_mb = measure(
                    name, list(islice(cycle(pool), count)), settings, guard
                )
            print(
                f"{name:16} {count / wall_s:8,.0f} posts/s (target {goal:,}); "
                f"{count / cpu_s:,.0f} for one core; {memory_mb:.0f} MB after {count:,} posts"
            )


if __name__ == "__main__":
    main()
