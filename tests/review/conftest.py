"""Each test that uses `desk` or `open_desk` runs on SQLite and on PostgreSQL."""

import pytest
from pydantic import SecretStr

from feedsift.review import feeder
from feedsift.settings.learning import Learning
from feedsift.settings.policy import Policy
from feedsift.settings.stream import Sampling
from tests.pipeline.fixed import THRESHOLDS
from tests.review.desk import Desk

NO_SAMPLE = Sampling(rate=0, floor_per_minute=0, learning=())


@pytest.fixture(params=["sqlite", "postgresql"])
def open_desk(request, monkeypatch):
    monkeypatch.setattr(feeder, "GATHER_S", 0)
    monkeypatch.setattr(feeder, "UPKEEP_S", 0)
    postgres = request.getfixturevalue("postgres") if request.param == "postgresql" else None

    def open_one(settings=None, policy=None, sampling=NO_SAMPLE, kind=Desk, **limits):
        settings = settings or request.getfixturevalue("settings")
        changes = {
            "learning": Learning(**limits),
            "policy": Policy(**{"thresholds": THRESHOLDS} | (policy or {})),
            "sampling": sampling,
            "database": postgres and SecretStr(postgres.url),
        }
        desk = kind(settings.model_copy(update=changes), postgres)
        request.node.addfinalizer(desk.close)
        return desk

    return open_one


@pytest.fixture
def desk(open_desk):
    return open_desk()


@pytest.fixture
def parcel():
    """Variants of one campaign for each domain."""
    names = ("Anna", "Bob Stone", "Chidi", "Dolores")

    def text(number=0, domain="post-help.top", score=0.5):
        greeting = f"{score} Hi {names[number % len(names)]},"
        return f"{greeting} your parcel is held. Pay ${number}.99 at https://{domain}/p{number}"

    return text
