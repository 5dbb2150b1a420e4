import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from feedsift.connectors.files import Layout
from feedsift.connectors.files.fields import Fields
from feedsift.connectors.files.table import Records
from feedsift.pipeline.decode import decode
from feedsift.pipeline.shape import Shape

NAMES = ["body", "msg_id", "context", "sender", "date", "title", "note"]
CELLS = st.text("a 0", max_size=2)
COLUMN = st.tuples(CELLS, CELLS) | st.tuples(st.integers(0, 9), st.none() | CELLS)


@given(st.fixed_dictionaries(dict.fromkeys(NAMES[1:], COLUMN)), st.tuples(CELLS, st.integers(0, 9)))
def test_columns_give_the_same_posts_as_their_rows(columns, texts):
    columns["body"] = texts
    fields = Fields(NAMES, Layout())
    assert msgspec.to_builtins(list(fields.posts(columns))) == list(
        map(fields.post, Records(columns))
    )


def test_column_name_that_json_must_escape_travels_on(read):
    assert read("a.csv", 'text,"5"" tall"\nhi,1\n').posts == [{"text": "hi", '5" tall': "1"}]


@pytest.mark.parametrize("body", ["body", "text", "Description", "selftext"])
def test_title_is_scored_with_its_body_and_that_is_said(read, body):
    found = read("ads.csv", f"{body},Title,price\nSeats six,Oak table,5\n,Pine shelf,6\n")
    assert found.texts == ["Oak table\nSeats six", "Pine shelf"]
    assert set(found.notes) == {f'scored together: "Title", "{body}"'}
    assert read("ads.csv", f"{body},Title\nSeats six,Oak table", text=body).texts == ["Seats six"]


@settings(derandomize=True)
@given(st.lists(st.dictionaries(st.sampled_from("ab"), st.none() | CELLS), max_size=4))
def test_file_and_topic_join_their_texts_alike(read, records):
    lines = [msgspec.json.encode({"p": each}) for each in [{"a": "1", "b": "2"}, *records]]
    topic = decode(lines, str, Shape({"text": ["p.b", "p.a"]})).texts
    found = read("a.jsonl", b"\n".join(lines), text=["p.b", "p.a"])
    # Unlike a topic, a file says so when a record has none of the paths.
    assert list(filter(None, found.texts)) == list(filter(None, topic))


def test_post_keeps_its_text_and_its_unscored_title_is_named(read):
    found = read("a.jsonl", '{"title": "Oak", "text": "Seats six"}')
    assert found.texts == ["Seats six"]
    assert "--text title --text text" in found.notes[0]


def test_author_that_is_an_object_goes_by_its_id(read):
    assert (
        read("a.json", '[{"body": "a", "author": {"name": "z", "id": 4}}]').posts[0]["author"]
        == "4"
    )
