"""Each kind of text through each interface, as 1, 1,000 and many posts."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from statistics import median

import httpx
import msgspec

import feedsift
from benchmarks import corpus, traffic
from benchmarks.backlog import WORKER, feed_texts, fill, running, written
from feedsift.health.presence import roster
from feedsift.stack.ports import free_port
from feedsift.transport.kafka import admin
from harness.deployment import Deployment, deployment

TOKEN = "a-token-for-this-benchmark"
HTTP_BATCH = 1000
Timer = Callable[[list[str], int], float]  # seconds to serve so many posts of these texts


def kinds(data: Path) -> dict[str, list[str]]:
    feed, every = feed_texts(data), corpus.texts(data)
    return {
        "1 % flagged": feed,
        "50 % flagged": feed_texts(data, flag=0.5),
        "Latin": [text for text in every if text.isascii()],
        "Thai": [text for text in every if "\u0e00" < max(text, default="") < "\u0e80"],
        "Arabic script": [text for text in every if "\u0600" < max(text, default="") < "\u0700"],
        "long": [" ".join(feed[start::5000]) for start in range(5000)],
    }


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def through_python() -> Timer:
    sift = feedsift.load()

    def serve(texts: list[str], count: int) -> float:
        posts = traffic.posts(texts, count)
        parts = iter(lambda: list(islice(posts, 10_000)), [])
        return sum(timed(lambda part=part: sift.classify(part)) for part in parts)

    return serve


def through_cli(texts: list[str], count: int) -> float:
    with tempfile.NamedTemporaryFile(suffix=".jsonl") as file:
        file.writelines(msgspec.json.encode(post) + b"\n" for post in traffic.posts(texts, count))
        file.flush()
        command = [sys.executable, "-m", "feedsift", "classify", file.name]
        return timed(lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True))


def through_http(console: httpx.Client) -> Timer:
    def serve(texts: list[str], count: int) -> float:
        posts = traffic.posts(texts, count)
        bodies = map(msgspec.json.encode, iter(lambda: list(islice(posts, HTTP_BATCH)), []))
        return sum(
            timed(lambda body=body: console.post("/v1/classify", content=body).raise_for_status())
            for body in bodies
        )

    return serve


def through_stream(ours: Deployment, worker, kafka) -> Timer:
    def serve(texts: list[str], count: int) -> float:
        worker.suspend()
        fill(ours.settings, traffic.posts(texts, count))
        wanted = written(kafka, ours.settings, "posts")

        def catch_up() -> None:
            worker.resume()
            while written(kafka, ours.settings, "verdicts") < wanted:
                time.sleep(0.02 if count > 1000 else 0)

        return timed(catch_up)

    return serve


def main() -> None:
    parser = corpus.arguments(__doc__)
    parser.add_argument("--many", type=int, default=1_000_000, help="a tenth as many long ones")
    options = parser.parse_args()
    port = free_port()
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
    with (
        deployment(token=TOKEN, console={"port": port}) as ours,
        running(WORKER, ours.environment) as worker,
        running(("feedsift", "console"), ours.environment),
        admin(ours.settings) as kafka,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=60) as console,
    ):
        while sum(part.ready for part in roster(ours.settings)) < 2:
            time.sleep(0.2)
        interfaces = {
            "Python": through_python(),
            "CLI": through_cli,
            "HTTP": through_http(console),
            "stream": through_stream(ours, worker, kafka),
        }
        print(f"{'':22}{'bytes':>7}{'1 post, ms':>12}{'1,000, ms':>12}{'many, posts/s':>15}")
        for kind, texts in kinds(options.data).items():
            size = sum(len(text.encode()) for text in texts) / len(texts)
            many = options.many // 10 if kind == "long" else options.many
            for name, serve in interfaces.items():
                one, some = (median(serve(texts, n) for _ in range(3)) * 1000 for n in (1, 1000))
                rate = many / serve(texts, many)
                print(
                    f"{kind:14}{name:8}{size:7.0f}{one:12.2f}{some:12.1f}{rate:15,.0f}", flush=True
                )


if __name__ == "__main__":
    main()
