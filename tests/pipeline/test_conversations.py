"""The fixed model scores a text by its first word, so a thread scores as its oldest turn."""

import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from feedsift.models.threads import MOST_TURNS, TURN_LENGTH
from feedsift.pipeline.conversations import KEPT_TURNS, Conversations
from feedsift.pipeline.decode import decode
from feedsift.pipeline.outputs import Chunk, Router
from feedsift.pipeline.sampling import Sampler
from feedsift.pipeline.shape import Shape
from feedsift.settings.stream import Sampling
from tests.pipeline.fixed import judge, pipeline, records

PIPELINE = pipeline()


def turn(name, text, author="sam", conversation="c", **fields):
    return {"id": name, "text": text, "author": author, "conversation": conversation} | fields


def serve(*batches, role="verdicts"):
    """Each batch holds posts, and the ids of those to delete."""
    router, found = Router(Sampler(Sampling()), 10**6), {}
    for batch in batches:
        values = [None if isinstance(one, str) else records(one)[0] for one in batch]
        keys = [str(one).encode() for one in batch]
        chunk = Chunk("in", 0, values, int, keys.__getitem__)
        outputs = router.route(PIPELINE, chunk, Shape(deletes=True)).records
        assert not outputs["dead"].values
        found |= {one["id"]: one for one in map(json.loads, outputs[role].values)}
    return found


def contexts(memory, *posts):
    batch = decode(records(*posts), str)
    memory.follow(batch)
    return batch.contexts or [None] * len(posts)


def test_an_authors_turns_are_scored_together_and_a_victims_reply_passes():
    turns = [turn("1", "0.9 hello"), turn("2", "0 who?", "vic"), turn("3", "0 read it to me")]
    flagged = serve(turns, role="flagged")
    assert list(flagged) == ["1", "3"]
    assert flagged["3"]["post"]["context"] == [
        {"author": "sam", "text": "0.9 hello"},
        {"author": "vic", "text": "0 who?"},
    ]
    assert "earlier turns" in flagged["3"]["reasons"][1]["rule"]


def test_a_harmless_opening_does_not_hide_a_scam():
    assert serve([turn("1", "0 hello"), turn("2", "0.9 pay")])["2"]["action"] == "flag"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"conversation": "other"}),
        ({}, {"source": "other"}),
        *(({"conversation": name},) * 2 for name in (None, "", ["c"], {"c": 1}, 1.5, True)),
        *(({"author": name},) * 2 for name in (None, "")),
    ],
)
def test_turns_need_the_same_source_conversation_and_author(first, second):
    served = serve([turn("1", "0.9 hello", **first), turn("2", "0 yes", **second)])
    assert served["2"]["action"] == "pass"


@pytest.mark.parametrize(
    ("earlier", "action"),
    [
        ({"text": "0.9 pay", "author": "7"}, "flag"),
        ({"text": "0.9 pay", "author": 7}, "flag"),
        ({"text": "0.9 pay", "author": "8"}, "pass"),
        ({"text": "0.9 pay"}, "pass"),
        ("0.9 pay", "pass"),
    ],
)
def test_a_turn_of_context_counts_only_with_the_posts_author(earlier, action):
    assert judge({"text": "0 yes", "author": "7", "context": [earlier]})[0]["action"] == action


def test_a_context_of_objects_takes_the_place_of_the_memory():
    own = turn("2", "0 yes", context=[{"text": "0 hello", "author": "sam"}])
    assert serve([turn("1", "0.9 pay"), own])["2"]["action"] == "pass"


def test_only_an_authors_latest_turns_count():
    later = [turn(str(number), "0 yes") for number in range(1, MOST_TURNS + 2)]
    actions = [one["action"] for one in serve([turn("0", "0.9 pay"), *later]).values()]
    assert actions == ["flag"] * (MOST_TURNS + 1) + ["pass"]


def test_an_edit_takes_the_place_of_its_turn():
    edited = [turn("1", "a"), turn("2", "b"), turn("1", "c", revision=1), turn("3", "d")]
    assert contexts(Conversations(), *edited) == [None, ["a"], None, ["c", "b"]]


@pytest.mark.parametrize("cut", range(3))
def test_a_deleted_turn_is_neither_scored_nor_shown(cut):
    arriving = [turn("1", "0.9 secret"), "1", turn("2", "0.95 pay")]
    flagged = serve(*filter(None, [arriving[:cut], arriving[cut:]]), role="flagged")
    assert "context" not in flagged["2"]["post"]


@given(st.lists(st.sampled_from("cd"), min_size=1, max_size=50), st.data())
def test_rereading_gives_the_context_that_one_worker_would_have(names, data):
    posts = [turn(str(at), str(at), conversation=name) for at, name in enumerate(names)]
    places = st.integers(0, len(posts) - 1)
    known, committed = sorted([data.draw(places), data.draw(places)])
    memory = Conversations()
    contexts(memory, *posts[:known])  # what it still knows from before the rebalance
    contexts(memory, *posts[:committed])
    expected = contexts(Conversations(), *posts)[committed:]
    assert contexts(memory, *posts[committed:]) == expected


def test_the_quietest_conversation_is_forgotten_first():
    memory = Conversations(60_000)
    contexts(memory, turn("q", "quiet", conversation="quiet"))
    for number in range(200):
        contexts(memory, turn(f"b{number}", "busy"), turn(f"o{number}", "a", conversation=number))
    after = contexts(memory, turn("x", "a", conversation="quiet"), turn("y", "a"))
    assert after == [None, ["busy"] * KEPT_TURNS]


@pytest.mark.parametrize("turns", [1, 20])
@pytest.mark.parametrize(
    ("text", "name"), [("hi", "a"), ("a" * 2 * TURN_LENGTH, "a"), ("🙂" * 99, "🙂" * 200)], ids=len
)
def test_it_keeps_no_more_than_its_memory(text, name, turns):
    memory, posts = Conversations(200_000), range(600)
    contexts(memory, turn("first", text))
    tracemalloc.start()
    try:
        for at in posts:
            contexts(memory, turn(f"{name}{at}", text, f"{name}!", at // turns))
        with_it = tracemalloc.get_traced_memory()[0]
        del memory
        kept = with_it - tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert 80_000 < kept <= 200_000
