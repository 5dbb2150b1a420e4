import itertools
import re

from playwright.sync_api import expect

from feedsift.registry.publishing import Registry
from feedsift.settings.policy import Policy


def test_an_entry_is_added_found_and_removed_and_a_worker_follows(
    console, open_page, spawn, eventually
):
    spawn("worker")
    numbers = itertools.count()

    def next_verdict():
        post = {"id": f"p{next(numbers)}", "text": "The lunch menu is at menu.old-mill.org"}
        console.client().post("/v1/posts", json=[post])
        return eventually(lambda: console.corrections().get(post["id"]))

    page = open_page("lists")
    form = page.get_by_role("form", name="Add entries")
    form.get_by_label("Entries").fill("HTTPS://Old-Mill.org/\nnonsense\n+44 7700 900123")
    form.get_by_label("List").fill("phishing")
    form.get_by_label("Action").select_option("Flag")
    form.get_by_role("button", name="Add").click()
    expect(form).to_contain_text("1 left out.Entry 2: not a domain")
    expect(page.locator(".entry")).to_have_count(2)
    eventually(lambda: next_verdict() == "flag")

    page.get_by_role("searchbox").fill("hxxp://menu.old-mill[.]org/today")
    page.get_by_role("searchbox").press("Enter")
    expect(page.locator(".entry")).to_have_text([re.compile("old-mill.org.*Covers")])
    page.get_by_role("button", name="Remove domain:old-mill.org").click()
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    eventually(lambda: next_verdict() != "flag")
    assert [*console.client().get("/v1/lists/phishing").json()["entities"]] == [
        "phone:+447700900123"
    ]


def test_a_moderator_reads_the_lists_and_the_policy_but_has_no_way_to_change_them(
    console, open_page
):
    console.client().put("/v1/lists/ours?action=allow", json=["shop.example"])
    rule = {"name": "too cheap", "when": "price < 200", "action": "review"}
    domains = [f"evil{n:02}.top" for n in range(25)]
    policy = Policy(
        rules=[rule], block_domains=domains, sources={"sms": {"block_authors": ["eve"]}}
    )
    with Registry(console.settings) as registry:
        registry.apply_policy(policy)
    page = open_page("lists", "moderator")
    page.get_by_text("5 more").click()
    for words in ("domain:shop.example", "0.85", "price < 200", "evil24.top", "Blocked senderseve"):
        expect(page.locator("main")).to_contain_text(words)
    expect(page.locator("main button:visible")).to_have_text(["Search"])
