import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import feedsift
from feedsift.cli.classify import app
from feedsift.console.api.arrays import MAX_ITEMS
from feedsift.pipeline.decode import decode
from feedsift.registry.publishing import Registry
from feedsift.schema import MAX_POST_BYTES
from feedsift.settings.policy import Policy

SCAM = "URGENT: your bank account is locked. Verify your card now at secure-bank-login.top/verify"
CHAT = "see you at the pub at six"


@pytest.fixture(scope="module")
def client(shared_console):
    return shared_console.client("ingest")


def test_posts_and_bare_texts_get_the_pipelines_plain_verdicts(client, shared_console):
    posts = [{"id": "a", "text": SCAM, "revision": 2}, {"text": CHAT}]
    answered = client.post("/v1/classify", json=[posts[0], CHAT]).json()
    batch = decode([json.dumps(post).encode() for post in posts], str)
    expected = map(json.loads, shared_console.backend.live.pipeline.run(batch).encode())
    assert [one | {"at": 0} for one in answered] == [one | {"at": 0} for one in expected]
    assert [(one["id"], one["action"]) for one in answered] == [("a", "flag"), ("1", "pass")]


def test_explain_adds_spans_that_count_code_points(client):
    text = f"😀😀 {SCAM}"
    (verdict,) = client.post("/v1/classify?explain=true", json=[text]).json()
    spans = [reason for reason in verdict["reasons"] if "start" in reason]
    assert spans
    assert all(text[span["start"] : span["end"]] == span["text"] for span in spans)


@pytest.mark.parametrize(
    "bad",
    [
        b"7",
        b"null",
        b"[]",
        b'{"txet": "a"}',
        b'{"text": 7}',
        b'{"text": "half an emoji \\ud83d"}',
        b'{"text": "\xff"}',
        b'{"text": "a", "weight": NaN}',
        b'{"text": "a", "deep": %b}' % (b"[" * 200 + b"]" * 200),
        b'"%b"' % (b"a" * MAX_POST_BYTES),
    ],
    ids=lambda bad: repr(bad[:30]),
)
@pytest.mark.parametrize("path", ["/v1/classify", "/v1/posts", "/v1/reports", "/v1/labels"])
def test_a_bad_item_gets_its_own_error_and_its_neighbours_are_served(shared_console, path, bad):
    good = b'{"id": "%b", "text": "hello \\u00e9", "labels": {"scam": false}}'
    body = b"[%b, %b, %b]" % (good % b"first", bad, good % b"last")
    first, refused, last = shared_console.client().post(path, content=body).json()
    assert (first["id"], list(refused), last["id"]) == ("first", ["error"], "last")


@pytest.mark.parametrize(
    "body", [b"", b"{}", b'"a"', b'[{"text": ', b"[1,]", b"[" * 100_000], ids=len
)
def test_a_body_that_is_no_array_is_refused_whole(client, body):
    response = client.post("/v1/classify", content=body)
    assert response.status_code == 400
    assert re.search("JSON array|nested too deeply", response.json()["detail"])


def test_the_largest_batch_keeps_its_order_and_one_more_is_refused(client):
    items = [None if position % 997 == 0 else "hi" for position in range(MAX_ITEMS)]
    answered = client.post("/v1/classify", json=items).json()
    assert [one.get("id") for one in answered] == [item and str(n) for n, item in enumerate(items)]
    response = client.post("/v1/classify", json=[*items, "hi"])
    assert (response.status_code, "10,000 items" in response.text) == (413, True)


_values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(st.characters()),
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.sampled_from(["id", "text", "context"]), inner)
    ),
    max_leaves=5,
)


@settings(max_examples=50)
@given(st.lists(_values, max_size=5))
def test_any_array_gets_one_answer_for_each_item(client, items):
    answered = client.post("/v1/classify", content=json.dumps(items)).json()
    assert len(answered) == len(items)
    assert all(("error" in one) != ("scores" in one) for one in answered)


def test_a_large_batch_holds_up_no_other_request(client, shared_console, monkeypatch):
    pipeline = shared_console.backend.live.pipeline
    run, started, released = pipeline.run, threading.Event(), threading.Event()

    def stalling(batch, budget_s):
        if len(batch) > 1:
            started.set()
            assert released.wait(30)
        return run(batch, budget_s)

    monkeypatch.setattr(pipeline, "run", stalling)
    with ThreadPoolExecutor(1) as thread:
        large = thread.submit(client.post, "/v1/classify", json=[CHAT] * 500)
        started.wait(30)
        assert client.post("/v1/classify", json=[CHAT]).is_success
        released.set()
        assert len(large.result().json()) == 500


def test_it_follows_the_live_policy(client, shared_console, eventually):
    with Registry(shared_console.settings) as registry:
        registry.apply_policy(Policy(block_domains={"blocked.com"}))
    texts = ["lunch menu at blocked.com"]
    eventually(lambda: client.post("/v1/classify", json=texts).json()[0]["by"] == "rule")


def test_an_answer_decides_its_campaigns_later_posts_until_it_is_undone(console, eventually):
    text = "Hi {}, the photos from our walk on Sunday are at family-album.org"
    moderator = console.client("moderator")

    def verdict():
        return moderator.post("/v1/classify", json=[text.format("Bob")]).json()[0]

    before = verdict()
    assert before["by"] == "model"
    (post_id,) = console.stock([text.format("Anna")])
    given = {"id": post_id, "labels": {"scam": True}, "answer": {"id": "a-1"}}
    moderator.post("/v1/labels", json=[given])
    eventually(lambda: verdict().get("answer") == "a-1")
    assert (verdict()["action"], verdict()["by"]) == ("flag", "moderator")
    moderator.post("/v1/labels/undo", json=[{"id": post_id, "answer": "a-1"}])
    eventually(lambda: verdict() | {"at": 0} == before | {"at": 0})


def test_the_description_holds_the_real_schemas_and_every_one_that_it_names(client):
    response = client.get("/openapi.json")
    schemas = response.json()["components"]["schemas"]
    assert set(re.findall(r'"#/components/schemas/(.*?)"', response.text)) <= schemas.keys()
    assert schemas["Post"]["required"] == ["text"]
    (verdict,) = client.post("/v1/classify", json=[CHAT]).json()
    assert set(schemas["Verdict"]["required"]) == verdict.keys()


def test_earlier_turns_count_as_they_do_in_python_and_the_command(client, tmp_path):
    earlier = {"text": SCAM, "author": "sam"}
    posts = [
        {"text": "go on then", "author": "sam", "context": [earlier]},
        {"text": "Who is this?", "author": "vic", "context": [earlier]},
        {"text": "Careful, everyone, this one is fake", "author": "sam", "context": [SCAM]},
    ]
    (path := tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, posts)))
    printed = CliRunner().invoke(app, [str(path)]).stdout.splitlines()
    in_python = feedsift.load().classify(posts)
    assert [one["action"] for one in in_python] == ["flag", "pass", "pass"]
    for verdicts in (client.post("/v1/classify", json=posts).json(), map(json.loads, printed)):
        assert [one["scores"] for one in verdicts] == [one["scores"] for one in in_python]


def test_a_turn_is_scored_with_its_authors_earlier_turns_of_the_same_request(client):
    scam, later = ({"conversation": "a", "author": "sam", "text": text} for text in (SCAM, "ok"))
    assert client.post("/v1/classify", json=[scam, later]).json()[1]["action"] == "flag"
    assert client.post("/v1/classify", json=[later]).json()[0]["action"] == "pass"
