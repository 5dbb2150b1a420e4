from playwright.sync_api import expect

PARCEL = "Your parcel waits, pay the {} dollar fee at parcel-desk.com or call +1 415 555 1024"


def stock(console):
    posts = [{"text": PARCEL.format(n), "author": f"sender{n}"} for n in range(3)]
    return console.stock(posts, "flagged", reasons=[{"rule": "scam is high"}])


def press(page, scope, words):
    page.get_by_role("group", name=scope).get_by_role("button", name=words, exact=True).click()


def test_a_post_is_overturned_alone_and_then_with_its_campaign(console, open_page, eventually):
    ids = stock(console)
    page = open_page("lookup", "moderator", "ana")
    search = page.get_by_role("searchbox")
    search.fill("(415) 555-1024")
    search.press("Enter")
    expect(page.locator(".case")).to_have_count(3)
    page.get_by_role("link", name="sender1").click()
    expect(page.locator(".case")).to_have_count(1)
    for words in (PARCEL.format(1), f"id {ids[1]}", "scam is high", "3 stored posts, 3 flagged"):
        expect(page.locator(".case")).to_contain_text(words)

    page.get_by_label("Note").fill("A real courier")
    press(page, "This post alone", "Not a scam")
    eventually(lambda: console.corrections() == {ids[1]: "pass"})
    expect(page.locator(".case")).to_contain_text("3 stored posts, 2 flagged")
    expect(page.locator(".given")).to_contain_text("A real courier")
    page.get_by_role("button", name="Undo").click()
    eventually(lambda: console.corrections() == {ids[1]: "flag"})

    page.reload()
    press(page, "With its campaign", "Not a scam")
    eventually(lambda: console.corrections() == dict.fromkeys(ids, "pass"))
    page.go_back()
    expect(page.locator(".case .given", has_text="for the campaign, on")).to_have_count(2)


def test_a_post_that_newer_ones_push_out_stays_and_is_answered(console, open_page, eventually):
    (first,) = console.stock([{"text": PARCEL.format(1), "author": "kim"}], "flagged")
    page = open_page("lookup?q=kim", "moderator", has_touch=True)
    expect(page.locator(".case")).to_have_count(1)
    console.stock([{"text": f"See shop{n}.top", "author": "kim"} for n in range(10)], "flagged")
    expect(page.get_by_role("button", name="Show 10 new")).to_be_visible()
    press(page, "This post alone", "Not a scam")
    eventually(lambda: console.corrections() == {first: "pass"})
    expect(page.locator(".case .given")).to_contain_text("Passafter an answer")
    page.get_by_role("button", name="Show older").click()
    expect(page.locator(".case")).to_have_count(11)
