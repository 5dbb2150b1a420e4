"""The learning loop end to end: real workers and a real trainer, under 1,000 posts a second."""

import json
import logging
import multiprocessing
import os
import random
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import corpus
from feedsift.health.presence import roster
from feedsift.registry.publishing import Registry
from feedsift.review.answering import Labels
from feedsift.review.pool import Pool
from feedsift.settings import Settings
from feedsift.stack.guard import Guard
from feedsift.transport.broker import Broker
from harness.campaigns import MISSED, variants
from harness.deployment import environment_for, servers_home, tenant
from harness.nudged import nudged

RATE, BATCH = 1000, 20  # posts a second, and posts at a time
CAMPAIGN_SHARE = 0.05
WORKERS = 2
CALM_SECONDS = 10


class Heard(NamedTuple):
    sent: float
    heard: float
    partition: int
    campaign: str | None
    action: str
    model: str


class Traffic:
    """Sends posts at a steady rate, and notes when the verdict on each comes back."""

    def __init__(self, settings: Settings, texts: Sequence[str]) -> None:
        self.campaign: str | None = None
        self.heard: list[Heard] = []
        self.awaited: dict[str, tuple[float, str | None]] = {}
        self._settings, self._texts = settings, texts
        self.silent, self._deaf = threading.Event(), threading.Event()
        self._threads = [threading.Thread(target=job) for job in (self._listen, self._send)]
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self.silent.set()
        self._deaf.set()
        for thread in self._threads:
            thread.join()

    def since(self, moment: float, campaign: str | None = None) -> list[Heard]:
        return [one for one in self.heard if one.sent >= moment and one.campaign == campaign]

    def _send(self) -> None:
        draw, numbers, due = random.Random(0), count(), time.time()
        with closing(Broker(self._settings)) as broker:
            while not self.silent.wait(max(0, due - time.time())):
                due, posts = due + BATCH / RATE, []
                for number in islice(numbers, BATCH):
                    campaign = self.campaign if draw.random() < CAMPAIGN_SHARE else None
                    text = (
                        variants(campaign, 1, number)[0] if campaign else draw.choice(self._texts)
                    )
                    post = {"id": f"post-{number}", "text": text, "author": f"author-{number}"}
                    self.awaited[post["id"]] = time.time(), campaign
                    posts.append(json.dumps(post).encode())
                broker.publish("posts", [None] * BATCH, posts)

    def _listen(self) -> None:
        from confluent_kafka import Consumer

        lines = (self._settings.home / "kafka.properties").read_text().splitlines()
        options = dict(line.split("=", 1) for line in lines if "=" in line)
        options |= {"group.id": self._settings.group("bench"), "auto.offset.reset": "earliest"}
        with closing(Consumer(options | {"fetch.wait.max.ms": 5})) as consumer:
            consumer.subscribe([self._settings.topic("verdicts")])
            while not self._deaf.is_set():
                if (record := consumer.poll(0.1)) is not None and not record.error():
                    self._note(json.loads(record.value()), record.partition())

    def _note(self, verdict: dict, partition: int) -> None:
        if verdict["id"] in self.awaited:
            sent, campaign = self.awaited.pop(verdict["id"])
            facts = partition, campaign, verdict["action"], verdict["model"]
            self.heard.append(Heard(sent, time.time(), *facts))


def wait_for(check: Callable[[], object], what: str, seconds: float = 120) -> float:
    started = time.time()
    while not check():
        if time.time() - started > seconds:
            raise SystemExit(f"no {what} in {seconds:g} s")
        time.sleep(0.2)
    return time.time() - started


@contextmanager
def running(settings: Settings, parts: Sequence[str]) -> Iterator[None]:
    path = settings.folder() / "parts.log"
    with Guard() as guard, path.open("w") as log, ExitStack() as processes:
        for part in parts:
            command = [sys.executable, "-m", "feedsift", part]
            process = guard.popen(command, env=environment_for(settings), stderr=log)
            processes.enter_context(process)
            processes.callback(process.kill)
        wait_for(lambda: sum(one.ready for one in roster(settings)) == len(parts), "start", 900)
        yield


@contextmanager
def traffic_on(settings: Settings, data: Path) -> Iterator[Traffic]:
    honest = [post["text"] for post in corpus.labelled(data) if not post["labels"].get("scam")]
    with closing(Traffic(settings, honest)) as traffic:
        wait_for(lambda: traffic.heard and traffic.heard[-1].sent > time.time() - 1, "verdicts")
        yield traffic


