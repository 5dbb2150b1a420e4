"""Posts for the stream benchmarks, and how to watch a process work through them."""

import asyncio
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import psutil
from kafka import TopicPartition
from kafka.admin import OffsetSpec

import feedsift
from benchmarks import corpus
from feedsift.settings import Settings
from feedsift.stack.guard import Guard
from feedsift.text.contacts import read_all
from feedsift.transport.publisher import Publisher

WORKER = ("feedsift", "worker")


def feed_texts(
    data: Path,
    flag: float = 0.01,
    review: float = 0.03,
    distinct: bool = False,
    linked: float = 0.2,
    among: list[str] | None = None,
) -> list[str]:
    """Real texts, mixed so that the starter flags and reviews these shares, and `linked` of those
    that pass have a link.

    With `distinct`, each post that is not passed gets a link of its own, and so is a campaign.
    """
    texts = among or corpus.texts(data)
    if distinct:
        texts = [*texts, *(f"{text} {corpus.OWN_LINK}" for text in texts)]
    kinds: dict[str, list[str]] = {"flag": [], "review": [], "link": [], "pass": []}
    verdicts = feedsift.load("starter").classify(texts)
    for text, verdict, reading in zip(texts, verdicts, read_all(texts), strict=True):
        action = verdict["action"]
        if text.endswith(corpus.OWN_LINK) == (distinct and action != "pass"):
            kinds["link" if action == "pass" and reading.hosts() else action].append(text)
    passed = 1 - flag - review
    shares = {"flag": flag, "review": review, "link": passed * linked}
    shares["pass"] = passed - shares["link"]
    draw = random.Random(0)
    return [
        text
        for kind, share in shares.items()
        for text in draw.choices(kinds[kind], k=round(share * 100_000))
    ]


def fill(settings: Settings, posts: Iterator[dict]) -> None:
    async def write() -> None:
        async with Publisher(settings) as publisher:
            while some := list(islice(posts, 1000)):
                keys = [post["id"].encode() for post in some]
                values = list(map(msgspec.json.encode, some))
                await publisher.publish("posts", keys, values)

    asyncio.run(write())


def written(kafka: Any, settings: Settings, role: Any) -> int:
    """How many records a topic has been given."""
    partitions = range(settings.topics.partitions)
    wanted = {TopicPartition(settings.topic(role), each): OffsetSpec.LATEST for each in partitions}
    return sum(end.offset for end in kafka.list_partition_offsets(wanted).values())


@contextmanager
def running(module: tuple[str, ...], environment: dict[str, str]) -> Iterator[psutil.Process]:
    with Guard() as guard, guard.popen([sys.executable, "-m", *module], env=environment) as child:
        try:
            yield psutil.Process(child.pid)
        finally:
            child.kill()


def cpu_seconds(process: psutil.Process) -> float:
    """Of every thread and child, in user and kernel mode."""
    if process.status() == psutil.STATUS_ZOMBIE:
        raise SystemExit("the process under test has died")
    return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children(recursive=True)))
