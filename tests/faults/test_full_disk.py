"""The whole home of `feedsift up`, Kafka's data included, on a small disk that fills up."""

import shutil
import subprocess
import time
from contextlib import suppress

import pytest

from benchmarks.deployment import environment_for
from feedsift.settings import Settings
from tests.faults.system import running_up
from tests.faults.traffic import Traffic

pytestmark = pytest.mark.slow
CAUSE = "is full or nearly so"


@pytest.fixture(scope="module")
def disk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("disk")
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256m", "tmpfs", folder]).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("elsewhere") / "up.log"


@pytest.fixture(scope="module")
def traffic(disk, log):
    with running_up(disk / "home", log) as system:
        traffic = Traffic(system)
        with traffic.watching():
            yield traffic


def fill(path, leaving):
    with path.open("ab", buffering=0) as file, suppress(OSError):
        while shutil.disk_usage(path).free > leaving:
            file.write(bytes(2**20))


def complaint(system, *arguments):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    command = system.run(*arguments, text=True, **pipes)
    errors = command.communicate("hello")[1]
    assert command.returncode == 1
    assert "Traceback" not in errors
    return errors


@pytest.mark.parametrize(
    ("name", "leaving"), [("Kafka's disk nearly full", 20 * 2**20), *[("Kafka's disk full", 0)] * 3]
)
def test_nothing_is_lost_the_cause_is_named_and_room_is_all_it_takes(
    disk, log, traffic, survives, eventually, name, leaving
):
    def refused():
        answer = traffic.http.post(f"{system.console_url}/v1/posts", json=[{"text": "hi"}])
        return answer.status_code == 503 and CAUSE in answer.text

    def fault(traffic, draw):
        try:
            fill(disk / "filler", leaving)
            time.sleep(8)
            eventually(refused)
            for command in ("send", "status"):
                assert CAUSE in complaint(system, command)
        finally:
            (disk / "filler").unlink()

    system, said = traffic.system, log.stat().st_size
    survives(traffic, name, fault, said)
    news = log.read_bytes()[said:].decode()
    assert CAUSE in news
    assert "Kafka has room again" in news
    assert "Logging error" not in news
    assert ("kafka ended" in news) == (leaving == 0)


def test_a_first_start_on_a_full_disk_names_the_cause(disk, spawn):
    environment = environment_for(Settings(home=disk / "new-home"))
    try:
        fill(disk / "filler", 0)
        up = spawn("up", "--port", 0, env=environment, stderr=subprocess.PIPE, text=True)
        last_words = up.communicate()[1].splitlines()[-1]
    finally:
        (disk / "filler").unlink()
    assert last_words == "feedsift: cannot write a file, since its disk is full; make room"
