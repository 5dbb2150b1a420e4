"""The review store, on a disk of its own: down, wiped and full."""

import shutil
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from feedsift.review.store import schema_of
from feedsift.stack.guard import Guard
from harness.postgres import Postgres
from tests.faults.disks import NO_DISK, fill, small_disk
from tests.faults.system import running_up
from tests.faults.traffic import Traffic

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=["PostgreSQL", "SQLite"])
def store(request, tmp_path_factory):
    folder, postgres = tmp_path_factory.mktemp("database"), None
    with small_disk() as disk, Guard() as guard, ExitStack() as held:
        if request.param == "PostgreSQL":
            postgres = Postgres(disk, guard)
            postgres.start()
            held.callback(postgres.kill)
        else:
            (folder / "home").mkdir()
            (folder / "home" / "review").symlink_to(disk)
        database = postgres and postgres.url
        system = held.enter_context(
            running_up(folder / "home", folder / "up.log", database=database)
        )
        traffic = Traffic(system)
        with traffic.watching():
            yield SimpleNamespace(name=request.param, disk=disk, postgres=postgres, traffic=traffic)


def workers_go_on(traffic, eventually):
    flags = len(traffic.flags)
    eventually(lambda: len(traffic.flags) > flags + 10)


@pytest.mark.parametrize("store", ["PostgreSQL"], indirect=True)
def test_no_flag_or_answer_is_lost_while_the_server_is_down(store, survives, eventually):
    def fault(traffic, draw):
        store.postgres.kill()
        try:
            workers_go_on(traffic, eventually)
            assert "the review store, PostgreSQL at" in traffic.system.complaint("status")
            assert traffic.http.get(f"{traffic.system.console_url}/v1/flagged").status_code == 503
        finally:
            store.postgres.start()

    survives(store.traffic, "PostgreSQL killed", fault, 0)


def test_a_wiped_store_gets_every_flag_and_answer_back(store, survives, eventually):
    def fault(traffic, draw):
        eventually(lambda: traffic.decided and traffic.stored_flags())
        if store.postgres:
            store.postgres.wipe(schema_of(traffic.settings))
        else:
            shutil.rmtree(store.disk / traffic.settings.prefix)

    survives(store.traffic, f"{store.name} wiped", fault, 1)


def test_a_full_disk_is_named_and_loses_no_flag_or_answer(store, survives, eventually):
    def fault(traffic, draw):
        try:
            fill(store.disk / "filler", 0)
            eventually(lambda: "the review store" in traffic.system.complaint("status"))
            workers_go_on(traffic, eventually)
        finally:
            (store.disk / "filler").unlink()
        if store.postgres and store.postgres.process.poll() is not None:
            store.postgres.start()  # it stops when its log cannot grow

    if not store.disk.is_mount():
        pytest.skip(NO_DISK)
    survives(store.traffic, f"{store.name}'s disk full", fault, 2)
