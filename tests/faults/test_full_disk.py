"""The whole home of `feedsift up`, Kafka's data included, on a small disk that fills up."""

import subprocess
import time

import pytest

from feedsift.settings import Settings
from harness.deployment import environment_for
from tests.faults.disks import NO_DISK, fill, small_disk
from tests.faults.system import running_up
from tests.faults.traffic import Traffic

pytestmark = pytest.mark.slow
CAUSE = "is full or nearly so"


@pytest.fixture(scope="module")
def disk():
    with small_disk() as folder:
        if not folder.is_mount():
            pytest.skip(NO_DISK)
        yield folder


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("elsewhere") / "up.log"


@pytest.fixture(scope="module")
def traffic(disk, log):
    with running_up(disk / "home", log) as system:
        traffic = Traffic(system)
        with traffic.watching():
            yield traffic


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
                assert CAUSE in system.complaint(command)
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
