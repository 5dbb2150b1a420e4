from playwright.sync_api import expect

RING = "domain:prize-desk.top"
TEXTS = [
    "You have won a bicycle, claim it at prize-desk.top or from @prizedesk",
    "Last chance for your voucher: https://prize-desk.top/a, or ask @prizedesk",
]


def test_one_key_blocks_or_clears_a_wave_and_u_takes_it_back(console, open_page, eventually):
    posts = [{"text": text, "author": f"bot{n}", "source": "sms"} for n, text in enumerate(TEXTS)]
    ids = console.stock(posts)
    console.stock([posts[0] | {"id": ids[0]}], why="wave", entity=RING)
    page = open_page("waves", "moderator", "ana")
    expect(page.locator(".entry")).to_contain_text("Open wave")
    page.get_by_role("link", name=RING).click()
    for words in (*TEXTS, "sender:sms:bot1", "handle:@prizedesk", "2 posts in"):
        expect(page.locator("main")).to_contain_text(words)

    for key, action, state in (("b", "flag", "Blocked"), ("c", "pass", "Cleared")):
        page.keyboard.press(key)
        page.keyboard.press(key)
        eventually(lambda: console.corrections() == dict.fromkeys(ids, action))  # noqa: B023
        expect(page.locator(".controls")).to_contain_text(state)
    assert len(console.backend.labels.get(RING).answers) == 2
    page.keyboard.press("u")
    eventually(lambda: console.corrections() == dict.fromkeys(ids, "flag"))

    page.reload()
    expect(page.locator(".controls")).to_contain_text("Blocked")
    page.keyboard.press("u")
    expect(page.locator("#said")).to_contain_text("no answer on this page")
    page.goto(f"{console.url}/#/waves?entity=no+such+thing")
    expect(page.locator("main")).to_contain_text("Not a domain")
    page.keyboard.press("c")
    assert console.backend.labels.get(RING).labels == {"scam": True}


def test_a_host_that_many_use_is_blocked_only_once_that_is_confirmed(
    console, open_page, eventually
):
    (post,) = console.stock(["Watch this one, https://youtube.com/watch?v=1"])
    page = open_page("waves?entity=YouTube.com", "moderator")
    expect(page.locator("main")).to_contain_text("A block must be confirmed")
    page.keyboard.press("b")
    anyway = page.get_by_role("button", name="Block anyway")
    expect(anyway).to_be_visible()
    assert console.labels() == []
    anyway.click()
    eventually(lambda: console.corrections() == {post: "flag"})
