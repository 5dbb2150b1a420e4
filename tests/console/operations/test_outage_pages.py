"""The operator's pages while Redis and Kafka are stopped, and after they return."""

import re

import pytest
from playwright.sync_api import expect

from feedsift.pipeline.dead import dead_letter
from feedsift.registry.publishing import Registry
from harness.nudged import nudged
from tests.streams.client import send

PYTHON = re.compile(r"Errno|Error|\(\d+, '|AddressFamily")


@pytest.fixture
def settings(own_stack):
    return own_stack.settings


@pytest.mark.slow
def test_no_page_passes_old_figures_for_current_and_each_recovers(own_stack, settings, open_page):
    def send_letter(reason):
        send(settings, [dead_letter("posts", 0, 0, reason, b"{")], settings.topic("dead"))

    with Registry(settings) as registry:
        registry.begin_history()
    send_letter("before the outage")
    status, models, dead = pages = [open_page(name) for name in ("status", "models", "dead")]
    versions = models.locator(".loaded", has=models.get_by_role("list", name="Versions"))
    drift = models.locator(".loaded", has_text="Drift of the scores")
    letters = dead.locator(".loaded", has_text="before the outage")
    for loaded in (status.locator(".loaded"), versions, drift, letters):
        expect(loaded).to_have_attribute("data-state", "current")

    own_stack.redis.kill()
    own_stack.kafka.kill()
    for server in ("Redis", "Kafka"):
        expect(status.get_by_text(f"Not known while {server}").first).to_be_visible()
    expect(status.get_by_text(re.compile("No posts|Caught up|keeping up"))).to_have_count(0)
    for loaded in (versions, drift, letters):
        expect(loaded).to_have_attribute("data-state", "stale")
    expect(dead.get_by_text("Not updated since")).to_be_visible()
    for page in pages:
        assert not PYTHON.search(page.locator("body").inner_text())

    own_stack.redis.start()
    own_stack.kafka.start()
    send_letter("after the outage")
    with Registry(settings) as registry:
        newest = registry.publish(nudged(1)).live
    expect(dead.get_by_text("2 left")).to_be_visible()
    expect(models.get_by_text(f"{newest} is live")).to_be_visible()
    expect(status.locator(".tile", has_text="Dead letters")).to_contain_text("2")
    for page in pages:
        expect(page.locator(".loaded:not([data-state=current])")).to_have_count(0)
        expect(page.get_by_text(re.compile("Not updated|Not known"))).to_have_count(0)
