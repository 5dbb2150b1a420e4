"""Speed and memory of `classify` and `send` on files, beside a fastText script.

Each figure is a whole process, start-up included, with its output thrown away.
"""

import csv
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import msgspec
import psutil
import pyarrow
from pyarrow import parquet

from benchmarks import corpus
from harness.deployment import clean_environment, deployment

FEEDSIFT = (sys.executable, "-m", "feedsift")
SCRIPT = (sys.executable, Path(__file__).with_name("fasttext_script.py"))
SUFFIXES = (".jsonl", ".csv", ".parquet")
ROW_GROUP = 100_000


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def measure(*command: object, environment: dict[str, str] | None = None) -> Cost:
    started = time.perf_counter()
    child = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, env=environment or clean_environment()
    )
    process, peak = psutil.Process(child.pid), 0  # rusage's peak would count this process's too
    while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
        with suppress(psutil.Error):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    _, child.returncode, usage = ended
    if child.returncode:
        raise SystemExit(f"failed: {command}")
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak / 1e6)


def write(path: Path, posts: Iterator[dict]) -> Path:
    groups = iter(lambda: list(islice(posts, ROW_GROUP)), [])
    first = next(groups)
    if path.suffix == ".jsonl":
        with path.open("wb") as file:
            file.writelines(map(msgspec.json.Encoder().encode_lines, chain([first], groups)))
    elif path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(first[0])
            writer.writerows(map(dict.values, chain(first, posts)))
    else:
        with parquet.ParquetWriter(path, pyarrow.Table.from_pylist(first[:1]).schema) as writer:
            for group in chain([first], groups):
                writer.write_table(pyarrow.Table.from_pylist(group))
    return path


def show(what: str, posts: int, cost: Cost, target: str = "") -> None:
    print(
        f"{what:<28}{posts:>12,}{posts / cost.wall_s:>10,.0f}{posts / cost.cpu_s:>12,.0f}"
        f"{cost.peak_mb:>9.0f}  {target}",
        flush=True,
    )


def one_post(folder: Path, texts: list[str]) -> None:
    path = write(folder / "one.jsonl", corpus.posts(texts, 1))
    costs = sorted(measure(*FEEDSIFT, "classify", path) for _ in range(6))
    middle = costs[2]  # the first run may compile, and is the slowest
    print(f"classify, one post: {middle.wall_s:.2f} s, {middle.cpu_s:.2f} s of CPU (target: 1 s)\n")


def against_fasttext(path: Path, posts: int, ours: Cost, data: Path) -> None:
    peer = measure(*SCRIPT, corpus.fasttext_model(data), path)
    ratios = f"{peer.wall_s / ours.wall_s:.2f}x, by CPU {peer.cpu_s / ours.cpu_s:.2f}x"
    show("orjson + fastText .jsonl", posts, peer, f"classify is {ratios} (target: 2.5x)")


def main() -> None:
    parser = corpus.arguments(__doc__)
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--memory", action="store_true", help="repeat with ten times the posts")
    parser.add_argument("--no-send", action="store_true", help="leave out what needs Kafka")
    options = parser.parse_args()
    texts = corpus.texts(options.data)
    with tempfile.TemporaryDirectory(prefix="feedsift-") as folder:
        one_post(Path(folder), texts)
        print(f"{'':<28}{'posts':>12}{'posts/s':>10}{'per CPU-s':>12}{'peak MB':>9}")
        for posts in (options.posts, 10 * options.posts)[: 1 + options.memory]:
            for suffix in SUFFIXES:
                path = write(Path(folder, f"posts{suffix}"), corpus.posts(texts, posts))
                ours = measure(*FEEDSIFT, "classify", path)
                show(f"classify {suffix}", posts, ours, "target: 200,000/s")
                if suffix == ".jsonl" and posts == options.posts:
                    against_fasttext(path, posts, ours, options.data)
                if not options.no_send:
                    with deployment() as running:
                        cost = measure(*FEEDSIFT, "send", path, environment=running.environment)
                    show(f"send {suffix}", posts, cost, "target: 200,000/s")
                path.unlink()


if __name__ == "__main__":
    main()
