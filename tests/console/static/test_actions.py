"""An action lands on what was shown, and once. Each test ends at the verdicts that Kafka holds."""

import re

from playwright.sync_api import expect

from harness.browser import PHONE

TEXTS = [
    "Your parcel waits, pay the fee at parcel-desk.com",
    "Mum I lost my phone, text me on this number",
    "You have won a cruise, claim it at sea-prize.net",
    "Your tax refund is ready at tax-back.org",
]


def message(page):
    return page.get_by_role("article").locator(".message")


def rows_of(page):
    return page.get_by_role("list", name="Flagged campaigns").locator("> li")


def given(console):
    """For each post, who answered what, undone answers too."""
    labels = console.backend.labels.history(limit=500).labels
    return {label.id: [(one.by, one.labels["scam"]) for one in label.answers] for label in labels}


def cut_off(page):
    page.route("**/v1/**", lambda route: route.abort())


def test_a_double_click_counts_once(console, open_page, eventually):
    first, second = console.stock(TEXTS[:2])
    (flag,) = console.stock(TEXTS[2:3], "flagged")
    page = open_page("review", "moderator", "ana")
    expect(message(page)).to_have_text(TEXTS[0])
    page.get_by_role("button", name="Scam", exact=True).dblclick()
    expect(message(page)).to_have_text(TEXTS[1])
    eventually(lambda: console.corrections() == {first: "flag"})

    page.get_by_role("link", name="Flagged").click()
    row = rows_of(page).filter(has_text=TEXTS[2])
    row.get_by_role("button", name="Not a scam").dblclick()
    eventually(lambda: console.corrections().get(flag) == "pass")
    row.get_by_role("button", name="Undo").dblclick()
    expect(page.get_by_text("Undone.", exact=True)).to_be_visible()
    eventually(lambda: console.corrections() == {first: "flag", flag: "flag"})
    assert given(console) == {first: [("ana", True)], flag: [("ana", False)]}

    page.get_by_role("link", name="Try a text").click()
    page.get_by_role("textbox", name="Text").fill(TEXTS[3])
    page.get_by_role("button", name="Send to review").dblclick()
    expect(page.get_by_text("It waits in Review.")).to_be_visible()
    assert console.backend.pool.stats().posts == len([second, TEXTS[3]])


def test_rows_stay_under_a_finger_and_a_double_tap_counts_once(console, open_page, eventually):
    (aimed_at,) = console.stock(TEXTS[:1], "flagged")
    page = open_page("flagged", "moderator", "ana", **PHONE)
    box = rows_of(page).get_by_role("button", name="Not a scam").bounding_box()
    console.stock(TEXTS[1:], "flagged")
    expect(page.get_by_role("button", name="Show 3 new")).to_be_visible()
    touch = page.context.new_cdp_session(page)
    place = {"x": box["x"] + box["width"] - 8, "y": box["y"] + box["height"] / 2}
    now = page.evaluate("Date.now()") / 1000  # stated times, so that a busy machine changes nothing
    for step, points in enumerate([[place], [], [place], []]):
        kind = "touchStart" if points else "touchEnd"
        event = {"type": kind, "touchPoints": points, "timestamp": now + step * 0.05}
        touch.send("Input.dispatchTouchEvent", event)
    eventually(lambda: console.corrections() == {aimed_at: "pass"})

    page.get_by_role("button", name="Show 3 new").tap()
    expect(rows_of(page)).to_have_count(4)
    expect(rows_of(page).filter(has_text=TEXTS[0]).get_by_role("button")).to_have_text(["Undo"])
    assert console.labels()[0].id == aimed_at


