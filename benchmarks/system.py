"""All of `feedsift up` but the broker, beside the bare fastText loop on the same backlog.

feedsift is done when its review store has taken in every flag, so that search is current.
"""

import secrets
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import httpx
import numpy as np
import psutil
from sqlalchemy import func, select

from benchmarks import corpus, traffic
from benchmarks.backlog import feed_texts, fill, written
from benchmarks.pool import wait_for_feeder
from benchmarks.stream import CONTENDERS, peer_model, race
from feedsift.health.presence import roster
from feedsift.review.pool import Pool
from feedsift.review.tables import IS_FLAGGED
from feedsift.settings import Settings
from feedsift.stack.guard import Guard
from feedsift.stack.ports import free_port
from feedsift.transport.kafka import admin
from harness.deployment import environment_for, tenant
from harness.postgres import private_postgres

TOKEN = secrets.token_hex(16)
WORKLOADS = {"usual": (0.01, 1.5), "wave": (0.3, 0.6)}  # the share flagged, and the target


class System:
    def __init__(self, settings: Settings, roots: list[psutil.Process]) -> None:
        self.settings, self._roots = settings, roots
        self._names = {part.pid: part.part for part in roster(settings)}
        (self.worker,) = [psutil.Process(at) for at, it in self._names.items() if it == "worker"]

    def cpu(self) -> Counter[str]:
        spent: Counter[str] = Counter()
        for root in self._roots:
            for process in (root, *root.children(recursive=True)):
                name = self._names.get(process.pid) or process.name().partition("-")[0]
                spent[name if name != "python" else "up"] += sum(process.cpu_times()[:4])
        del spent["java"]
        return spent

    def load(self, texts: list[str], count: int, seed: int) -> None:
        self.worker.suspend()  # so that it meets a backlog
        fill(self.settings, traffic.posts(texts, count, seed))
        self.worker.resume()

    def is_scoring(self, kafka: object) -> bool:
        return written(kafka, self.settings, "verdicts") < written(kafka, self.settings, "posts")


@contextmanager
def up(postgresql: bool) -> Iterator[System]:
    with (
        tempfile.TemporaryDirectory(prefix="feedsift-") as home,
        private_postgres() if postgresql else nullcontext() as server,
        Guard() as guard,
    ):
        more = {"database": server.url} if server else {}
        settings = Settings(home=home, token=TOKEN, console={"port": free_port()}, **more)
        command = [sys.executable, "-m", "feedsift", "up"]
        options = {"env": environment_for(settings), "stdout": subprocess.PIPE, "text": True}
        with guard.popen(command, **options) as process:
            try:
                if "ready" not in process.stdout.readline():
                    raise SystemExit("`feedsift up` did not become ready")
                roots = [process, *([server.process] if server else [])]
                yield System(settings, [psutil.Process(root.pid) for root in roots])
            finally:
                process.terminate()


def shares(spent: Counter[str], scale: float, unit: str) -> str:
    parts = ", ".join(f"{name} {seconds * scale:.1f}" for name, seconds in spent.most_common())
    return f"{spent.total() * scale:.1f} {unit} ({parts})"


def work_through(system: System, texts: list[str], count: int, seed: int) -> Counter[str]:
    system.load(texts, count, seed)
    before = system.cpu()
    with admin(system.settings) as kafka, Pool(system.settings) as pool:
        while system.is_scoring(kafka):
            time.sleep(0.1)
        wait_for_feeder(pool)
        spent = system.cpu() - before
        with pool.services.store.reading() as db:
            kept = db.execute(select(func.count()).where(IS_FLAGGED)).scalar_one()
        if lost := written(kafka, system.settings, "flagged") - kept:
            raise SystemExit(f"the store lacks {lost:,} flags")
    return spent


def answer_meanwhile(system: System, texts: list[str], count: int, seed: int) -> None:
    system.load(texts, count, seed)
    url, taken = f"http://127.0.0.1:{system.settings.console.port}", []
    headers = {"Authorization": f"Bearer {TOKEN}"}
    with httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=60) as console:
        for _ in range(30):
            (item,) = console.post("/v1/review/lease").raise_for_status().json()
            start = time.perf_counter()
            label = {"id": item["id"], "labels": {"scam": False}}
            console.post("/v1/labels", json=[label]).raise_for_status()
            taken.append(1000 * (time.perf_counter() - start))
            time.sleep(0.1)
    print(f"  an answer meanwhile: median {np.median(taken):.0f} ms, worst {max(taken):.0f} ms")


def measure(workload: str, data: Path, count: int, postgresql: bool) -> None:
    flagged, target = WORKLOADS[workload]
    is_wave = workload == "wave"
    texts = feed_texts(data, flagged, distinct=is_wave)
    model = {"fasttext": peer_model("fasttext", data, texts)}
    with up(postgresql) as system:
        traffic.load_list(system.settings)
        work_through(system, texts, 60_000, seed=1)  # ends the warm-up, and loads all code
        spent = work_through(system, texts, count, seed=2)
        shared = {"posts": system.settings.topic("posts")}
        with tenant(system.settings.home, topics=shared) as settings:
            peer = race(CONTENDERS["loop"], settings, model, count)["cpu"]
        print(f"{workload}: {shares(spent, 1e6 / count, 'µs a post')}; the loop {1e6 / peer:.1f}")
        print(f"  {count / spent.total() / peer:.2f}x the loop (target: {target}x)", flush=True)
        if is_wave:
            answer_meanwhile(system, texts, count, seed=3)


def idle(postgresql: bool, seconds: int = 30) -> None:
    with up(postgresql) as system:
        time.sleep(15)  # the trainer compiles its fit
        before = system.cpu()
        time.sleep(seconds)
        print(f"idle: {shares(system.cpu() - before, 100 / seconds, '% of a core')}; target: 3")


def main() -> None:
    parser = corpus.arguments(__doc__)
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--postgresql", action="store_true", help="its CPU time counts too")
    parser.add_argument("--only", nargs="+", choices=[*WORKLOADS, "idle"])
    options = parser.parse_args()
    for name in options.only or [*WORKLOADS, "idle"]:
        if name == "idle":
            idle(options.postgresql)
        else:
            measure(name, options.data, options.posts, options.postgresql)


if __name__ == "__main__":
    main()
