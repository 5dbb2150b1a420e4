import shutil
from pathlib import Path
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from feedsift.settings import Settings
from feedsift.stack.retention import GIB, disk_budget, retention


@given(gigabytes=st.floats(1, 10_000), partitions=st.integers(1, 48))
def test_full_partitions_together_stay_within_the_budget(gigabytes, partitions):
    settings = Settings(stack={"kafka_disk_gb": gigabytes}, topics={"partitions": partitions})
    limits = retention(settings, Path())
    fullest = limits["log.retention.bytes"] + limits["log.segment.bytes"]
    assert 0.99 * gigabytes * GIB <= (5 * partitions + 1) * fullest <= gigabytes * GIB


def test_the_default_budget_does_not_shrink_as_the_broker_fills_it(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10_000))
    assert disk_budget(Settings(), tmp_path) == 5000
    (tmp_path / "0.log").write_bytes(bytes(4000))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=6000))
    assert disk_budget(Settings(), tmp_path) == 5000
