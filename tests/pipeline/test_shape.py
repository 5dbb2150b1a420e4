"""Users' own records: text in several parts, turns with authors, and tombstones."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from feedsift.models.bundle import load_bundle
from feedsift.pipeline.decode import decode
from feedsift.pipeline.outputs import Chunk, Router
from feedsift.pipeline.sampling import Sampler
from feedsift.pipeline.shape import Shape
from feedsift.pipeline.step import Pipeline
from feedsift.settings import Settings
from feedsift.settings.stream import Input, Sampling
from feedsift.transport.inputs import shapes
from tests.streams.client import SCAM

AD = Shape({"text": ("title", "body.text", "body.footer")})
parts = st.none() | st.text(max_size=4)
bodies = st.fixed_dictionaries({}, optional={"text": parts, "footer": parts})


def batch_of(shape, *records):
    return decode([json.dumps(record).encode() for record in records], str, shape)


@given(st.fixed_dictionaries({}, optional={"title": parts, "body": st.none() | bodies}))
def test_the_text_is_the_parts_that_are_there_a_line_each(record):
    body = record.get("body") or {}
    given = record.get("title"), body.get("text"), body.get("footer")
    assert batch_of(AD, record).texts == ["\n".join(part for part in given if part)]


def test_a_part_of_the_wrong_type_is_named():
    [(_, reason)] = batch_of(AD, {"title": "a", "body": {"text": 7}}).rejected
    assert "$.body.text" in reason


def test_the_post_keeps_the_records_other_fields():
    record = {"title": "Sofa", "body": {"text": "Blue"}, "price": 20, "url": "https://a.example"}
    assert batch_of(AD, record).post(0) == record | {"id": "0", "text": "Sofa\nBlue"}


def test_a_field_named_text_may_be_one_of_the_parts():
    batch = batch_of(
        Shape({"text": ("title", "text")}), {"title": "a", "text": "b"}, {"title": "c"}
    )
    assert (batch.texts, batch.post(0)["text"]) == (["a\nb", "c"], "a\nb")


@pytest.mark.parametrize(
    "fields", [{"text": []}, {"id": ["a", "b"]}, {"text": ["body", "body.text"]}, {"text": ["a."]}]
)
def test_paths_that_cannot_work_are_refused(fields):
    with pytest.raises(ValidationError):
        Input(topic="ads", fields=fields)


@pytest.mark.parametrize("path", [None, "thread"])
def test_a_turn_of_context_is_a_text_or_an_object(path):
    turns = ["hello", {"author": "ann", "text": "mine", "at": 5}, {"author": 7, "text": "theirs"}]
    record = {"text": "now", "author": "ann", path or "context": turns}
    batch = batch_of(Shape(path and {"context": path}), record)
    assert batch.contexts == [["hello", "mine", "theirs"]]
    assert batch.threads[0].split() == ["mine", "now"]


@pytest.fixture(scope="module")
def route():
    settings = Settings(inputs=[{"topic": "ads", "id_prefix": "ad:"}, {"topic": "chat"}])
    pipeline, router = Pipeline(load_bundle(), settings.policy), Router(Sampler(Sampling()), 10**6)

    def serve(topic, key, value=None):
        chunk = Chunk(topic, 0, [value], int, lambda at: key)
        return router.route(pipeline, chunk, shapes(settings)[topic]).records

    return serve


def test_a_tombstone_on_a_users_topic_deletes_the_post_that_its_key_names(route):
    [flagged] = route("ads", b"7", json.dumps({"id": 7, "text": SCAM}).encode())["flagged"].keys
    written = {role: found for role, found in route("ads", b"7").items() if found.keys}
    assert written == {"review": ([flagged], [None])}


@pytest.mark.parametrize(
    ("topic", "key"),
    [("chat", None), ("chat", b"\0\0\0\0\1\2"), ("chat", b"author:ann"), ("feedsift.posts", b"7")],
)
def test_any_other_tombstone_is_a_dead_letter(route, topic, key):
    written = route(topic, key)
    assert (written["review"].keys, len(written["dead"].keys)) == ([], 1)
