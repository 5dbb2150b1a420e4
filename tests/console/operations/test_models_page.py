"""The Models page, checked against the registry."""

import numpy as np
import pytest
from playwright.sync_api import expect

from feedsift.models.bundle import Bundle
from feedsift.registry.publishing import Registry
from feedsift.registry.versions import Coverage, Finding, describe_bundle
from feedsift.times import iso_time
from harness.nudged import nudged, starter
from tests.streams.client import post, send


@pytest.fixture
def registry(settings):
    with Registry(settings) as opened:
        opened.begin_history()
        yield opened


def store(registry, bundle, **facts):
    registry.add(bundle, describe_bundle(bundle, starter(), **facts))
    return bundle.version


def row(page, version):
    name = page.locator("code").filter(has_text=version)
    return page.get_by_role("list", name="Versions").locator("> li").filter(has=name)


def confirm(page, action):
    page.get_by_role("dialog").get_by_role("button", name=action).dblclick()


def test_an_admin_rolls_back_by_name_and_by_time_and_resumes(registry, open_page):
    first, second, newest = (registry.promote(store(registry, nudged(n))).live for n in (1, 2, 3))
    page = open_page("models")
    page.get_by_role("button", name=f"Roll back to {second}").dblclick()
    confirm(page, "Roll back")
    expect(row(page, second).locator(".badge")).to_have_text("held")
    expect(row(page, newest).locator(".badge")).to_have_text("next")
    assert (registry.state().live, registry.state().held) == (second, True)

    time = page.get_by_label("Time to roll back to")
    time.fill("yesterday")
    time.press("Enter")
    expect(page.get_by_text("Nothing was rolled back.")).to_contain_text("give a duration")
    time.fill(iso_time(registry.state().find(second).live_at - 1, "milliseconds"))
    time.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text(f"Roll back to {first}?")
    confirm(page, "Roll back")
    expect(row(page, first).locator(".badge")).to_have_text("held")
    assert registry.state().live == first

    page.get_by_role("link", name="Status").click()
    page.get_by_text(f"A rollback holds {first}").get_by_role("link").click()
    page.get_by_role("button", name="Resume").click()
    confirm(page, "Resume")
    expect(row(page, newest).locator(".badge")).to_have_text("live")
    expect(page.get_by_text("A rollback holds")).to_be_hidden()
    assert (registry.state().live, registry.state().held) == (newest, False)


def test_an_admin_reads_what_a_refused_version_added_compares_it_and_promotes_it(
    console, registry, open_page
):
    texts = {"ana": "see you at six", "ben": "Your code is 482913"}
    for name, text in texts.items():
        answer = {"id": name, "text": text, "labels": {"scam": True}}
        console.client("moderator", name).post("/v1/labels", json=[answer])
    send(console.settings, [post(1, texts["ben"])])
    model = starter().fast
    unchanged = np.zeros_like(model.weights[:, :1])
    flags_all = Bundle.of(model.shifted(unchanged, np.array([50], np.float32), ["scam"]))
    facts = {
        "labels": Coverage(2, 1),
        "added": {"ana": 1, "ben": 1},
        "findings": (Finding("traffic", False, "it flags every post"),),
    }
    refused = store(registry, flags_all, gate="refused", **facts)

    watcher = row(open_page("models", role="metrics"), refused)
    expect(watcher).to_contain_text("1 by ana")
    expect(watcher.locator("a, button")).to_have_count(0)

    page = open_page("models")
    page.get_by_role("link", name="1 by ben").click()
    expect(page.get_by_role("listitem")).to_contain_text(["Your code is ••••••"])
    expect(page.get_by_role("listitem")).to_have_count(1)
    page.get_by_role("link", name="Show everyone's").click()
    expect(page.get_by_role("listitem")).to_have_count(2)

    page.get_by_role("link", name="All versions").click()
    page.get_by_role("link", name="Compare with live").click()
    expect(page.locator(".tile", has_text="Recent posts")).to_contain_text("1of 1 post")
    expect(page.locator(".tile", has_text="Towards their labels")).to_contain_text("2")
    assert "482913" not in page.content()

    page.go_back()
    page.get_by_role("button", name=f"Promote {refused}").click()
    expect(page.get_by_role("dialog")).to_contain_text("overrules the gate")
    assert registry.state().live == starter().version
    confirm(page, "Promote")
    expect(row(page, refused).locator(".badge").first).to_have_text("live")
    assert registry.state().live == refused
