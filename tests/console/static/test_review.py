import pytest
from playwright.sync_api import expect

TEXTS = [
    "Your parcel waits, pay the fee at parcel-desk.com",
    "Mum I lost my phone, text me on this number",
    "Lunch on Friday at the usual place?",
    "You have won a cruise, claim it at sea-prize.net",
    "The meeting moved to the second floor",
]


def message(page):
    return page.get_by_role("article").locator(".message")


def answers(console):
    return {label.text: label.labels for label in console.labels()}


@pytest.fixture
def page(console, open_page):
    console.stock(TEXTS)
    opened = open_page("review", "moderator", "ana")
    expect(message(opened)).to_have_text(TEXTS[0])
    return opened


def test_keys_answer_skip_and_undo(console, page, eventually):
    for keys, following in [("y", 1), ("s", 2), ("n", 3), ("u", 2), ("u", 1), ("n", 2), ("22n", 3)]:
        page.keyboard.type(keys)
        expect(message(page)).to_have_text(TEXTS[following])
    expected = {
        TEXTS[0]: {"scam": True},
        TEXTS[1]: {"scam": False},
        TEXTS[2]: {"scam": False, "sarcasm": False},
    }
    eventually(lambda: answers(console) == expected)
    assert {label.by for label in console.labels()} == {"ana"}

    for is_held in (False, True):  # the S of a Cyrillic keyboard
        page.dispatch_event("main", "keydown", {"key": "ы", "code": "KeyS", "repeat": is_held})
    page.keyboard.press("Control+y")
    expect(message(page)).to_have_text(TEXTS[4])
    page.get_by_role("link", name="History").click()
    eventually(lambda: not any(item.leased_by for item in console.backend.pool.peek()))


def test_a_screen_reader_hears_each_item_and_the_buttons_keep_the_focus(page):
    group = page.get_by_role("group", name="Is this a scam?")
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    button = group.get_by_role("button", name="Not a scam", exact=True)
    expect(button).to_be_focused()
    page.keyboard.press("Enter")
    spoken = page.get_by_role("main").get_by_role("status")
    expect(spoken).to_have_text(f"Answered “Not a scam”. Next: {TEXTS[1]}")
    expect(button).to_be_focused()
    expect(button).to_have_attribute("aria-keyshortcuts", "n")


def test_answers_that_cannot_be_saved_are_shown_kept_and_sent_later(console, page, eventually):
    page.route("**/v1/**", lambda route: route.abort())
    page.keyboard.type("yn")
    expect(message(page)).to_have_text(TEXTS[2])  # they were already loaded
    expect(page.get_by_role("alert").filter(has_text="2 actions not saved yet")).to_be_visible()
    context, address = page.context, page.url
    page.close()
    assert answers(console) == {}
    context.new_page().goto(address)
    eventually(lambda: answers(console) == {TEXTS[0]: {"scam": True}, TEXTS[1]: {"scam": False}})


def test_an_answer_that_is_refused_stays_in_sight_until_it_is_discarded(console, page):
    console.client().post("/v1/erasures", json={"ids": ["p1"]})
    page.keyboard.press("y")
    refusal = page.get_by_role("alert").filter(has_text="Not saved: post p1 was erased")
    expect(refusal).to_contain_text(TEXTS[0])
    page.reload()
    refusal.get_by_role("button", name="Discard").click()
    expect(refusal).to_have_count(0)


def test_an_item_leaves_when_another_answers_it_or_the_moderator_is_away(console, page):
    console.client().post("/v1/labels", json=[{"id": "p1", "labels": {"scam": True}}])
    expect(message(page)).to_have_text(TEXTS[1])
    page.clock.set_system_time(page.evaluate("Date.now()") / 1000 + 600)
    page.get_by_role("button", name="Resume").click()
    expect(message(page)).to_be_visible()


