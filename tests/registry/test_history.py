"""Which versions are kept, and which one a moment names."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from feedsift.errors import FeedsiftError
from feedsift.registry.history import WEEK_MS, worth_keeping
from feedsift.registry.versions import State, Version
from feedsift.settings.trainer import Trainer
from feedsift.times import HOUR_MS, MINUTE_MS

NOW = 1000 * WEEK_MS
BASE = Version("base", "base", 0, (), {"weights": "base"}, live_at=0, sizes={"weights": 7_000_000})


def state_of(ages, size=1000):
    versions = [
        replace(
            BASE,
            version=f"v{age}",
            at=NOW - age,
            live_at=NOW - age,
            files=BASE.files | {"own": str(age)},
            sizes=BASE.sizes | {"own": size},
        )
        for age in sorted(ages)
    ]
    return State(versions[0], None, [*versions, BASE], None, None, [], 0)


def collected(state, **limits):
    names = worth_keeping(state, Trainer(keep_versions=2, **limits), NOW)
    kept = [entry for entry in state.versions if entry.version in names]
    return State(state.head, None, kept, None, None, [], 0)


ages = st.sets(st.integers(0, 2 * HOUR_MS) | st.integers(0, 2 * WEEK_MS), min_size=1)


@given(ages, st.integers(0, HOUR_MS))
def test_any_moment_of_the_last_hour_can_be_returned_to(ages, ago):
    state = state_of(ages)
    assert collected(state).live_before(NOW - ago) == state.live_before(NOW - ago)


@given(ages, st.integers(1, 7 * 24 - 1))
def test_any_full_hour_of_the_last_week_can_be_returned_to(ages, hours):
    state, moment = state_of(ages), NOW - hours * HOUR_MS - 1
    assert collected(state).live_before(moment) == state.live_before(moment)


@given(ages, st.integers(10, 40))
def test_the_history_stays_within_its_budget_and_keeps_what_serves(ages, megabytes):
    state = collected(state_of(ages, size=1_000_000), history_mb=megabytes)
    assert 7 + len(state.versions) - 1 <= megabytes
    assert {state.live, "base"} <= {entry.version for entry in state.versions}


def test_a_busy_hour_does_not_push_out_the_days_before():
    busy, earlier = range(0, HOUR_MS, 2000), range(2 * HOUR_MS, 50 * HOUR_MS, HOUR_MS)
    state = collected(state_of([*busy, *earlier], size=1_000_000), history_mb=200)
    names = {entry.version for entry in state.versions}
    assert {f"v{age}" for age in earlier} <= names
    assert NOW - state.live_before(NOW - 30 * MINUTE_MS).live_at <= 31 * MINUTE_MS


def test_older_versions_are_thinned_to_one_an_hour_and_then_dropped():
    state = collected(state_of(range(0, 2 * WEEK_MS, 10 * MINUTE_MS)))
    assert 7 * 24 <= len(state.versions) <= 7 * 24 + 10


def test_a_moment_before_the_history_is_refused():
    with pytest.raises(FeedsiftError, match="no version from before then"):
        state_of([5]).live_before(-1)
