import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from feedsift.connectors.bluesky.events import change_of, read_event
from feedsift.connectors.changes import Change

POST_ID = "bluesky:at://did:plc:ann/app.bsky.feed.post/3k"
LINK = "https://example.com/a/long/path"


def change(operation="create", rev="3mptbypcq372f", collection="app.bsky.feed.post", **record):
    commit = {"rev": rev, "operation": operation, "collection": collection, "rkey": "3k"}
    if record:
        commit["record"] = record
    event = {"did": "did:plc:ann", "time_us": 5, "kind": "commit", "commit": commit}
    return change_of(read_event(json.dumps(event)))


def facet(start, end):
    return {"index": {"byteStart": start, "byteEnd": end}, "features": [{"uri": LINK}]}


def test_reply_becomes_a_post_that_names_its_parent():
    reply = {"parent": {"uri": "at://did:plc:bo/app.bsky.feed.post/3j"}}
    found = change(text="hi", createdAt="2027-01-02T08:00:00Z", reply=reply)
    assert found.parent == "bluesky:at://did:plc:bo/app.bsky.feed.post/3j"
    assert found.post == {
        "id": POST_ID,
        "text": "hi",
        "source": "bluesky",
        "author": "did:plc:ann",
        "created_at": "2027-01-02T08:00:00Z",
    }


@pytest.mark.parametrize(
    ("record", "words"),
    [
        ({"text": "é example.com/a/l... ok", "facets": [facet(3, 21)]}, f"é {LINK} ok"),
        ({"text": "bank.test now", "facets": [facet(0, 9)]}, f"bank.test {LINK} now"),
        ({"text": "see", "embed": {"external": {"uri": LINK}}}, f"see {LINK}"),
        ({"text": "", "embed": {"media": {"external": {"uri": LINK}}}}, LINK),
        ({"text": LINK, "embed": {"external": {"uri": LINK}}}, LINK),
        ({"text": "still read", "facets": "odd"}, "still read"),
        ({"text": "hi", "createdAt": 5, "facets": [facet(9, 9)]}, f"hi {LINK}"),
    ],
)
def test_text_holds_the_full_links(record, words):
    assert change(**record).post["text"].split() == words.split()


@given(st.text("aé😀 ", max_size=8), st.lists(st.tuples(st.integers(-2, 30), st.integers(-2, 30))))
def test_no_facet_loses_its_link_or_the_words(text, spans):
    found = change(text=text, facets=[facet(*span) for span in spans]).post["text"]
    assert found.split().count(LINK) == len(spans)
    assert "".join(found.replace(LINK, "").split()) == "".join(text.split())


def test_edits_have_rising_revisions_that_a_replay_repeats():
    first, again, second = (
        change("update", rev, text="hi").post["revision"]
        for rev in ("3mptbypcq372f", "3mptbypcq372f", "3mptbypluud2a")
    )
    assert 0 < first == again < second < 2**53


def test_delete_names_the_post_and_other_events_change_nothing():
    assert change("delete") == Change(deleted=POST_ID)
    assert change("delete", collection="app.bsky.feed.like") == Change()
    assert change_of(read_event('{"did":"d","time_us":1,"kind":"identity"}')) == Change()


@pytest.mark.parametrize("raw", ["", "[]", '{"did":"d"}', '{"x":' + "[" * 100_000])
def test_other_input_is_a_value_error(raw):
    with pytest.raises(ValueError, match=r"\w"):
        read_event(raw)


@pytest.mark.parametrize(
    ("status", "deleted"),
    [("deleted", True), ("takendown", True), ("deactivated", False), (None, False), ([], False)],
)
def test_an_account_that_is_gone_deletes_its_authors_posts(status, deleted):
    event = {"did": "did:plc:ann", "time_us": 5, "kind": "account", "account": {"status": status}}
    found = change_of(read_event(json.dumps(event)))
    assert found == Change(deleted="author:did:plc:ann" if deleted else None)


def embed(kind, **fields):
    return {"$type": f"app.bsky.embed.{kind}", **fields}


CARD = embed("external", external={"uri": LINK, "title": "Title", "description": "More"})
QUOTE = embed("record", record={"uri": "at://did:plc:bo/app.bsky.feed.post/3j"})
PICTURES = [{"alt": "A cat"}, {"alt": ""}]


@pytest.mark.parametrize(
    ("attached", "text", "media"),
    [
        (CARD, f"hi {LINK}\n¶ Title\nMore\n{LINK}", None),
        (embed("images", images=PICTURES), "hi\n¶ A cat", ["image"] * 2),
        (embed("gallery", items=PICTURES), "hi\n¶ A cat", ["image"] * 2),
        (embed("video#main", video={}, alt="A dog"), "hi\n¶ A dog", ["video"]),
        (embed("recordWithMedia", record=QUOTE, media=embed("video")), "hi", ["video"]),
        (embed("images", images=[], external=CARD["external"]), "hi", None),
        (embed("unheardOf", external=CARD["external"]), "hi", None),
    ],
)
def test_an_embed_is_read_by_its_type(attached, text, media):
    post = change(text="hi", embed=attached).post
    assert (post["text"], post.get("media")) == (text, media)


@pytest.mark.parametrize("attached", [QUOTE, embed("recordWithMedia", record=QUOTE, media=CARD)])
def test_a_quote_names_the_quoted_post(attached):
    assert change(text="hi", embed=attached).quoted == f"bluesky:{QUOTE['record']['uri']}"


NAMES = st.sampled_from(["media", "record", "images", "uri", "$type", "index", "features", "alt"])
ODD = st.recursive(
    st.none() | st.integers() | st.text("ab", max_size=2),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=5,
)


@given(st.dictionaries(NAMES, ODD, max_size=2), ODD)
def test_nothing_odd_in_a_record_hides_a_link(unknown, odd):
    card = embed("external", external=unknown | {"uri": "https://card.example", "title": odd})
    found = change(text="see", facets=[odd, facet(0, 3)], embed=unknown | card, reply=odd)
    assert {LINK, "https://card.example"} <= set(found.post["text"].split())
