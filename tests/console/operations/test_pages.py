import json
from itertools import count

from playwright.sync_api import expect

from feedsift.health.presence import Presence
from feedsift.pipeline.dead import dead_letter
from feedsift.review.store import set_counters
from harness.services import variables
from tests.connectors.webhook.test_sink import endpoint, flag  # noqa: F401
from tests.streams.client import ids, post, read, records, send

MARKUP = "<img src=x onerror=alert(1)>"


def test_the_status_page_notices_by_itself_that_the_workers_stopped(console, open_page):
    with Presence(console.settings, "worker") as worker:
        worker.ready, worker.model = True, "abc123"
        worker.details["device"] = "cuda:0"
        page = open_page("status", role="metrics")
        expect(page.get_by_text("The workers are keeping up.")).to_be_visible()
        expect(page.get_by_role("region", name="Processes")).to_contain_text("abc123")
        expect(page.get_by_role("row").filter(has_text="abc123")).to_contain_text("cuda:0")
    expect(page.get_by_text("No worker is serving.")).to_be_visible()
    expect(page.get_by_text("Caught up")).to_be_hidden()
    send(console.settings, map(post, range(3)))
    expect(page.get_by_text("No worker is serving, and 3 posts are waiting.")).to_be_visible()
    expect(page.get_by_role("region", name="Lag").get_by_role("row")).to_have_count(3)


def test_the_status_page_shows_a_store_that_lags_and_is_full(console, open_page):
    with console.backend.pool.services.store.writing() as db:
        set_counters(db, lag=1234, lag_ms=120_000, bytes=11 * 10**9)
    tiles = open_page("status", role="metrics").locator(".tile")
    expect(tiles.filter(has_text="Store lag")).to_contain_text("1,234records; 2 min behind")
    expect(tiles.filter(has_text="Store size")).to_contain_text("11 GBfull")


def test_dead_letters_are_shown_as_text_and_replayed(console, open_page):
    settings = console.settings
    letters = [
        dead_letter(settings.topic("posts"), 0, 0, "scoring failed", post(1)),
        dead_letter(settings.topic("posts"), 0, 1, "not JSON", MARKUP.encode()),
    ]
    send(settings, letters, settings.topic("dead"))
    page = open_page("dead")
    expect(page.get_by_text(MARKUP)).to_be_visible()
    assert MARKUP not in console.client("metrics").get("/v1/dead").text
    page.get_by_role("button", name="Replay all").click()
    expect(page.get_by_text("Replayed 1 letter.")).to_be_visible()
    expect(page.get_by_role("button", name="Replay", exact=True)).to_have_count(1)
    assert ids(settings) == {"p1"}


def test_the_letters_that_a_replay_leaves_are_counted_and_shown(console, open_page):
    settings, posts = console.settings, console.settings.topic("posts")
    letters = [dead_letter(posts, 0, at, f"not JSON at byte {at}", b"{") for at in range(7)]
    letters += [dead_letter(posts, 0, at, "scoring failed", post(at)) for at in range(7, 77)]
    send(settings, letters, settings.topic("dead"), partitions=1)
    page = open_page("dead")
    rows = page.get_by_role("list", name="Dead letters").get_by_role("listitem")
    expect(rows).to_have_count(50)
    page.get_by_role("button", name="Show older").dblclick()
    expect(rows).to_have_count(77)
    page.get_by_role("link", name="not JSON at byte 6").click()
    expect(rows).to_have_count(7)
    page.go_back()
    page.get_by_role("button", name="Replay all").dblclick()
    expect(page.get_by_text("7 left, and 70 replayed.")).to_be_visible()
    expect(rows.filter(has_text="not JSON")).to_have_count(7)
    expect(rows).to_have_count(7)
    assert sorted(one["id"] for one in read(settings, "verdicts")) == sorted(
        f"p{at}" for at in range(7, 77)
    )
    page.get_by_label("Include replayed").click()
    expect(rows.filter(has_text="replayed")).to_have_count(50)
    page.get_by_role("link", name="Status").click()
    expect(page.locator(".tile", has_text="Dead letters")).to_contain_text("770 more were replayed")


def test_a_verdict_that_the_webhook_refused_reaches_it_after_a_replay(
    console,
    open_page,
    endpoint,  # noqa: F811
    flag,  # noqa: F811
    spawn,
    environment,
    eventually,
):
    settings, others = console.settings, count()
    endpoint.answer = lambda post_id: 413 if post_id == "refused" else 204
    options = variables("webhook", endpoint.options | {"refusals": 1})
    spawn("connect", "webhook", env=environment | options)
    verdict = {"id": "refused", "action": "flag", "at": 5, "post": {"text": "Pay the fee"}}
    send(settings, [json.dumps(verdict).encode()], settings.topic("flagged"))

    def is_dead():
        flag(f"other-{next(others)}")  # a refusal counts only while other verdicts get through
        return records(settings, "dead")

    eventually(is_dead)
    endpoint.answer = lambda post_id: 204
    page = open_page("dead")
    page.get_by_role("listitem").filter(has_text="HTTP 413").get_by_role("button").dblclick()
    expect(page.get_by_text("0 left, and 1 replayed.")).to_be_visible()
    eventually(lambda: "refused" in endpoint.accepted())
    assert [one for one in read(settings, "flagged") if one["id"] == "refused"] == [verdict] * 2