def stored_labels(data: Path, total: int) -> Iterator[dict]:
    """Real labelled posts. Past their number, halves of two with the same labels are joined."""
    posts, draw = corpus.labelled(data), random.Random(0)
    draw.shuffle(posts)
    alike: dict[str, list[str]] = {}
    for post in posts:
        alike.setdefault(str(post["labels"]), []).append(post["text"])
    for number in range(total):
        post = posts[number % len(posts)]
        text = post["text"]
        if number >= len(posts):
            other = draw.choice(alike[str(post["labels"])])
            text = text[: len(text) // 2] + other[len(other) // 2 :]
        yield {"id": f"stored-{number}", "text": text, "labels": post["labels"]}


def teach(labels: Labels, traffic: Traffic, template: str, partitions: int) -> tuple[float, float]:
    """Label one variant. Gives the seconds until the campaign is flagged by a new model on every
    partition, and so on every worker, and the share of later variants that are flagged."""
    texts, before = variants(template, 1), traffic.heard[-1].model
    labels.give([{"text": text, "labels": {"scam": True}} for text in texts], "moderator")
    accepted = time.time()

    def first_flags() -> dict[int, float]:
        heard = traffic.since(accepted, template)
        flags = (one for one in heard if one.action == "flag" and one.model != before)
        return {one.partition: one.heard for one in reversed(list(flags))}

    wait_for(lambda: len(first_flags()) == partitions, "flags")
    everywhere = max(first_flags().values())
    time.sleep(3)
    later = [one.action == "flag" for one in traffic.since(everywhere, template)]
    return everywhere - accepted, float(np.mean(later))


def label_to_verdict(settings: Settings, data: Path, total: int) -> None:
    with Labels(settings) as labels, Registry(settings) as registry:
        posts = stored_labels(data, total)
        while batch := list(islice(posts, 20_000)):
            labels.restore(batch, "import")
        with running(settings, ["trainer", *["worker"] * WORKERS]):
            wait_for(lambda: registry.state().head.labels.through >= total - 1, "first fit", 900)
            with traffic_on(settings, data) as traffic:
                times = []
                for template in MISSED[:3]:
                    traffic.campaign = template
                    time.sleep(1)
                    times.append(teach(labels, traffic, template, settings.topics.partitions)[0])
        learnt = registry.state().head.labels.count
    print(
        f"label to new verdicts on every worker, {learnt:,} labels learnt: "
        f"{', '.join(f'{seconds:.1f}' for seconds in times)} s (target 2 s)"
    )


def missed_campaign(settings: Settings, data: Path) -> None:
    template = MISSED[0]
    with (
        running(settings, ["trainer", *["worker"] * WORKERS]),
        traffic_on(settings, data) as traffic,
        Pool(settings) as pool,
    ):

        def is_first() -> bool:
            return any("allotment" in item.verdict["post"]["text"] for item in pool.peek(1))

        time.sleep(5)
        traffic.campaign, began = template, time.time()
        seconds = wait_for(is_first, "campaign at the top of the pool")
        before = np.mean([one.action == "flag" for one in traffic.since(began, template)])
        _, after = teach(Labels(pool.services), traffic, template, settings.topics.partitions)
    print(f"a missed campaign, first in the pool after {seconds:.1f} s (target 60 s)")
    print(f"  flagged: {before:.0%} before, {after:.0%} after one answer (target 100 %)")


def publish(settings: Settings, step: int) -> str | None:
    logging.getLogger("kafka").setLevel(logging.ERROR)
    with Registry(settings) as registry:
        return registry.publish(nudged(step)).live


def swaps(settings: Settings, data: Path, total: int = 100) -> None:
    """Each version is made and published by another process, at low priority, so that what is
    timed is the workers' swap. The calm stretches come before and after."""
    spawn = multiprocessing.get_context("spawn")
    with (
        running(settings, ["worker"] * WORKERS),
        traffic_on(settings, data) as traffic,
        ProcessPoolExecutor(1, spawn, initializer=os.nice, initargs=(10,)) as publisher,
    ):

        def swap(step: int) -> None:
            version = publisher.submit(publish, settings, step).result()
            recent = 2 * BATCH * settings.topics.partitions
            wait_for(lambda: {one.model for one in traffic.heard[-recent:]} == {version}, "swap")

        swap(total + 1)
        began = time.time()
        time.sleep(CALM_SECONDS)
        swapping = time.time()
        for step in range(1, total + 1):
            swap(step)
        swapped = time.time()
        time.sleep(CALM_SECONDS)
        traffic.silent.set()
        time.sleep(3)
    sent, heard = np.array([one[:2] for one in traffic.heard if one.sent >= began]).T
    during = (sent >= swapping) & (sent < swapped)
    calm, busy = (np.percentile((heard - sent)[rows], 99) for rows in (~during, during))
    print(
        f"{total} swaps in {swapped - swapping:.0f} s: {len(traffic.awaited)} posts lost; p99 "
        f"{busy * 1000:.0f} ms, {busy / calm:.2f}x the {calm * 1000:.0f} ms without (target 2x)"
    )


def main() -> None:
    parser = corpus.arguments(__doc__)
    parser.add_argument("--labels", type=int, default=100_000, help="stored")
    parser.add_argument("--only", nargs="+", choices=["labels", "campaign", "swaps"])
    options = parser.parse_args()
    logging.getLogger("kafka").setLevel(logging.ERROR)
    parts = {
        "labels": lambda settings: label_to_verdict(settings, options.data, options.labels),
        "campaign": lambda settings: missed_campaign(settings, options.data),
        "swaps": lambda settings: swaps(settings, options.data),
    }
    with servers_home() as servers:
        for name in options.only or parts:
            with tenant(servers, topics={"partitions": WORKERS}) as settings:
                parts[name](settings)


if __name__ == "__main__":
    main()
