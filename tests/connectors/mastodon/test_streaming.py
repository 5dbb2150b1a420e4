import time

from feedsift.connectors.cursor import SAVE_S
from feedsift.connectors.mastodon.server import VIEW_FEEDS


def asked(server, path):
    return [query for asked_path, query in server.requests if asked_path == path]


def test_stream_on_another_host_with_edits_deletes_and_a_closed_timeline(
    service, connect, settings, stored, arrived, eventually
):
    server, streaming = service("mastodon"), service("mastodon")
    server.streaming_address, server.timeline_status = streaming.address, 422
    process = connect("mastodon", server.options | {"stream": "hashtag", "tag": "#crypto"})
    status = streaming.publish('<p>Claim <a href="https://bad.example/win">here</a></p>')
    streaming.event("update", status)
    streaming.event("update", "{")
    edit = {"content": "<p>Sorry</p>", "edited_at": "2027-01-02T09:00:00Z"}
    streaming.event("status.update", status | edit)
    streaming.event("delete", status["id"])

    arrived(1, "review")
    assert stored(settings, "review") == [(f"mastodon:{status['id']}", None)]
    posts = sorted(arrived(2), key=lambda post: post.get("revision", 0))
    assert [post["text"] for post in posts] == ["Claim here https://bad.example/win", "Sorry"]
    assert len(arrived(1, "dead")) == 1
    assert asked(streaming, "/api/v1/streaming") == [{"stream": "hashtag", "tag": "crypto"}]
    assert eventually(lambda: "cannot be fetched" in process.log())
    assert asked(server, "/api/v1/timelines/tag/crypto")

    streaming.send({"error": "Access token does not cover required scopes"})
    assert process.wait() == 1
    assert "does not cover required scopes" in process.log()


def test_live_posts_do_not_move_the_cursor_past_a_gap_that_is_still_open(
    service, connect, settings, stored, arrived, eventually
):
    server = service("mastodon")
    first = connect("mastodon", server.options)
    server.offer(["early"])
    arrived(1)
    server.timeline_status = 429
    missed = [f"missed {number}" for number in range(100)]
    for text in missed:
        server.publish(text)
    server.cut()
    eventually(lambda: "HTTP 429" in first.log())
    server.offer(["live"])
    arrived(2)
    time.sleep(1.5 * SAVE_S)
    first.kill()

    server.timeline_status = 200
    connect("mastodon", server.options)
    assert eventually(lambda: set(missed) <= {post["text"] for _, post in stored(settings)})


def test_status_with_a_lower_id_that_came_late_is_fetched_once(service, connect, arrived):
    server = service("mastodon")
    connect("mastodon", server.options)
    server.publish("slow to fan out")
    server.offer(["quick"])
    arrived(1)
    server.cut()
    assert sorted(post["text"] for post in arrived(2)) == ["quick", "slow to fan out"]


def test_wrong_token_ends_with_advice(service, launch, environment):
    process = launch("mastodon", service("mastodon").options | {"token": "stale"}, environment)
    assert process.wait() == 1
    assert "refuses the token" in process.log()


def test_mentions_come_from_the_user_stream_and_from_its_gap(service, connect, arrived, eventually):
    server = service("mastodon")
    connect("mastodon", server.options | {"stream": "user"})
    eventually(lambda: asked(server, "/api/v1/notifications"))
    server.offer(["at home"])
    server.event("notification", server.notify("favourite", "my own"))
    server.event("notification", server.notify("mention", "live"))
    arrived(2)
    server.notify("mention", "missed")
    server.cut()
    assert sorted(post["text"] for post in arrived(3)) == ["at home", "live", "missed"]


def test_a_quiet_stream_is_healthy_until_its_timeline_has_what_it_did_not_send(
    service, connect, arrived, faults, eventually
):
    server = service("mastodon")
    process = connect("mastodon", server.options | {"silence_s": 0.2})
    eventually(lambda: len(asked(server, "/api/v1/timelines/public")) > 3)
    assert (len(asked(server, "/api/v1/streaming")), faults()) == (1, "")

    server.publish("never streamed")
    assert arrived(1)[0]["text"] == "never streamed"
    assert "silent for 0.2 s" in process.log()
    assert eventually(lambda: not faults())


def test_a_disabled_feed_is_a_fault_until_the_account_may_read_it(
    service, launch, environment, faults, eventually
):
    server = service("mastodon")
    server.access = {"live_feeds": {"local": "authenticated", "remote": "disabled"}}
    launch("mastodon", server.options, environment)
    assert eventually(lambda: "disabled this feed for remote posts" in faults())
    server.permissions |= VIEW_FEEDS
    server.cut()
    assert eventually(lambda: not faults())
