"""What a page shows is true, or is marked as out of date."""

import re

from playwright.sync_api import expect

PARCEL = "Your parcel waits, pay the {} dollar fee at parcel-desk.com"
CRUISE = "You have won a cruise, claim it at sea-prize.net"


def rows_of(page):
    return page.get_by_role("main").get_by_role("list").first.locator("> li")


def test_old_data_is_marked_until_the_outage_ends_and_queries_survive_a_reload(console, open_page):
    console.stock([PARCEL.format(2), CRUISE, "top" + "\n " * 200 + "end" + "\nx" * 99], "flagged")
    page = open_page("flagged", "moderator")
    rows, search = rows_of(page), page.get_by_role("searchbox")
    expect(rows).to_have_count(3)
    expect(rows.last).to_contain_text("topU+000A ×200\nend")
    assert rows.last.bounding_box()["height"] < 250

    down = {"detail": "the review store stays busy"}
    page.route("**/v1/flagged*", lambda route: route.fulfill(status=503, json=down))
    reason = "The review store stays busy."
    expect(page.get_by_text(re.compile(f"Not updated since .*\\. {reason}"))).to_be_visible()
    expect(rows).to_have_count(3)
    search.fill("cruise")
    expect(page.get_by_text(f"Not loaded. {reason}")).to_be_visible()
    expect(page.get_by_text(CRUISE)).to_be_hidden()
    expect(page.get_by_text("No match")).to_be_hidden()
    page.unroute("**/v1/flagged*")
    expect(rows).to_contain_text([CRUISE])
    expect(page.get_by_text(reason)).to_have_count(0)

    page.get_by_role("link", name="Try a text").click()
    page.get_by_role("textbox", name="Text").fill("code 482913")
    page.reload()
    expect(page.get_by_role("article")).to_contain_text("code 482913")
    assert "482913" not in page.url
    page.go_back()
    expect(search).to_have_value("cruise")
    expect(rows).to_have_count(1)


def test_review_says_how_many_posts_an_answer_settles(console, open_page, eventually):
    waiting = console.stock([PARCEL.format(fee) for fee in (2, 3)])
    page = open_page("review", "moderator", "ana")
    facts = page.get_by_role("complementary", name="Campaign")
    expect(facts).to_contain_text("2 posts so far")
    flagged = console.stock([PARCEL.format(fee) for fee in (4, 5, 6)], "flagged")
    expect(facts).to_contain_text("5 posts so far")
    expect(facts).to_contain_text("“Not a scam” lifts 3 flags")
    page.keyboard.press("n")
    eventually(lambda: console.corrections() == dict.fromkeys(waiting + flagged, "pass"))

    (cruise,) = console.stock([CRUISE])
    expect(page.get_by_role("article")).to_contain_text(f"id {cruise}")
    console.stock([{"id": cruise, "text": "Lunch on Friday?"}], revision=1)
    expect(page.get_by_role("article")).to_contain_text("Lunch on Friday?")
    expect(page.locator(".progress")).to_contain_text("That post has been edited")

    console.client("moderator", "ben").post("/v1/labels", json=[_yes(CRUISE)])
    page.get_by_role("link", name="Try a text").click()
    page.get_by_role("textbox", name="Text").fill(CRUISE)
    page.get_by_role("button", name="Send to review").click()
    fate = page.get_by_text("It does not wait in Review, because an answer covers it.")
    expect(fate).to_contain_text("by ben")


def test_history_pages_once_and_ignores_the_case_of_a_name(console, open_page):
    posts = [_yes(f"note {number} at site{number}.com") for number in range(120)]
    console.client("moderator", "Ana").post("/v1/labels", json=posts)
    page = open_page("history?by=aNA", "moderator")
    rows = rows_of(page)
    expect(rows).to_have_count(50)
    page.get_by_role("button", name="Show older").dblclick()
    expect(rows).to_have_count(100)
    page.reload()
    expect(rows).to_have_count(100)
    page.get_by_role("button", name="Show older").click()
    newest_first = [post["text"] for post in reversed(posts)]
    expect(rows.locator(".text")).to_have_text(newest_first)
    expect(page.get_by_role("button", name="Show older")).to_be_hidden()


def _yes(text):
    return {"text": text, "labels": {"scam": True}}