def test_going_back_to_a_skipped_post_does_not_overturn_a_colleague(console, open_page, eventually):
    skipped, _ = console.stock(TEXTS[:2])
    ana = open_page("review", "moderator", "ana")
    expect(message(ana)).to_have_text(TEXTS[0])
    ana.keyboard.press("s")
    ben = open_page("review", "moderator", "ben")
    expect(message(ben)).to_have_text(TEXTS[0])
    ben.keyboard.press("y")
    eventually(lambda: console.corrections() == {skipped: "flag"})

    cut_off(ana)  # so that the answer comes before the page can know
    ana.keyboard.type("un")
    ana.unroute("**/v1/**")
    expect(ana.get_by_text("ben has since answered scam: yes")).to_be_visible()
    assert given(console) == {skipped: [("ben", True)]}
    assert console.corrections() == {skipped: "flag"}


def test_what_a_revoked_token_left_waits_to_be_asked_for(console, open_page, eventually):
    (post,) = console.stock(TEXTS[:1], "flagged")
    answer = [{"id": post, "labels": {"scam": False}}]
    console.client("moderator", "ana").post("/v1/labels", json=answer)
    page = open_page("history", "moderator", "ana")
    undo = page.get_by_role("button", name="Undo", exact=True)
    expect(undo).to_be_visible()

    def revoke_first(route):
        console.backend.keyring.tokens.revoke("ana")
        route.continue_()

    page.route("**/v1/labels/undo", revoke_first, times=1)
    undo.click()
    page.get_by_label("Token").fill(console.backend.keyring.tokens.create("ana", "moderator"))
    page.keyboard.press("Enter")
    expect(page.get_by_text("1 action not saved before your last session ended")).to_be_visible()
    expect(undo).to_be_visible()
    eventually(lambda: console.corrections() == {post: "pass"})
    assert len(console.labels()) == 1
    page.get_by_role("button", name="Send now").click()
    eventually(lambda: console.corrections() == {post: "flag"})


def test_two_tabs_send_what_waited_once_even_if_replies_are_lost(console, open_page, eventually):
    answered, skipped, _ = console.stock(TEXTS[:3])
    page = open_page("review", "moderator", "ana")
    expect(message(page)).to_have_text(TEXTS[0])
    tabs = page.context

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    tabs.route("**/v1/labels", lose_the_reply)
    page.keyboard.type("ys")
    other = tabs.new_page()
    other.goto(f"{console.url}/#/api")
    for tab in (page, other):
        expect(tab.get_by_text("2 actions not saved yet")).to_be_visible()
    tabs.unroute_all(behavior="ignoreErrors")
    eventually(lambda: page.evaluate("Object.keys(localStorage)") == ["feedsift.session"])
    for tab in (page, other):
        expect(tab.get_by_text("not saved")).to_have_count(0)
    eventually(lambda: console.corrections() == {answered: "flag"})
    assert given(console) == {answered: [("ana", True)]}
    assert console.client("moderator", "ana").post("/v1/review/lease").json() == []
    assert console.client().post("/v1/review/lease").json()[0]["id"] == skipped


def test_a_row_follows_its_post_when_that_is_erased_edited_or_flagged_again(
    console, open_page, eventually
):
    erased, edited, again = console.stock(TEXTS[:3], "flagged")
    page = open_page("flagged", "moderator", "ana")
    rows = rows_of(page)
    rows.nth(2).get_by_role("button", name="Not a scam").click()  # the pointer stays on the list
    eventually(lambda: console.corrections() == {again: "pass"})
    expect(rows.nth(2)).to_contain_text("Not a scamUndo")
    top = rows.nth(2).bounding_box()["y"]

    console.client().post("/v1/erasures", json={"ids": [erased]})
    console.stock([{"id": edited, "text": TEXTS[3]}], "flagged", revision=1)
    console.stock([{"id": again, "text": TEXTS[2]}], "flagged", revision=1)
    expect(rows).to_have_text([re.compile("no longer")] * 2 + [re.compile("ScamNot a scam$")])
    assert rows.nth(2).bounding_box()["y"] == top
    page.get_by_role("button", name="Show 1 new").click()
    expect(rows).to_have_count(2)
    rows.filter(has_text=TEXTS[3]).get_by_role("button", name="Not a scam").click()
    eventually(lambda: console.corrections().get(edited) == "pass")
    assert console.backend.labels.get(edited).text == TEXTS[3]
