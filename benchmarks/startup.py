"""How long `feedsift up` takes to be ready, once its downloads are cached, and to stop.

With `--fresh`: the time from `git clone` to the first verdict of `make demo`, and the install's
size, with empty caches and no Java, Maven or Redis on PATH.
"""

import argparse
import os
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
from harness.deployment import clean_environment, environment_for

TARGET_S = 20
FRESH_TARGET_S = 90
INSTALL_TARGET_MB = 900
REPOSITORY = Path(__file__).parent.parent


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


def bare_machine(folder: Path) -> dict[str, str]:
    """The variables of a user who has downloaded nothing yet."""
    programs = folder / "bin"
    programs.mkdir()
    hidden = {tool.program for tool in (toolchain.JAVA, toolchain.MAVEN, toolchain.REDIS)}
    for program in (path for each in os.defpath.split(os.pathsep) for path in Path(each).iterdir()):
        if program.name not in hidden and not (programs / program.name).is_symlink():
            (programs / program.name).symlink_to(program)
    return clean_environment() | {
        "PATH": str(programs),
        "PYTHON": os.path.realpath(sys.executable),
        "PYTHONPATH": "",
        "HOME": str(folder),
        "XDG_CACHE_HOME": str(folder / "cache"),
        "MAVEN_OPTS": f"-Dmaven.repo.local={folder / 'maven'}",  # Java ignores $HOME
    }


def first_demo(guard: Guard, folder: Path) -> None:
    environment, clone = bare_machine(folder), folder / "feedsift"
    began = time.perf_counter()
    subprocess.run(["git", "clone", "--quiet", REPOSITORY, clone], check=True)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with guard.popen(["make", "demo"], cwd=clone, env=environment, **pipes) as demo:
        for line in demo.stdout or ():
            seconds = time.perf_counter() - began
            if line.startswith(("PASS", "REVIEW", "FLAG")):
                break
            if line.strip() and not line.startswith(("Collecting", "Downloading", " ")):
                print(f"{seconds:5.1f} s  {line.split('Console:')[0].strip()[:90]}")
        else:
            sys.exit("`make demo` ended before its first verdict")
        family = [psutil.Process(demo.pid), *psutil.Process(demo.pid).children(recursive=True)]
        cpu = sum(sum(member.cpu_times()[:4]) for member in family)
        demo.terminate()
        demo.communicate()
    size = sum(path.lstat().st_blocks for path in (clone / ".venv").rglob("*")) * 512 / 1e6
    print(
        f"first verdict after {seconds:.0f} s (target: at most {FRESH_TARGET_S}); {cpu:.0f} CPU-s"
    )
    print(f"the install takes {size:.0f} MB (target: at most {INSTALL_TARGET_MB})")


def restarts(guard: Guard, home: Path) -> None:
    toolchain.find(toolchain.REDIS)
    kafka_jars(toolchain.find(toolchain.JAVA))
    stop(start(guard, home, "the very first start"))
    with start(guard, home, "after a clean stop") as up:
        up.kill()
    stop(start(guard, home, "right after kill -9"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fresh", action="store_true", help="time a first `make demo`")
    measure = first_demo if parser.parse_args().fresh else restarts
    with tempfile.TemporaryDirectory(prefix="feedsift-") as folder, Guard() as guard:
        measure(guard, Path(folder))


if __name__ == "__main__":
    main()
