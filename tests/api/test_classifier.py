import gc

import pytest

import feedsift
from tests.streams.client import CHAT, SCAM


def test_texts_and_posts_get_a_verdict_each_in_order():
    sift = feedsift.load()
    verdicts = sift.classify(iter([SCAM, {"id": 'a"\n', "text": CHAT, "revision": 2}] * 3000))
    assert [verdict["action"] for verdict in verdicts] == ["flag", "pass"] * 3000
    assert [verdict["id"] for verdict in verdicts[-2:]] == ["5999", 'a"\n']
    assert (verdicts[1]["revision"], verdicts[1]["model"]) == (2, sift.version)
    assert sift.classify([]) == []


def test_one_text_is_not_taken_for_a_list_of_letters():
    [verdict] = feedsift.load().classify(SCAM, explain=True)
    rule, *spans = verdict["reasons"]
    assert "threshold to flag" in rule["rule"]
    assert spans
    assert all(SCAM[span["start"] : span["end"]] == span["text"] for span in spans)


@pytest.mark.parametrize("item", [None, 1.5, {"body": "a"}, object(), "\ud800"])
def test_what_is_no_post_is_named(item):
    with pytest.raises(feedsift.FeedsiftError, match=r"^item 2: "):
        feedsift.load().classify([CHAT, item])


def test_a_policy_can_be_given():
    sift = feedsift.load(policy={"block_domains": ["example.org"]})
    assert sift.classify("lunch menu: example.org")[0]["by"] == "rule"


@pytest.mark.parametrize("switch", [gc.disable, gc.enable])
def test_the_callers_collector_is_left_as_it_was(switch):
    switch()
    feedsift.load().classify([CHAT])
    was_enabled = gc.isenabled()
    gc.enable()
    assert was_enabled == (switch is gc.enable)


def test_a_turn_is_scored_with_its_authors_earlier_turns_of_the_same_call():
    sift, turn = feedsift.load(), {"conversation": "a", "author": "sam"}
    scam, later = turn | {"text": SCAM}, turn | {"text": "ok"}
    assert sift.classify([scam, *[CHAT] * 5000, later])[-1]["action"] == "flag"
    assert sift.classify([later])[0]["action"] == "pass"
