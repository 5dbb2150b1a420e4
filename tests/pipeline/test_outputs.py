import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from feedsift.pipeline.decode import decode
from feedsift.pipeline.outputs import Chunk, Router
from feedsift.pipeline.sampling import Sampler
from feedsift.pipeline.shape import STANDARD, Shape
from feedsift.review.history import read_verdict
from feedsift.schema import DeadLetter, Verdict
from feedsift.settings.stream import Sampling
from tests.pipeline.fixed import Dictated, pipeline, records

QUIET = {"rate": 0, "floor_per_minute": 0}
PIPELINE = pipeline()


def route(values, limit=900_000, router=None, **sampling):
    router = router or Router(Sampler(Sampling(**QUIET | sampling), seed=0), limit)
    outputs = router.route(PIPELINE, Chunk("in", 3, values, lambda at: at * 2), STANDARD)
    assert all(len(value) <= limit for each in outputs.records.values() for value in each.values)
    found = {role: list(map(json.loads, each.values)) for role, each in outputs.records.items()}
    for role, each in outputs.records.items():
        kind = DeadLetter if role == "dead" else Verdict
        TypeAdapter(list[kind]).validate_python(found[role])
        if role != "dead":
            assert [key.decode() for key in each.keys] == [verdict["id"] for verdict in found[role]]
    return found


@given(st.lists(st.sampled_from(["0.1", "0.5", "0.9", "0 poison", "nan", {"text": 1}])))
def test_every_record_gets_one_verdict_or_one_dead_letter(posts):
    found = route(records(*posts))

    def ids(*texts):
        return [f"in:3:{at * 2}" for at, post in enumerate(posts) if post in texts]

    assert [verdict["id"] for verdict in found["verdicts"]] == ids("0.1", "0.5", "0.9")
    assert [verdict["id"] for verdict in found["flagged"]] == ids("0.9")
    assert [verdict["id"] for verdict in found["review"]] == ids("0.5")
    dead = [f"in:3:{letter['offset']}" for letter in found["dead"]]
    assert dead == ids("0 poison", "nan", {"text": 1})


@pytest.mark.parametrize("shape", [STANDARD, Shape(source="sms")])
@pytest.mark.parametrize("padding", [b"", b"a" * 30_000])
def test_a_number_too_large_for_a_float_stops_no_flag(shape, padding):
    record = b'{"text": "0.9 %b", "price": 1e999}' % padding
    router = Router(Sampler(Sampling(**QUIET)), 20_000)
    outputs = router.route(PIPELINE, Chunk("in", 0, [record], int), shape)
    [flag] = outputs.records["flagged"].values
    assert read_verdict(flag).in_full()["post"].get("price") == (None if padding else "1e999")


@pytest.mark.parametrize(
    ("field", "digits", "reason"), [(b"id", 513, "512 digits"), (b"other", 4301, "out of range")]
)
def test_an_integer_past_its_limit_is_refused_by_itself(field, digits, reason):
    found = route([b'{"text": "0.9", "%b": %b}' % (field, b"9" * n) for n in (digits, digits - 1)])
    assert [(one["offset"], reason in one["reason"]) for one in found["dead"]] == [(0, True)]
    assert len(found["flagged"]) == 1


def test_a_broken_model_raises_and_buries_no_post(monkeypatch):
    monkeypatch.setattr(Dictated, "score", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        route(records("0.1", "0.2"))


def test_what_would_not_fit_is_cut_and_says_so():
    bad = b"\xff" * 30_000
    found = route([*records({"text": "0.9 " + "\0" * 9000, "more": "x" * 9000}), bad], 20_000)
    assert found["flagged"][0]["post"]["truncated"]
    assert found["dead"][0]["truncated"]
    assert bad.startswith(base64.b64decode(found["dead"][0]["raw_base64"]))


def test_the_sample_records_a_probability_that_weighs_it_back_to_the_whole():
    router = Router(Sampler(Sampling(rate=0.01, floor_per_minute=300), seed=0), 900_000)
    posts = records(*["0.1"] * 2000)
    sample = [item for _ in range(30) for item in route(posts, router=router)["review"]]
    assert {item["why"] for item in sample} == {"sample"}
    assert (sample[0]["sample_probability"], sample[-1]["sample_probability"]) == (0.15, 0.01)
    assert sum(1 / item["sample_probability"] for item in sample) == pytest.approx(60_000, rel=0.1)


def test_an_unsure_post_in_the_sample_goes_to_review_once():
    [item] = route(records("0.5"), rate=1)["review"]
    assert (item["why"], item["sample_probability"]) == ("unsure", 1)


def test_other_detectors_ask_only_when_switched_on_and_at_a_limited_rate():
    posts = records(*["0.1"] * 50)
    assert route(posts)["review"] == []
    router = Router(Sampler(Sampling(**QUIET, learning=["sarcasm"], learning_per_minute=7)), 10**6)
    asked = route(posts, router=router)["review"] + route(posts, router=router)["review"]
    assert [(item["why"], item["action"]) for item in asked] == [("learning", "pass")] * 7


def test_an_edit_that_passes_reaches_the_pool():
    [item] = route(records({"text": "0.1", "revision": 2}, "0.1"))["review"]
    assert (item["why"], item["revision"]) == ("edit", 2)


@given(st.lists(st.tuples(st.text(max_size=4), st.floats(0, 1), st.integers(0, 1)), min_size=1))
def test_a_verdict_says_what_was_decided_whatever_its_neighbours(some):
    sources = {"1": {"shadow": True}, "0": {"block_authors": ["0"]}}
    posts = [
        {"id": f"a{name}", "text": f"{score:.4f}", "revision": edit, "source": name, "author": edit}
        for name, score, edit in [*some, ("1", 0.9, 0), ("0", 0.1, 0)]
    ]
    verdicts = pipeline(sources=sources).run(decode(records(*posts), str))
    lines, whole = verdicts.lines().split(b"\n")[:-1], verdicts.encode(post=True)
    for post, line, with_post in zip(posts, lines, whole, strict=True):
        score, blocked = float(post["text"]), (post["source"], post["author"]) == ("0", 0)
        action = "flag" if blocked or score >= 0.8 else "review" if score >= 0.4 else "pass"
        expected = {
            "id": post["id"],
            "revision": post["revision"],
            "action": action,
            "scores": {"scam": score, "sarcasm": 0.5},
            "model": verdicts.bundle.version,
            "by": "rule" if blocked else "model",
            "at": verdicts.at,
            "source": post["source"],
        }
        if (post["source"], action) == ("1", "flag"):
            expected |= {"action": "pass", "shadow": "flag"}
        assert json.loads(line) == expected
        assert json.loads(with_post) == expected | {"post": post}


@given(
    st.lists(
        st.lists(st.sampled_from(["0.1", "0.5", "0.9", "0 poison", 7]), max_size=4),
        min_size=1,
        max_size=4,
    )
)
def test_chunks_that_are_served_together_each_get_what_they_get_alone(partitions):
    def timeless(keys, values):
        return [
            (key, json.loads(value) | {"at": 0}) for key, value in zip(keys, values, strict=True)
        ]

    router = Router(Sampler(Sampling(**QUIET)), 900_000)
    chunks = [Chunk("in", at, records(*posts), int) for at, posts in enumerate(partitions)]
    together = router.route_together(PIPELINE, chunks, STANDARD, None).records
    alone = [router.route(PIPELINE, chunk, STANDARD).records for chunk in chunks]
    for role, shared in together.items():
        assert timeless(*shared) == [record for own in alone for record in timeless(*own[role])]
