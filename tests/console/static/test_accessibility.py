"""axe-core, over every page that the bar links to."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from harness.browser import PHONE

AD = {
    "text": "Oak table\nSeats six. Pay a deposit at oak-deals.top, code 482913",
    "author": "seller-7",
    "source": "ads",
    "price": 40,
    "media": ["image", "video"],
    "context": [{"author": "buyer", "text": f"Question {number}"} for number in range(12)],
}
REASONS = [{"detector": "scam", "start": 21, "end": 34, "text": "Pay a deposit", "weight": 2.0}]


def violations(page):
    expect(page.get_by_role("heading", level=1)).to_be_visible()
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    found = Axe().run(page).response["violations"]
    return [(page.title(), one["id"], node["html"]) for one in found for node in one["nodes"]]


def test_no_page_breaks_a_rule_and_review_shows_all_of_a_post(console, open_page):
    console.stock([AD], reasons=REASONS)
    (flag,) = console.stock(["You have won a cruise, claim it at sea-prize.net"], "flagged")
    console.client().post("/v1/labels", json=[{"id": flag, "labels": {"scam": True}}])
    page = open_page("review")
    post = page.get_by_role("article")
    expect(post.get_by_label("Other fields")).to_have_text("price40mediaimage, video")
    expect(post.get_by_role("list", name="Earlier turns").get_by_role("listitem")).to_have_count(10)
    post.get_by_text("2 older turns").click()
    expect(post.get_by_text("Question 0")).to_be_visible()

    found = []
    for number, link in enumerate(page.get_by_role("navigation").get_by_role("link").all()):
        page.emulate_media(color_scheme="dark" if number % 2 else "light")
        link.click()
        expect(link).to_have_attribute("aria-current", "page")
        found += violations(page)
    page.set_viewport_size(PHONE["viewport"])
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Token", exact=True)).to_be_focused()
    assert found + violations(page) == []
