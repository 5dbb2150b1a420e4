import re

from playwright.sync_api import expect

PARCEL = "Your parcel waits, pay the {} dollar fee at parcel-desk.com"
TEXTS = [
    PARCEL.format(2),
    PARCEL.format(3),
    "You have won a cruise, claim it at sea-prize.net",
    "Your tax refund is ready at tax-back.org",
]


def answers(console):
    return {label.text[:11]: label.labels["scam"] for label in console.labels()}


def flagged_rows(page):
    return page.get_by_role("list", name="Flagged campaigns").locator("> li")


def test_flagged_is_live_and_searchable_and_takes_single_and_bulk_answers(
    console, open_page, eventually
):
    page = open_page("flagged", "moderator")
    expect(page.get_by_role("heading", name="Nothing is flagged")).to_be_visible()
    console.stock(TEXTS, "flagged")
    rows = flagged_rows(page)
    expect(rows).to_have_count(3)
    expect(rows.first).to_contain_text("2 posts")

    page.get_by_role("searchbox").fill("CRUISE won")
    expect(rows).to_have_count(1)
    rows.get_by_role("button", name="Not a scam").click()
    eventually(lambda: answers(console) == {"You have wo": False})
    rows.get_by_role("button", name="Undo").click()
    eventually(lambda: answers(console) == {})

    page.get_by_role("searchbox").fill("your")
    expect(rows).to_have_count(2)
    page.get_by_label("Select all").check()
    expect(page.get_by_text("2 campaigns, 3 posts")).to_be_visible()
    console.stock(["Your bank needs you at bank-help.com"], "flagged")
    expect(page.get_by_role("button", name="Show 1 new")).to_be_visible()
    expect(rows).to_have_count(2)  # nothing moves under a selection
    bulk = page.get_by_role("group", name="Answer for the selected campaigns")
    bulk.get_by_role("button", name="Scam", exact=True).click()
    eventually(lambda: answers(console) == {"Your parcel": True, "Your tax re": True})


def test_a_tried_text_is_scored_labelled_and_then_undone_in_the_history(console, open_page):
    text = "😀 URGENT: your account is locked. Verify your card at secure-bank-login.top/verify"
    others = [{"text": one, "labels": {"scam": False}} for one in TEXTS[2:]]
    console.client("moderator", "eve").post("/v1/labels", json=others)
    page = open_page("try", "moderator", "ana")
    page.get_by_role("textbox", name="Text").fill(text)
    expect(page.get_by_role("article").get_by_text("Flag", exact=True)).to_be_visible()
    expect(page.locator("mark", has_text="secure-bank-login.top/verify")).to_be_visible()
    page.get_by_role("button", name="Scam", exact=True).click()
    expect(page.get_by_text("Saved as “Scam”")).to_be_visible()

    page.get_by_role("link", name="History").click()
    rows = page.get_by_role("list", name="Labels").locator("> li")
    expect(rows.first).to_contain_text(f"{text}Scamanajust now")
    rows.first.get_by_role("button", name="Undo").click()
    expect(rows.first).to_contain_text("undone")
    assert len(answers(console)) == 2

    rows.last.get_by_role("link", name="eve").click()
    expect(rows).to_have_count(2)
    page.get_by_role("button", name="Undo all by eve").click()
    page.get_by_role("dialog").get_by_role("button", name="Undo all").click()
    expect(rows.last).to_contain_text("undone by ana")
    assert answers(console) == {}


def test_the_post_that_a_search_finds_is_the_one_shown_and_overturned(
    console, open_page, eventually
):
    posts = [{"text": PARCEL.format(fee), "author": f"sender{fee}"} for fee in range(1, 6)]
    ids = console.stock(posts, "flagged", by="rule", reasons=[{"rule": "a blocked domain"}])
    page = open_page("flagged", "moderator")
    rows = flagged_rows(page)
    expect(rows).to_contain_text(["5 posts"])
    page.get_by_role("searchbox").fill("sender4")
    expect(rows).to_contain_text([PARCEL.format(4)])
    rows.get_by_role("button", name="Not a scam").click()
    assert eventually(console.corrections) == {ids[3]: "pass"}
    page.get_by_role("searchbox").fill("")
    expect(rows).to_contain_text(["4 posts"])
    expect(rows.get_by_role("button", name="Not a scam")).to_be_visible()


def test_a_conflict_in_a_bulk_answer_spares_the_rest_and_can_be_overturned_once_seen(
    console, open_page, eventually
):
    cruise, _ = console.stock(TEXTS[2:], "flagged")
    page = open_page("flagged", "moderator", "ana")
    rows = flagged_rows(page)
    expect(rows).to_have_count(2)
    page.get_by_label("Select all").check()
    page.route("**/v1/flagged*", lambda route: route.abort())
    expect(page.get_by_text("The console cannot be reached")).to_be_visible()
    bens = [{"id": cruise, "labels": {"scam": True}}]
    console.client("moderator", "ben").post("/v1/labels", json=bens)
    bulk = page.get_by_role("group", name="Answer for the selected campaigns")
    bulk.get_by_role("button", name="Not a scam").click()
    refusal = page.get_by_role("alert").filter(has_text="ben has since answered scam: yes")
    expect(refusal).to_contain_text(TEXTS[2])
    expect(rows.last.get_by_role("button")).to_have_text(["Undo"])
    assert answers(console) == {"You have wo": True, "Your tax re": False}

    page.unroute("**/v1/flagged*")
    contested = rows.filter(has_text=TEXTS[2])
    expect(contested.locator(".badge", has_text=re.compile("^Scam$"))).to_be_visible()
    contested.get_by_role("button", name="Not a scam").click()
    eventually(lambda: answers(console) == {"You have wo": False, "Your tax re": False})


def test_a_tried_text_overturns_a_colleague_only_after_saying_so(console, open_page):
    bens = [{"text": TEXTS[2], "labels": {"scam": False}}]
    console.client("moderator", "ben").post("/v1/labels", json=bens)
    page = open_page("try", "moderator", "ana")
    page.get_by_role("textbox", name="Text").fill(TEXTS[2])
    page.get_by_role("button", name="Scam", exact=True).click()
    expect(page.get_by_text("ben has since answered scam: no")).to_be_visible()
    assert answers(console) == {"You have wo": False}
    page.get_by_role("button", name="Scam", exact=True).click()
    expect(page.get_by_text("Saved as “Scam”")).to_be_visible()
    assert answers(console) == {"You have wo": True}


def test_an_undo_from_two_stale_pages_takes_back_one_answer(console, open_page):
    for scam in (True, False):
        given = [{"text": TEXTS[2], "labels": {"scam": scam}}]
        console.client("moderator", "ana").post("/v1/labels", json=given)
    pages = [open_page("history", "moderator", "ana") for _ in range(2)]
    for page in pages:
        expect(page.get_by_role("button", name="Undo")).to_be_visible()
    for page in pages:
        page.get_by_role("button", name="Undo").click()
        expect(page.get_by_text("Undone.", exact=True)).to_be_visible()
    assert answers(console) == {"You have wo": True}
