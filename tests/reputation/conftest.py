import pytest

from feedsift.reputation import counts, waves
from feedsift.review import entities
from tests.reputation.desk import WARM_UP, WaveDesk
from tests.review.conftest import open_desk  # noqa: F401


@pytest.fixture
def open_wave_desk(open_desk, monkeypatch):  # noqa: F811
    monkeypatch.setattr(counts, "WARM_UP_POSTS", WARM_UP)
    monkeypatch.setattr(waves, "SAVE_S", 0)
    monkeypatch.setattr(entities, "WATCH_DELAY_MS", 0)
    return lambda **options: open_desk(kind=WaveDesk, **options)


@pytest.fixture
def desk(open_wave_desk):
    return open_wave_desk()