def test_a_hostile_post_stays_text_on_every_page(console, open_page):
    markup = '<img src=x onerror="document.title=1"><a href="//a.com">x</a></div><script>1</script>'
    text = f"{markup} code 482913 https://pаypal.com/{'w' * 300}"
    post = {"text": text, "author": markup, "source": markup, "context": [markup]}
    console.stock([post], reasons=[{"rule": markup}])
    console.stock([post], "flagged")
    page = open_page("review", viewport={"width": 360, "height": 700})
    for name in ("Review", "Flagged", "Try a text", "History"):
        page.get_by_role("link", name=name).click()
        expect(page.get_by_role("heading", name=name, level=1)).to_be_visible()
        if name == "Try a text":
            page.get_by_role("textbox").fill(text.replace("482913", "••••••"))
        expect(page.locator(".text", has_text=f"{markup} code ••••••")).to_be_visible()
        assert page.get_by_role("main").locator("img, script, .text a, .name a").count() == 0
        assert "482913" not in page.content()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        if name == "Review":
            expect(page.get_by_text("pаypal.com (xn--pypal-4ve.com)")).to_be_visible()
            page.keyboard.press("y")


def test_an_answer_whose_reply_was_lost_is_saved_once(console, page):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page.route("**/v1/labels", lose_the_reply, times=1)
    with page.expect_response("**/v1/labels") as retry:
        page.keyboard.press("y")
    (label,) = console.labels()
    (answer,) = label.answers
    assert retry.value.request.post_data_json[0]["answer"] == {"id": answer.id, "seen": None}


def test_an_answer_that_waited_offline_yields_to_a_colleagues_and_says_whose(console, page):
    page.route("**/v1/**", lambda route: route.abort())
    page.keyboard.type("yn")
    expect(page.get_by_text("2 actions not saved yet")).to_be_visible()
    bens = [{"id": "p1", "labels": {"scam": False}}]
    console.client("moderator", "ben").post("/v1/labels", json=bens)
    with page.expect_response(lambda got: TEXTS[1] in (got.request.post_data or "")):
        page.unroute("**/v1/**")

    page.reload()
    refusal = page.get_by_role("alert").filter(has_text="ben has since answered scam: no")
    expect(refusal).to_contain_text(TEXTS[0])
    expect(refusal.get_by_role("button")).to_have_text(["Discard"])
    given = {label.id: [one.by for one in label.answers] for label in console.labels()}
    assert given == {"p1": ["ben"], "p2": ["ana"]}


def test_an_undo_that_waited_behind_a_conflict_undoes_nothing(console, page):
    page.route("**/v1/**", lambda route: route.abort())
    page.keyboard.type("yu")
    expect(page.get_by_text("2 actions not saved yet")).to_be_visible()
    bens = [{"id": "p1", "labels": {"scam": False}}]
    console.client("moderator", "ben").post("/v1/labels", json=bens)
    page.unroute("**/v1/**")
    expect(page.get_by_text("ben has since answered")).to_be_visible()
    assert page.evaluate("Object.keys(localStorage).filter(key => /unsaved/.test(key)).length") == 1
    assert answers(console) == {TEXTS[0]: {"scam": False}}


def test_a_wave_is_answered_for_its_entity_and_one_that_many_use_asks_first(
    console, open_page, eventually
):
    posts = {}
    for domain in ("youtube.com", "prize-desk.top"):
        texts = [f"{text} {domain}" for text in TEXTS[1:3]]
        posts[domain] = console.stock(texts, why="wave", entity=f"domain:{domain}", action="pass")

    def flagged():
        return {name for name, action in console.corrections().items() if action == "flag"}

    page = open_page("review", "moderator", "ana")
    expect(page.get_by_role("article").get_by_role("heading", level=2)).to_have_text(
        "domain:prize-desk.top"
    )
    expect(
        page.get_by_role("group", name="Is every post with this contact a scam?")
    ).to_be_visible()
    page.keyboard.type("yy")
    expect(page.get_by_text("is used by many")).to_be_visible()
    eventually(lambda: flagged() == {*posts["prize-desk.top"]})
    page.keyboard.type("u")
    eventually(lambda: not flagged())
    page.get_by_role("button", name="Block anyway").click()
    eventually(lambda: flagged() == {*posts["youtube.com"]})
