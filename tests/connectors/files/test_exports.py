"""What every export promises. A new one needs a sample in `exports.py`."""

import json
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from feedsift.connectors.files import json_scanner, read_labelled, read_posts, source
from feedsift.connectors.files.exports import EXPORTS
from feedsift.errors import FeedsiftError
from tests.connectors.files.exports import AT, SAMPLES, SENT, TASKS, TELEGRAM, TWEET, written
from tests.connectors.files.test_archive import zipped
from tests.fuzzing import altered, damaged, json_values

SAVED = {
    "plain": lambda name, text: (Path(name).name, text),
    "unnamed": lambda name, text: ("export", text),
    "Notepad": lambda name, text: (Path(name).name, text.replace("\n", "\r\n").encode("utf-8-sig")),
    "PowerShell": lambda name, text: (Path(name).name, text.encode("utf-16")),
    "zip": lambda name, text: ("export.zip", zipped({name: text, "media/1.jpg": b"\xff\xd8"})),
}
each_export = pytest.mark.parametrize("export", EXPORTS)


@each_export
@pytest.mark.parametrize("saved", SAVED)
def test_export_gives_its_posts_however_it_is_saved(read, export, saved):
    name, document, expected = SAMPLES[export]
    found = read(*SAVED[saved](name, written(name, document)))
    pairs = zip(found.posts, expected, strict=True)
    assert [{field: post.get(field) for field in some} for post, some in pairs] == expected
    assert len({post["id"] for post in found.posts}) == len(expected)
    assert found.problems == {}


@each_export
@settings(max_examples=30, derandomize=True)
@given(data=st.data())
def test_altered_or_damaged_export_is_read_or_refused(read, export, data):
    name, document, _ = SAMPLES[export]
    content = data.draw(
        altered(document).map(lambda changed: written(name, changed))
        | damaged(written(name, document).encode())
    )
    with suppress(FeedsiftError):
        assert all(isinstance(text, str) for text in read(Path(name).name, content).texts)


def test_all_of_a_telegram_accounts_chats_are_read_a_stretch_at_a_time(save):
    long = TELEGRAM | {"messages": [SENT | {"id": id, "text": "hi " * 200} for id in range(7500)]}
    left = {"list": [TELEGRAM | {"id": 71}]}
    account = {
        "about": "",
        "contacts": {"list": [{}]},
        "chats": {"list": [long]},
        "left_chats": left,
    }
    batches = list(read_posts(save("result.json", json.dumps(account))))
    assert max(len(rows.posts) for rows in batches) < 2000
    ids = [json.loads(post)["id"] for rows in batches for post in rows.posts]
    assert (len(set(ids)), ids[0], ids[-1]) == (7503, "telegram:70:0", "telegram:71:4")


def test_option_outranks_the_table(read):
    posts = read("a.json", json.dumps(TELEGRAM), author="from", conversation="wrapper.name").posts
    assert (posts[0]["author"], posts[0]["conversation"]) == ("Zoë", "Choir")
    post = read("a.json", json.dumps(TASKS[:1]), text="data.body").posts[0]
    assert (post["text"], post["labels"]) == ("Pay £5", ["scam", "spam"])


def test_label_studio_gives_the_last_answer_with_its_time_and_never_a_prediction(save):
    posts = read_labelled([save("tasks.json", json.dumps(TASKS))])
    yes, no = ({"scam": said, "spam": said} for said in (True, False))
    assert [post["labels"] for post in posts] == [yes, no, {}]
    assert posts[0]["labelled_at"] == AT


@pytest.mark.parametrize("indent", [None, 1])
def test_list_under_another_key_is_read_by_following_the_advice(read, indent):
    ads = [{"ad": {"name": "Oak", "photos": [{"alt": "Top"}, {"alt": "Leg"}]}}]
    content = json.dumps({"page": {"listings": ads}}, indent=indent)
    with pytest.raises(FeedsiftError, match=r'list "page\.listings", name that with --posts'):
        read("a.json", content)
    text = ["ad.name", "ad.photos[].alt"]
    assert read("a.json", content, posts="page.listings", text=text).texts == ["Oak\nTop\nLeg"]
    with pytest.raises(FeedsiftError, match='--posts: no list "ads" among "page"'):
        read("a.json", content, posts="ads")


def test_path_that_meets_the_wrong_type_costs_its_row_and_quotes_nothing(read):
    found = read("a.jsonl", '{"a": ["x", "y"]}\n{"a": "secret"}', text="join('', a)")
    assert (found.texts, list(found.problems)) == (["xy"], [2])
    assert "secret" not in found.problems[2]


@settings(max_examples=60, derandomize=True)
@given(
    st.lists(json_values, max_size=4), json_values, st.integers(2, 40), st.sampled_from([0, 999])
)
def test_scanner_finds_what_a_whole_parse_does(read, values, other, block, small):
    items = [{"text": "a", "value": value} for value in values]
    content = json.dumps({"before": other, "in": [{"ads": items, "after": 1.5e-7}] * 2})
    with (
        patch.object(source, "BLOCK_BYTES", block),
        patch.object(json_scanner, "MAX_POST_BYTES", small),
    ):
        found = read("a.json", content, posts="in.ads")
    assert found.posts == read("b.json", json.dumps(items * 2)).posts
    assert len(found.posts) == 2 * len(items)


def test_wrapper_whose_own_fields_are_too_large_is_refused(read):
    fields = {f"key{number}": "x" * 500_000 for number in range(10)}
    with pytest.raises(FeedsiftError, match="an item over 4 MiB"):
        read("a.json", json.dumps(fields | {"messages": []}, indent=1))


def test_chats_id_may_follow_its_messages(read):
    reordered = json.dumps(dict(reversed(TELEGRAM.items())))
    assert read("a.json", reordered).posts == read("b.json", json.dumps(TELEGRAM)).posts


def test_an_odd_first_item_does_not_hide_the_export(read):
    found = read("a.json", json.dumps([{"tweet": {}}, {"tweet": TWEET}]))
    assert ([post["id"] for post in found.posts], list(found.problems)) == (["x:11"], [1])
