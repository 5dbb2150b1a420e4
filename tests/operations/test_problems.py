from contextlib import closing

import pytest
from msgspec.structs import replace

from feedsift.operations.overview import Observer
from feedsift.operations.problems import problems

pytestmark = pytest.mark.parametrize("open_desk", ["sqlite"], indirect=True)


def observed(desk):
    desk.catch_up()
    with closing(Observer(desk.settings)) as observer:
        return observer.observe()


def test_a_full_store_is_a_problem_that_names_the_setting(open_desk, parcel):
    desk = open_desk(store_gb=1e-9)
    desk.post(("a", parcel(score=0.9)))
    desk.catch_up()
    desk.post(("b", parcel(score=0.9)))
    [problem] = problems(observed(desk), needs_workers=False)
    assert "is full, and 1 record waits in Kafka; raise learning.store_gb" in problem


def test_a_store_is_a_problem_once_it_is_a_minute_behind(desk):
    overview = observed(desk)
    for seconds, expected in ((59, []), (90, ["the review store is 90 s behind"])):
        overview.pool = replace(overview.pool, lag=5, lag_seconds=seconds)
        assert problems(overview, needs_workers=False) == expected
