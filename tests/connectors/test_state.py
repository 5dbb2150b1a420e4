import pytest

from feedsift.connectors import state
from feedsift.connectors.cursor import open_cursor
from feedsift.errors import FeedsiftError
from feedsift.settings import Settings


@pytest.fixture
def local(tmp_path):
    return Settings(home=tmp_path)


def test_cursor_survives_and_knows_its_feed(local):
    with open_cursor(local, "feed", "one") as cursor:
        assert cursor.position is None
        cursor.begin("0071")
    with open_cursor(local, "feed", "one") as cursor:
        assert (cursor.position, cursor.from_another_feed) == ("0071", False)
    with open_cursor(local, "feed", "two") as cursor:
        assert cursor.from_another_feed


def test_second_connector_on_one_home_is_refused(local, monkeypatch):
    monkeypatch.setattr(state, "LOCK_WAIT_S", 0)
    for _ in ("new", "existing"):
        with open_cursor(local, "feed", "one"), pytest.raises(FeedsiftError, match="is already"):
            open_cursor(local, "feed", "one").__enter__()


def test_state_of_a_later_release_is_left_alone(local):
    with state.open_state(local, "feed", "CREATE TABLE t (x)") as database:
        database.execute(f"PRAGMA user_version = {state.FORMAT + 1}")
    with pytest.raises(FeedsiftError, match="later feedsift"):
        open_cursor(local, "feed", "one").__enter__()
