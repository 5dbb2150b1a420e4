from playwright.sync_api import expect

from feedsift.health.presence import Presence
from feedsift.pipeline.dead import dead_letter
from feedsift.registry.publishing import Registry
from feedsift.review.store import set_counters
from harness.nudged import nudged
from tests.streams.client import ids, post, send

MARKUP = "<img src=x onerror=alert(1)>"


def test_the_status_page_notices_by_itself_that_the_workers_stopped(console, open_page):
    with Presence(console.settings, "worker") as worker:
        worker.ready, worker.model = True, "abc123"
        page = open_page("status", role="metrics")
        expect(page.get_by_text("The workers are keeping up.")).to_be_visible()
        expect(page.get_by_role("region", name="Processes")).to_contain_text("abc123")
    send(console.settings, map(post, range(3)))
    expect(page.get_by_text("No worker is serving, and 3 posts are waiting.")).to_be_visible()
    expect(page.get_by_role("region", name="Lag").get_by_role("row")).to_have_count(3)


def test_the_status_page_shows_a_store_that_lags_and_is_full(console, open_page):
    with console.backend.pool.services.store.writing() as db:
        set_counters(db, lag=1234, lag_ms=120_000, bytes=11 * 10**9)
    tiles = open_page("status", role="metrics").locator(".tile")
    expect(tiles.filter(has_text="Store lag")).to_contain_text("1,234records; 2 min behind")
    expect(tiles.filter(has_text="Store size")).to_contain_text("11 GBfull")


def test_an_admin_rolls_back_and_resumes(console, open_page):
    with Registry(console.settings) as registry:
        newest = registry.publish(nudged(1)).live
        page = open_page("models")
        page.get_by_role("button", name="Roll back to").click()
        page.get_by_role("dialog").get_by_role("button", name="Roll back").click()
        expect(page.get_by_text("A rollback holds")).to_be_visible()
        assert registry.state().live != newest
        page.get_by_role("button", name="Resume").click()
        page.get_by_role("dialog").get_by_role("button", name="Resume").click()
        expect(page.get_by_text("A rollback holds")).to_be_hidden()
        assert registry.state().live == newest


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
