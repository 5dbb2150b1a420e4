"""How long `feedsift up` takes to be ready, once its downloads are cached, and to stop."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from feedsift.settings import Settings
from feedsift.stack import toolchain
from feedsift.stack.guard import Guard
from feedsift.stack.jars import kafka_jars
from harness.deployment import environment_for

TARGET_S = 20


def start(guard: Guard, home: Path, case: str) -> subprocess.Popen[str]:
    began = time.perf_counter()
    up = guard.popen(
        [sys.executable, "-m", "feedsift", "up", "--port", "0"],
        # The first start then also compiles the kernels, as after an install.
        env=environment_for(Settings(home=home)) | {"NUMBA_CACHE_DIR": str(home / "numba")},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )
    if not up.stdout or "ready" not in up.stdout.readline():
        sys.exit("`feedsift up` did not become ready; run it by itself to see why")
    seconds = time.perf_counter() - began
    family = [psutil.Process(up.pid), *psutil.Process(up.pid).children(recursive=True)]
    cpu = sum(sum(member.cpu_times()[:4]) for member in family)
    memory = sum(member.memory_info().rss for member in family) / 1e6
    print(
        f"{case:<20} ready in {seconds:4.1f} s (target: at most {TARGET_S}); "
        f"{cpu:4.1f} CPU-seconds, {memory:.0f} MB"
    )
    return up


def stop(up: subprocess.Popen[str]) -> None:
    began = time.perf_counter()
    up.terminate()
    up.communicate()
    print(f"{'SIGTERM':<20} ended in {time.perf_counter() - began:4.1f} s")


def main() -> None:
    toolchain.find(toolchain.REDIS)
    kafka_jars(toolchain.find(toolchain.JAVA))
    with tempfile.TemporaryDirectory(prefix="feedsift-") as folder, Guard() as guard:
        home = Path(folder)
        stop(start(guard, home, "the very first start"))
        with start(guard, home, "after a clean stop") as up:
            up.kill()
        stop(start(guard, home, "right after kill -9"))


if __name__ == "__main__":
    main()
