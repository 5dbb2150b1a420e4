import httpx
import pytest

from feedsift.review.history import read_verdict
from tests.streams import client


@pytest.fixture
def hook(service):
    server = service("mastodon_webhook")

    def post(*event, **changes):
        headers, body = server.signed(*event)
        request = {"headers": headers, "content": body} | changes
        return httpx.post(server.url, **request, trust_env=False, timeout=60).status_code

    server.post = post
    return server


def test_only_signed_public_statuses_and_reports_get_in(hook, connect, settings, stored):
    process = connect("mastodon_webhook", hook.options)
    first, direct = hook.status("I lost my wallet"), hook.status("psst", visibility="direct")
    reply = hook.status("DM me", in_reply_to_id=first["id"], visibility="unlisted")
    edit = first | {"content": "Found it", "edited_at": "2027-01-02T09:00:00Z"}
    report = {"statuses": [direct], "account": {"email": "ann@example.org", "note": "x" * 200_000}}

    assert hook.post("status.created", first, "another secret") == 401
    assert hook.post("status.created", first, headers={}) == 401
    assert hook.post("status.created", first, content=b"{}") == 401
    assert hook.post("status.created", "filled in by a template") == 400
    for call in [
        *(("status.created", status) for status in (first, reply, direct)),
        ("status.updated", edit),
        ("account.created", {"id": "1"}),
        ("report.created", {"statuses": []}),
        ("report.created", report),
    ]:
        assert hook.post(*call) == 200

    posts = {post["text"]: post for _, post in stored(settings)}
    assert posts.keys() == {"I lost my wallet", "DM me", "Found it"}
    assert posts["DM me"]["context"] == ["I lost my wallet"]
    assert posts["Found it"]["id"] == f"mastodon:{first['id']}"
    [record] = client.records(settings, "review")
    reported = read_verdict(record.value)
    assert (reported.why, reported.post["text"]) == ("report", "psst")
    assert "scam" in reported.scores
    assert b"example.org" not in record.value
    assert "use no payload template" in process.log()


def test_private_statuses_are_scored_only_if_asked_for(hook, connect, arrived):
    connect("mastodon_webhook", hook.options | {"private": True})
    assert hook.post("status.created", hook.status("psst", visibility="direct")) == 200
    assert arrived(1)[0]["text"] == "psst"
