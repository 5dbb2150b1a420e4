"""The whole system under steady load, with labels and swaps: do memory and lag stay flat?"""

import asyncio
import time
from itertools import islice

import httpx
import msgspec
import psutil

from benchmarks import corpus, traffic
from benchmarks.backlog import running
from feedsift.health.lag import Lag
from feedsift.health.presence import roster
from feedsift.settings import Settings
from feedsift.stack.ports import free_port
from feedsift.transport.publisher import Publisher
from feedsift.transport.scanner import Scanner
from harness.deployment import deployment

TOKEN = "a-token-for-this-benchmark"
PARTS = ("worker", "trainer", "console")
LABEL_EVERY_S = 10


async def send(settings: Settings, texts: list[str], rate: int) -> None:
    posts, start, sent = traffic.posts(texts, 10**12), time.monotonic(), 0
    async with Publisher(settings) as publisher:
        while True:
            await asyncio.sleep(0.05)
            some = list(islice(posts, int((time.monotonic() - start) * rate) - sent))
            values = list(map(msgspec.json.encode, some))
            await publisher.publish("posts", [None] * len(some), values)
            sent += len(some)


def watch(settings: Settings, console: httpx.Client, truth: dict, minutes: int) -> None:
    """A stand-in moderator answers from the data's own labels."""
    print(f"minute  worst lag  labels  versions{''.join(f'{part:>9} MB' for part in PARTS)}")
    start, labels, versions, worst, minute = time.monotonic(), 0, set(), 0, 1
    with Scanner(settings) as scanner:
        lag = Lag(settings, scanner)
        while minute <= minutes:
            for item in console.post("/v1/review/lease").raise_for_status().json():
                answer = truth.get(item["post"]["text"], False)
                label = {"id": item["id"], "labels": {"scam": answer}}
                labels += "error" not in console.post("/v1/labels", json=[label]).json()[0]
            for _ in range(LABEL_EVERY_S):
                time.sleep(1)
                worst = max(worst, sum(each.posts for each in lag.measure()))
            parts = {part.part: part for part in roster(settings)}
            versions.add(parts["worker"].model)
            if time.monotonic() - start >= minute * 60:
                sizes = (psutil.Process(parts[name].pid).memory_info().rss / 1e6 for name in PARTS)
                memory = "".join(f"{size:12.0f}" for size in sizes)
                print(f"{minute:6}{worst:11,}{labels:8}{len(versions):10}{memory}", flush=True)
                worst, minute = 0, minute + 1


async def soak(settings, console, texts, truth, options) -> None:
    sending = asyncio.ensure_future(send(settings, texts, options.rate))
    await asyncio.to_thread(watch, settings, console, truth, options.minutes)
    if not sending.cancel():
        sending.result()


def main() -> None:
    parser = corpus.arguments(__doc__)
    parser.add_argument("--rate", type=int, default=5000)
    parser.add_argument("--minutes", type=int, default=30)
    options = parser.parse_args()
    # The trainer learns from these answers, so they come from the `train` files.
    truth = {
        post["text"]: post["labels"].get("scam", False) for post in corpus.labelled(options.data)
    }
    texts, port = list(truth), free_port()
    headers = {"Authorization": f"Bearer {TOKEN}"}
    with (
        deployment(token=TOKEN, console={"port": port}) as ours,
        running(("feedsift", "worker"), ours.environment),
        running(("feedsift", "trainer"), ours.environment),
        running(("feedsift", "console"), ours.environment),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=60) as console,
    ):
        while sum(part.ready for part in roster(ours.settings)) < len(PARTS):
            time.sleep(0.2)
        asyncio.run(soak(ours.settings, console, texts, truth, options))


if __name__ == "__main__":
    main()
