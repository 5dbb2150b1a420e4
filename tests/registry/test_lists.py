"""Lists in the registry, and in those who follow it."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from feedsift.errors import FeedsiftError, Unavailable
from feedsift.health.presence import Presence
from feedsift.pipeline.decode import decode
from feedsift.pipeline.lists import NEVER
from feedsift.pipeline.policy import ACTIONS
from feedsift.registry import lists as module
from feedsift.registry.lists import Lists, NoSuchList
from feedsift.registry.live import LiveModel
from feedsift.registry.publishing import Registry
from feedsift.times import now_ms
from feedsift.training.trainer import Trainer
from feedsift.transport.redis import connect_redis
from harness.nudged import nudged, starter
from tests.pipeline.fixed import records
from tests.registry.test_live import wipe

ONE, TWO = "domain:one.example", "domain:two.example"


@pytest.fixture
def lists(registry):
    return Lists(registry)


def actions(pipeline):
    posts = records("lunch is on the menu at one.example", "lunch is on the menu at two.example")
    return [ACTIONS[action] for action in pipeline.run(decode(posts, str)).actions]


def test_each_change_reaches_a_worker_and_leaves_no_file_behind(
    elsewhere, registry, lists, eventually
):
    lists.replace("other", ["domain:other.example"], "review")
    with LiveModel(elsewhere) as live:
        [other] = live.pipeline.lists
        lists.replace("bad", [ONE], "flag")
        eventually(lambda: actions(live.pipeline) == ["flag", "pass"])
        assert lists.change("bad", add=[TWO], remove=[ONE, "domain:absent.example"])[1:] == (1, 1)
        eventually(lambda: actions(live.pipeline) == ["pass", "flag"])
        lists.delete("bad")
        eventually(lambda: actions(live.pipeline) == ["pass", "pass"])
        assert live.pipeline.lists == [other]  # it was not built again
    assert registry.redis.names() == registry.kept.names() == {lists.find("other").file}


def test_lists_outlast_a_rollback_a_wiped_redis_and_the_loss_of_both_servers(
    settings, elsewhere, registry, lists
):
    registry.publish(nudged(1))
    lists.replace("bad", [ONE], "flag")
    registry.rollback()
    with LiveModel(elsewhere) as running:
        assert running.pipeline.bundle.version == starter().version
        shutil.rmtree(settings.home / "models")
        wipe(settings)
        with LiveModel(settings) as new:
            assert actions(new.pipeline) == actions(running.pipeline) == ["flag", "pass"]
    for address in ("kafka.properties", "redis.url"):
        (elsewhere.home / address).unlink()
    with LiveModel(elsewhere) as alone:
        assert actions(alone.pipeline) == ["flag", "pass"]


def test_a_list_that_cannot_be_had_keeps_its_earlier_entries_and_can_be_loaded_anew(
    elsewhere, registry, lists, eventually, monkeypatch
):
    lists.replace("bad", [ONE], "flag")
    with LiveModel(elsewhere) as live:
        with monkeypatch.context() as patch:
            patch.setattr(Registry, "upload_list", lambda *arguments: None)
            lists.replace("bad", [TWO], None)
        assert "list bad: file" in eventually(lambda: live.refused)
        assert actions(live.pipeline) == ["flag", "pass"]
        with pytest.raises(Unavailable, match="list bad"):
            lists.change("bad", add=[ONE])
        lists.replace("bad", [TWO], None)
        eventually(lambda: actions(live.pipeline) == ["pass", "flag"] and not live.refused)


def test_writers_at_once_lose_nothing(settings, lists):
    def write(writer):
        with Registry(settings) as own:
            for number in range(3):
                entity = f"domain:w{writer}-{number}.example"
                Lists(own).change(f"list-{writer % 2}", add=[entity], action="flag")

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(write, range(4)))
    assert [len(dict(lists.entries(name))) for name in lists.all()] == [6, 6]


def test_a_writer_whose_lock_was_lost_changes_nothing(settings, registry, lists, monkeypatch):
    def restart(entries):
        with connect_redis(settings) as redis:
            redis.delete(registry.redis.lock_key("bad"))

    lists.replace("bad", [ONE], "flag")
    monkeypatch.setattr(module, "check_size", restart)
    with pytest.raises(Unavailable, match="try again"):
        lists.change("bad", add=[TWO])
    assert dict(lists.entries("bad")) == {ONE: NEVER}


def test_each_entry_has_its_own_expiry(lists, monkeypatch):
    soon = now_ms() + 60_000
    assert lists.replace("bad", [ONE, TWO], "flag", soon).expires == soon
    assert lists.change("bad", add=[TWO]).stored.expires is None
    assert dict(lists.entries("bad")) == {ONE: soon, TWO: NEVER}
    monkeypatch.setattr(module, "now_ms", lambda: soon)
    assert lists.in_full("bad")["entities"] == {TWO: None}


def test_mistakes_are_refused_with_their_cause(lists, monkeypatch):
    lists.replace("bad", [ONE], "flag")
    monkeypatch.setattr(module, "MAX_LISTS", 1)
    monkeypatch.setattr(module, "MAX_ENTRIES", 1)
    for cause, attempt in {
        "give its action": lambda: lists.change("new", add=[ONE]),
        "action of bad is flag": lambda: lists.change("bad", add=[TWO], action="allow"),
        "name has": lambda: lists.replace("../bad", [ONE], "flag"),
        "lists already": lambda: lists.replace("new", [ONE], "flag"),
        "at most 1 entries": lambda: lists.change("bad", add=[TWO]),
    }.items():
        with pytest.raises(FeedsiftError, match=cause):
            attempt()
    with pytest.raises(NoSuchList):
        lists.change("new", remove=[ONE])
    assert (list(lists.all()), dict(lists.entries("bad"))) == (["bad"], {ONE: NEVER})


def test_the_trainer_scores_posts_again_with_the_lists(settings, lists):
    with Presence(settings, "trainer") as presence, closing(Trainer(settings, presence)) as trainer:
        trainer.lead()
        lists.replace("bad", [ONE], "flag")
        trainer.lead()
        assert actions(trainer.learnt.pipeline) == ["flag", "pass"]
