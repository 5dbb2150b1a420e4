"""Runs feedsift under a memory cap, and judges its answers around a limit."""

import json
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import psutil
from kafka import TopicPartition
from kafka.admin import ConfigResource

from benchmarks.connectors import wait_until
from feedsift.health.presence import roster
from feedsift.settings import Settings
from feedsift.stack.guard import Guard
from feedsift.transport.kafka import admin, consumer
from harness.deployment import environment_for

CAP_BYTES = 2**30  # of each process's heap and stacks
CAPPED = ("prlimit", f"--data={CAP_BYTES}", sys.executable)
SERVED = "served"


class Limit(NamedTuple):
    name: str
    size: int
    cause: str  # a pattern that the refusal must hold
    make: Callable[[int], Any]
    binds: bool = True  # else a smaller limit refuses what is under this one


class Result(NamedTuple):
    answer: str
    seconds: float
    peak_mb: float


Way = Callable[[Any], Result]


def watched(process: subprocess.Popen, work: Callable[[], str]) -> Result:
    done, peak, started = threading.Event(), [0], time.perf_counter()

    def sample() -> None:
        with suppress(psutil.Error):
            while not (done.is_set() and peak[0]):
                peak[0] = max(peak[0], psutil.Process(process.pid).memory_info().rss)
                done.wait(0.002)

    threading.Thread(target=sample, daemon=True).start()
    try:
        return Result(work(), time.perf_counter() - started, peak[0] / 1e6)
    finally:
        done.set()


@dataclass
class Bench:
    settings: Settings
    guard: Guard
    failures: int = 0

    def attempt(self, through: str, way: Way, *limits: Limit) -> None:
        for limit in limits:
            sizes = (limit.size // 10, limit.size) if limit.binds else ()
            results = {size: way(limit.make(size)) for size in (*sizes, 10 * limit.size)}
            wrong = [results[size].answer for size in sizes if results[size].answer != SERVED]
            if not re.search(limit.cause, refusal := results[10 * limit.size].answer):
                wrong.append(refusal)
            self.show(f"{limit.name}, {through}", list(results.values()), wrong)

    def show(self, name: str, results: list[Result], wrong: list[str]) -> None:
        cells = "".join(f"{each.seconds:8.2f} s{each.peak_mb:5.0f} MB" for each in results)
        print(f"{name:<40}{cells:>54}  {'FAILED' if wrong else 'ok'}", flush=True)
        for answer in wrong:
            print(f"    {answer[-300:]}")
        self.failures += bool(wrong)

    def start(self, *arguments: object, **options: Any) -> subprocess.Popen:
        options.setdefault("env", environment_for(self.settings))
        command = [*CAPPED, *map(str, arguments)]
        return self.guard.popen(command, stdout=subprocess.DEVNULL, **options)

    def command(self, *arguments: str, name: str = "input.jsonl") -> Way:
        def run(content: bytes) -> Result:
            (path := self.settings.home / name).write_bytes(content)
            process = self.start(*arguments, path, stderr=subprocess.PIPE, text=True)

            def answer() -> str:
                errors = process.communicate()[1]
                return f"status {process.returncode}: {errors}" if process.returncode else SERVED

            return watched(process, answer)

        return run

    @contextmanager
    def part(self, *arguments: str, **more: str) -> Iterator[subprocess.Popen]:
        options = {"env": environment_for(self.settings) | more, "stderr": subprocess.DEVNULL}
        with self.start("-m", "feedsift", *arguments, **options) as process:
            try:
                wait_until(lambda: self.details(process) is not None, process)
                yield process
            finally:
                process.terminate()

    def details(self, process: subprocess.Popen) -> dict[str, Any] | None:
        ready = (part for part in roster(self.settings) if part.ready and part.pid == process.pid)
        return next((part.details for part in ready), None)

    def outcome(self, process: subprocess.Popen, role: str, act: Callable[[], object]) -> Result:
        """Served if a record reaches that topic, or else the dead letter's reason."""
        with consumer(self.settings, fetch_max_wait_ms=10, consumer_timeout_ms=30_000) as kafka:
            topics = map(self.settings.topic, (role, "dead"))
            kafka.assign(partitions := [TopicPartition(topic, 0) for topic in topics])
            for partition, end in kafka.end_offsets(partitions).items():
                kafka.seek(partition, end)

            def answer() -> str:
                act()
                record = next(kafka, None)
                return json.loads(record.value).get("reason", SERVED) if record else "no answer"

            return watched(process, answer)

    def configure_posts(self, configs: dict[str, str]) -> None:
        with admin(self.settings) as kafka:
            kafka.alter_configs([ConfigResource("topic", self.settings.topic("posts"), configs)])
