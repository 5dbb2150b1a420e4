import signal

from feedsift.connectors.bluesky.jetstream import OVERLAP
from harness.services.feeds import COLLECTION

DAY_US = 86_400_000_000


def test_replies_edits_deletes_and_junk(service, connect, settings, stored, arrived):
    feed = service("bluesky")
    connect("bluesky", feed.options)
    feed.commit("create", "a", {"text": "I lost my wallet"})
    feed.send(b"\xff not JSON")
    feed.commit("create", "junk", {"text": 7})
    feed.commit("create", "b", {"text": "DM me", "reply": {"parent": {"uri": feed.uri("a")}}})
    feed.commit("update", "a", {"text": "I found it"})
    feed.commit("delete", "b")

    arrived(1, "review")
    assert stored(settings, "review") == [(f"bluesky:{feed.uri('b')}", None)]
    posts = {post["text"]: post for post in arrived(3)}
    assert posts["DM me"]["context"] == ["I lost my wallet"]
    assert posts["I found it"]["id"] == posts["I lost my wallet"]["id"]
    assert posts["I found it"]["revision"] > 0
    assert [letter["topic"] for letter in arrived(2, "dead")] == ["connect:bluesky"] * 2
    assert feed.requests[0][1]["wantedCollections"] == COLLECTION


def test_resumes_before_the_last_event_and_says_when_that_is_too_old(
    service, connect, arrived, eventually
):
    feed = service("bluesky")
    feed.now_us -= 5 * DAY_US
    first = connect("bluesky", feed.options)
    feed.offer(["one", "two", "three"])
    arrived(3)
    first.send_signal(signal.SIGTERM)
    assert first.wait() == 0

    feed.refuses_cursors, back = True, str(feed.now_us - OVERLAP)
    second = connect("bluesky", feed.options)
    assert [query.get("cursor") for _, query in feed.requests] == [None, back, None]
    feed.now_us += 5 * DAY_US
    feed.offer(["four"])
    assert "four" in [post["text"] for post in arrived(4)]
    assert eventually(lambda: "no events of the 7,200 minutes" in second.log())


def test_events_that_were_overtaken_are_replayed_and_the_rest_not_sent_again(
    service, connect, arrived
):
    feed = service("bluesky")
    connect("bluesky", feed.options)
    feed.offer(["seen"])
    arrived(1)
    feed.flowing.clear()
    feed.now_us -= 3_000_000
    feed.offer(["overtaken"])
    feed.times.sort()  # a replay is in order
    feed.frames.reverse()
    feed.cut()
    feed.flowing.set()
    feed.now_us += 4_000_000
    feed.offer(["next"])
    assert sorted(post["text"] for post in arrived(3)) == ["next", "overtaken", "seen"]


def test_a_stream_that_is_silent_from_the_start_is_reported_until_its_gap_is_filled(
    service, connect, arrived, faults, eventually
):
    feed = service("bluesky")
    feed.flowing.clear()
    feed.now_us += 60_000_000  # the connector takes a while to start
    connect("bluesky", feed.options | {"silence_s": 1.5})
    feed.offer(["held back"])
    assert eventually(lambda: "sends nothing new" in faults())
    assert eventually(lambda: len(feed.requests) > 1)

    feed.flowing.set()
    assert arrived(1)[0]["text"] == "held back"
    assert eventually(lambda: feed.offer(["live"]) or not faults())
