import json
from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from feedsift.connectors.changes import Change
from feedsift.connectors.mastodon.statuses import change_of, plain_text, read_event

STATUS = {"id": "11", "content": "<p>hi</p>", "account": {"acct": "ann@example.org"}}
SHORTENED = (
    '<a href="https://example.com/long/path?a=1&amp;b=2" rel="nofollow">'
    '<span class="invisible">https://</span><span class="ellipsis">example.com/long</span>'
    '<span class="invisible">/path?a=1&amp;b=2</span></a>'
)


def change(event="update", **fields):
    payload = json.dumps(STATUS | fields)
    return change_of(read_event(json.dumps({"event": event, "payload": payload})))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (f"<p>See {SHORTENED} now</p>", "See https://example.com/long/path?a=1&b=2 now"),
        ('<a href="https://evil.test/">bank.test</a>!', "bank.test https://evil.test/ !"),
        ('<a href="https://m.test/@bo" class="mention">@<span>bo</span></a> hi', "@bo hi"),
        ('<a href="https://m.test/tags/caf%C3%A9">#<span>Café</span></a>', "#Café"),
        ('<a href="https://evil.test/x" class="mention">@bo</a>', "@bo https://evil.test/x"),
        ("<p>a<br />b</p><p>c &lt;b&gt; &#39;</p>", "a b c <b> '"),
        ('<a href="https://evil.test/">open', "open https://evil.test/"),
    ],
)
def test_html_becomes_text_with_its_links(content, words):
    assert plain_text(content).split() == words.split()


@given(st.text(st.characters(categories=("L", "N", "P", "S", "Zs"))))
def test_escaped_text_comes_back_as_it_was(text):
    assert plain_text(f"<p>{escape(text)}</p>") == text.strip()


def test_reply_with_a_warning_becomes_one_post():
    found = change(spoiler_text="Money", in_reply_to_id="10")
    assert (found.post["id"], found.parent) == ("mastodon:11", "mastodon:10")
    assert (found.post["text"], found.post["author"]) == ("Money\nhi", "ann@example.org")
    assert "revision" not in found.post


def test_edit_has_its_time_as_its_revision():
    edit = change("status.update", edited_at="2027-01-02T08:00:00.120Z")
    assert edit.post["revision"] == 1798876800120


def test_boost_is_the_post_that_it_repeats():
    assert change(id="12", content="", reblog=STATUS) == change()


def test_delete_names_the_post_and_other_events_change_nothing():
    assert change_of(read_event('{"event":"delete","payload":"11"}')).deleted == "mastodon:11"
    assert change("announcement") == Change()


def test_card_alt_texts_and_poll_options_are_parts():
    post = change(
        card={"url": "https://a.example/", "title": "Title", "description": None},
        media_attachments=[{"type": "gifv", "description": "A cat"}, {"type": "unknown"}, None],
        poll={"options": [{"title": "Yes"}, {"title": "No"}]},
    ).post
    parts = ["hi https://a.example/", "Title\nhttps://a.example/", "A cat", "Yes", "No"]
    assert (post["text"].split("\n¶ "), post["media"]) == (parts, ["video", "file"])


@pytest.mark.parametrize("odd", [7, "x", [], [7], {"options": 7, "url": 7, "quoted_status": 7}])
def test_odd_fields_leave_the_words(odd):
    assert change(card=odd, media_attachments=odd, poll=odd, quote=odd) == change()


@pytest.mark.parametrize(
    ("quote", "context"),
    [
        ({"state": "accepted", "quoted_status": STATUS | {"content": "Send $5"}}, ["Send $5"]),
        (STATUS | {"content": "Send $5"}, ["Send $5"]),
        ({"state": "pending", "quoted_status": None}, None),
    ],
)
def test_a_quoted_status_is_context_and_not_the_authors_text(quote, context):
    post = change(quote=quote).post
    assert (post["text"], post.get("context")) == ("hi", context)


def test_only_a_status_that_was_written_to_the_user_is_taken_from_a_notification():
    assert change("notification", id="3", type="mention", status=STATUS) == change()
    assert change("notification", id="3", type="favourite", status=STATUS) == Change()
    assert change("notification", id="3", type="mention", status=None) == Change()
