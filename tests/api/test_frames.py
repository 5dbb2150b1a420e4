from datetime import datetime

import numpy as np
import pandas
import polars
import pytest

import feedsift
from feedsift.api import classifier
from tests.streams.client import CHAT, SCAM

each_library = pytest.mark.parametrize("library", [pandas, polars], ids=["pandas", "polars"])
ADS = {
    "id": [7, None, 9],
    "title": [SCAM, None, "Oak table"],
    "body": [None, None, CHAT],
    "created_at": [datetime(2026, 3, 4), None, datetime(2026, 3, 5)],
    "seller": [15550100.0, float("nan"), 2.0],
}


@pytest.fixture(scope="module")
def sift():
    return feedsift.load(policy={"sources": {"ads": {"block_authors": ["2"]}}})


@each_library
def test_frame_gives_a_row_for_each_row_with_the_scores_of_its_text(sift, library, monkeypatch):
    monkeypatch.setattr(classifier, "BATCH_SIZE", 2)
    found = sift.classify(library.DataFrame(ADS), explain=True)
    assert isinstance(found, library.DataFrame)
    assert list(found["action"]) == ["flag", "pass", "pass"]
    expected = sift.classify([SCAM, "", f"Oak table\n{CHAT}"])
    assert list(found["scam_score"]) == [verdict["scores"]["scam"] for verdict in expected]
    assert "threshold to flag" in found["reasons"][0][0]["rule"]


@each_library
def test_columns_can_be_named(sift, library):
    frame = library.DataFrame(ADS | {"source": ["ads"] * 3})
    found = sift.classify(frame, text=["body"], author="seller")
    assert list(found["action"]) == ["pass", "pass", "flag"]


def test_verdicts_join_back_by_index_and_hide_no_column(sift):
    frame = pandas.DataFrame({0: [CHAT, SCAM], "action": ["a", "b"]}, index=[30, 10])
    joined = frame.join(sift.classify(frame, text=0))
    assert joined.loc[10, ["action", "feedsift_action"]].tolist() == ["b", "flag"]
    frame = polars.DataFrame(ADS)
    assert frame.hstack(sift.classify(frame))["action"][0] == "flag"
    assert frame[:0].hstack(sift.classify(frame[:0], explain=True)).is_empty()


@each_library
def test_column_gives_a_list_that_can_become_a_frame(sift, library):
    verdicts = sift.classify(library.DataFrame(ADS)["title"])
    assert [verdict["action"] for verdict in verdicts] == ["flag", "pass", "pass"]
    assert list(verdicts.to_frame()["action"]) == ["flag", "pass", "pass"]


def test_column_keeps_its_index_and_may_hold_numbers(sift):
    column = pandas.Series([2024, np.nan, pandas.NA, SCAM], index=list("abcd"))
    assert sift.classify(column).to_frame().loc["d", "action"] == "flag"


def test_posts_may_hold_the_values_of_pandas_and_numpy(sift):
    post = {"text": SCAM, "id": np.int64(7), "author": pandas.NA, "context": np.array(["hi"])}
    times = [pandas.Timestamp("2026-03-04", tz="UTC"), pandas.NaT, np.datetime64("2026-03-04")]
    verdicts = sift.classify([post | {"created_at": time} for time in times])
    assert [(verdict["id"], verdict["action"]) for verdict in verdicts] == [("7", "flag")] * 3


@pytest.mark.parametrize(
    ("given", "columns", "message"),
    [
        (pandas.DataFrame({"a": ["x"]}), {}, 'no text column among "a"; name one with text='),
        (pandas.DataFrame({"text": ["x"]}), {"txt": "a"}, "no field txt"),
        (pandas.DataFrame([["x", "y"]], columns=["text", "text"]), {}, "the same name"),
        (pandas.DataFrame({"text": ["x", {"a": 1}]}), {}, "item 2: "),
        (polars.LazyFrame({"text": ["x"]}), {}, "collect"),
        (["x"], {"text": "a"}, "only for a pandas or Polars frame"),
    ],
)
def test_what_cannot_be_read_is_named(sift, given, columns, message):
    with pytest.raises(feedsift.FeedsiftError, match=message):
        sift.classify(given, **columns)
