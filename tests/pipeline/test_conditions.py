"""Rules on fields and scores."""

import json
from functools import cache

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from feedsift.errors import describe
from feedsift.pipeline.decode import decode
from feedsift.pipeline.shape import Shape
from feedsift.pipeline.step import Pipeline
from feedsift.settings.policy import Policy
from tests.pipeline.fixed import judge, pipeline, records

AD = {
    "text": "0.3 a bike",
    "author": "ana",
    "price": 120,
    "usual": 400.5,
    "title": "Gift card",
    "tags": ["new", 7],
    "seller": {"age_days": 1, "verified": False, "id": 2**62 + 1},
}


def rule(when, action="flag", name="cheap", **more):
    return {"name": name, "when": when, "action": action, **more}


@cache
def bundle():
    return pipeline().bundle


def meets(when, *posts):
    ruled = Pipeline(bundle(), Policy(thresholds={"scam": {}}, rules=[rule(when)]))
    return list(map(bool, ruled.run(decode(records(*posts), str)).actions))


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        ("price < 200 and seller.age_days < 2 and scores.scam > 0.2", True),
        ("price < 200 and scores.scam > 0.3", False),
        ("0.2 < scores.scam < 1 and scores.scam < scores.sarcasm", True),
        ("-1 < price <= 120.0 < usual", True),
        ("price > 500 or not seller.verified", True),
        ("seller.verified == false  # not yet\n and author != 'bo'", True),
        ("author in ['ana', 'bo'] and price not in (1, 2.5)", True),
        ("'card' in title and 'new' in tags and 7 in tags and 'bike' in text", True),
        ("'gift' in title", False),
        (f"seller.id == {2**62}", False),
        (f"seller.id == {2**62 + 1}", True),
        ("price < 200 or missing == 1", False),
        ("not missing == 1", False),
        ("not (price > 500 and title > 3)", False),
        ("title != 3", False),
        ("seller.verified == 0", False),
        ("price.amount not in [1]", False),
        ("'id' in seller or seller.age_days == 1", False),
        ("not scores.unlearnt > 0.5", False),
    ],
)
def test_what_a_condition_means(when, expected):
    assert meets(when, AD) == [expected]


def test_one_odd_record_does_not_change_its_neighbours_or_other_rules():
    prices = [b"1", b"900", b'"1"', b"null", b"true", b"[1]", b"1e999", b"9" * 400, b"0.5"]
    raw = [b'{"text": "0 a", "new": true, "price": %b}' % price for price in prices]
    rules = [rule("not price > 200"), rule("new", "review", "new")]
    verdicts = pipeline(rules=rules).run(decode(raw, str))
    assert verdicts.actions.tolist() == [2, 1, 1, 1, 1, 1, 1, 1, 2]


def test_an_inputs_mapped_fields_and_its_own_paths_are_both_there():
    shape = Shape({"text": "ad.body", "author": "ad.user"}, source="market")
    batch = decode(records({"ad": {"body": "0 a bike", "user": "ana", "price": 5}}), str, shape)
    when = "source == 'market' and author == 'ana' and ad.user == 'ana' and ad.price == 5"
    [verdict] = pipeline(rules=[rule(when)]).run(batch).encode(reasons=True)
    assert json.loads(verdict)["reasons"] == [{"rule": "the rule cheap applies"}]


@pytest.mark.parametrize(
    ("text", "met", "outcome"),
    [
        ("0.9", ["pass"], ("pass", "rule")),
        ("0.1", ["allow"], ("pass", "model")),
        ("0.1", ["review"], ("review", "rule")),
        ("0.9", ["review"], ("flag", "model")),
        ("0.9", ["review", "allow"], ("review", "rule")),
        ("0.1", ["flag", "review", "allow"], ("flag", "rule")),
        ("0.1 evil.top", ["allow"], ("flag", "rule")),
    ],
)
def test_flag_beats_review_beats_allow_and_review_only_raises_a_pass(text, met, outcome):
    rules = [rule("price < 200", action, action) for action in met]
    [verdict] = judge(AD | {"text": text}, rules=rules, block_domains=["evil.top"])
    assert (verdict["action"], verdict["by"]) == outcome


def test_a_rule_in_shadow_is_named_and_changes_nothing():
    rules = [rule("price < 200", shadow=True), rule("price < 150", name="cheaper", shadow=True)]
    met, other = judge(AD, AD | {"price": 900}, rules=rules)
    assert (met["action"], met["by"], met["shadow_rules"]) == (
        "pass",
        "model",
        ["cheap", "cheaper"],
    )
    assert "shadow" not in met
    assert "shadow_rules" not in other


@pytest.mark.parametrize(
    ("when", "cause"),
    [
        ("", "give a condition"),
        ("price = 3", "cannot be read"),
        ("price < 3 && new", "cannot be read at `& new`"),
        ("price <", "at its end"),
        ("len(title) > 3", "`len(title)`: a rule has only"),
        ("title.lower() == 'a'", "a rule has only"),
        ("price * 2 > 3", "a rule has only"),
        ("tags[0] == 1", "a rule has only"),
        ("[a for a in tags]", "a rule has only"),
        ("price == null", "missing field"),
        ("new is True", "write =="),
        ("1 < 2", "names no field"),
        ("scores.scam == 'high'", "cannot be compared"),
        ("scores.scam", "cannot be compared"),
        ("scores > 1", "such as scores.scam"),
        ("country in [US, 'GB']", "strings in quotes"),
        ("not " * 17 + "new", "nested"),
        ("-" * 1900 + "a", "nested"),
        ("new or " * 300 + "new", "2,000 characters"),
    ],
)
def test_a_bad_condition_is_refused_with_its_cause(when, cause):
    with pytest.raises(ValidationError) as caught:
        Policy(rules=[rule(when)])
    assert describe(caught.value).startswith("rules.0.when: ")
    assert cause in describe(caught.value)


def test_two_rules_cannot_share_a_name():
    with pytest.raises(ValidationError, match='two rules are named "cheap"'):
        Policy(rules=[rule("a"), rule("b")])


SIDES = st.sampled_from(["author", "scores.scam", "1", "0.5", "'x'", "true", "[1]"])
FIELDS = st.sampled_from(["a", "b", "b.c"])
SIGNS = st.sampled_from(["<", ">=", "==", "!=", "in", "not in"])
JOINTS = st.sampled_from(["({}) and ({})", "({}) or ({})", "not (({}) and ({}))"])
WHENS = st.recursive(
    st.tuples(FIELDS | SIDES, SIGNS, FIELDS | SIDES).map(" ".join),
    lambda inner: st.builds(str.format, JOINTS, inner, inner),
    max_leaves=3,
)
VALUES = st.sampled_from([None, 1, 0.25, "x", True, [1, "x"], {"c": 1}, {"c": "x"}])


@settings(max_examples=60)
@given(WHENS, st.lists(st.tuples(st.sampled_from("01"), VALUES, VALUES), min_size=1, max_size=5))
def test_a_post_meets_a_rule_whatever_else_is_in_its_batch(when, rows):
    posts = [{"text": text, "a": a, "b": b} for text, a, b in rows]
    try:
        together = meets(when, *posts)
    except ValidationError:
        reject()
    assert together == [meets(when, post)[0] for post in posts]
