import pytest

from feedsift.errors import FeedsiftError
from feedsift.health.presence import Part
from feedsift.settings import Settings
from feedsift.stack import Run, asked_for
from feedsift.stack.run import claim_home


def worker(pid, ready=True):
    return Part("worker", "here", pid, ready, None, {}, 0.0)


def test_ready_takes_every_part_of_this_run_and_none_of_another():
    run = Run(1, {"worker": 2}, pids=[10, 11], serving=True)
    assert run.is_ready([worker(10), worker(11)])
    assert run.missing([worker(10), worker(11, ready=False)]) == ["worker"]
    assert not run.is_ready([worker(10), worker(99)])
    assert not Run(1, {}, serving=False).is_ready([])


def test_a_record_counts_only_while_its_up_holds_the_home(tmp_path):
    settings, run = Settings(home=tmp_path / "home"), Run(1, {"worker": 1})
    assert asked_for(settings) is None
    with claim_home(settings):
        run.save(settings)
        assert asked_for(settings) == run
    run.save(settings)  # as `kill -9` leaves it
    assert asked_for(settings) is None


def test_a_home_that_is_a_file_is_named(tmp_path):
    (tmp_path / "home").touch()
    refusal = pytest.raises(FeedsiftError, match=r"cannot use .* as the home")
    with refusal, claim_home(Settings(home=tmp_path / "home")):
        pass
