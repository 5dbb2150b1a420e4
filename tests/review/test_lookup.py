import random
import uuid

import pytest
from sqlalchemy import true

from feedsift.review.posts import delete_posts


def test_flags_are_grouped_searched_overturned_and_restored(desk, parcel):
    desk.post(*((f"a{number}", parcel(number, score=0.9)) for number in range(3)))
    desk.post(("b", "0.9 Fr33 bitc0in (100%) at coin.cc"), ("c", "0.9 พัสดุของท่านถูกกักไว้"))
    assert desk.found() == {"a0": 3, "b": 1, "c": 1}
    assert desk.found("CHIDI post-help") == {"a2": 3}
    assert desk.found("free bitcoin (100%") == desk.found("bitc") == {"b": 1}
    assert desk.found("ถูกกัก") == desk.found("ถูกกัก พัสดุ") == {"c": 1}
    assert desk.found("chidi bitcoin") == {}
    for name in ("a0", "b"):
        desk.answer(name, scam=False)
    assert desk.found() == {"c": 1}
    desk.labels.undo("a0", "ann")
    assert desk.found() == {"a0": 3, "c": 1}
    label = desk.answer("a0", scam=True)
    (item,) = desk.lookup.flagged("parcel")
    assert (item.labels, item.last_answer) == ({"scam": True}, label.answers[-1].id)


def test_any_post_of_a_large_campaign_is_found(desk, parcel):
    texts = (parcel(number, score=0.9) for number in range(700))
    desk.post(*({"id": f"m{n}", "text": one, "author": f"u{n}x"} for n, one in enumerate(texts)))
    assert desk.found("m591") == desk.found("u591x") == {"m591": 700}


def test_any_query_is_only_text(desk):
    desk.post(("a\0'", '0.9 Win \0 now "or" never\'s'))
    for query in ('"', "'", "\0", "a*", "NEAR(a b)", "a:b", "!&|", "\\", "%", "§s", "x" * 9000):
        assert desk.found(f"{query} absent") == {}
        assert desk.lookup.cases(query) == []
    assert desk.found('never\'s "or"') == {"a\0'": 1}
    assert [case.id for case in desk.lookup.cases("a\0'")] == ["a\0'"]


def test_precedence_holds_in_any_order_of_arrival(desk, parcel):
    edited = desk.verdict("b", "Second text, at b.cc", "flag", None, revision=1)
    desk.send(edited, topic="flagged")
    desk.catch_up()
    desk.send(desk.verdict("b", "First text, at b.cc", "flag", None), topic="flagged")
    assert (desk.found("second"), desk.found("first")) == ({"b": 1}, {})


@pytest.fixture
def appeal(desk):
    text = "0.9 Call +44 7700 900123 or see https://www.Parcel-Help.top/{} or @helpdesk77"
    for name in ("a", "b"):
        desk.post({"id": name, "text": text.format(name), "author": "+1 202 555 0100"})
    desk.post({"id": "other", "text": "0.9 See other.top", "author": "eve"})
    desk.answer("b", scam=True)
    desk.answer("a", "bob", {"scope": "post", "note": "A real courier"}, scam=False)
    desk.catch_up()


def test_a_post_is_found_by_sender_or_contact_in_any_spelling(desk, appeal):
    for query in (
        *("+1 202 555 0100", "(202) 555-0100", "sender:sms:+12025550100", "07700 900123"),
        *("phone:+447700900123", "parcel-help.top", "hxxp://parcel-help[.]top/x", "@HelpDesk77"),
        "Our site is parcel-help.top",
    ):
        assert [case.id for case in desk.lookup.cases(query)] == ["b", "a"], query


def test_a_case_has_each_verdict_and_each_answer(desk, appeal):
    (case,) = desk.lookup.cases("a")
    assert (case.action, case.post["author"]) == ("pass", "+1 202 555 0100")
    assert [(one["by"], one["action"]) for one in case.verdicts] == [
        ("model", "flag"),
        ("moderator", "flag"),
        ("moderator", "pass"),
    ]
    assert all(one["reasons"] for one in case.verdicts)
    assert [(one.post, one.by, one.scope, one.note) for one in case.answers] == [
        ("b", "ann", "campaign", None),
        ("a", "bob", "post", "A real courier"),
    ]


def test_export_holds_an_authors_labels_and_what_only_the_learner_sees(desk):
    hidden = desk.verdict("hidden", "See you", "pass", "sample", "eve", sample_probability=1)
    desk.send(hidden, desk.verdict("other", "Pay at b.cc", author="dan"))
    imported = {"id": "old", "text": "Hello", "author": "eve", "labels": {"scam": False}}
    desk.labels.restore([imported], "ann")
    desk.catch_up()
    assert [case.id for case in desk.lookup.of_author("eve")] == ["hidden", "old"]
    assert [case.id for case in desk.lookup.cases("eve")] == ["old"]


def test_a_search_for_a_sender_shows_that_senders_post(desk, parcel):
    texts = [parcel(number, score=0.9) for number in range(260)]
    desk.post(
        *({"id": f"m{n}", "text": one, "author": f"seller{n}"} for n, one in enumerate(texts))
    )
    assert desk.found("seller25") == desk.found("sender:*:seller25") == {"m25": 260}


def test_a_number_is_found_in_any_spelling_also_beside_words(desk):
    desk.post(
        ("call", "0.9 About your parcel, call +14155551024"),
        ("spaced", "0.9 Your refund is ready on 415.555.1024 today"),
        {"id": "from", "text": "0.9 Hello, is this David?", "author": "+14155551024"},
        ("other", "0.9 About your parcel, call +14155551025 or 021234567"),
    )
    for query in ("(415) 555-1024", "+1 415 555 1024", "4155551024", '"415-555-1024"'):
        assert desk.found(query).keys() == {"call", "spaced", "from"}, query
    assert desk.found("parcel (415) 555-1024").keys() == {"call"}
    assert [case.id for case in desk.lookup.cases("02 123 4567")] == ["other"]


def test_words_in_quotes_are_found(desk):
    desk.post(("a", "0.9 Buy a gift card at cards.top"), ("b", "0.9 A gift at other.top"))
    for query in ('"gift card"', "'gift card'", "“gift card”", '"gift card" buy', '"a" card'):
        assert desk.found(query) == {"a": 1}, query
    assert desk.found("gift cards.top") == {"a": 1}
    assert [case.id for case in desk.lookup.cases('"cards.top"')] == ["a"]


def test_any_start_of_a_uuid_is_found(desk):
    chance = random.Random(1)
    ids = [str(uuid.UUID(int=chance.getrandbits(128))) for _ in range(10)]
    ids += [
        f"{start}-0000-4000-8000-00000000000f" for start in ("e4d0c3a1", "4051a3cd", "a1b29fff")
    ]
    desk.post(*((name, f"0.9 See site{n}.top") for n, name in enumerate(ids)))
    desk.post(("ads:c3a1e4d0-77", "0.9 See ads.top"), ("ads:b1e29999-77", "0.9 See more.top"))
    desk.catch_up()
    for name in ids:
        for start in (name[:4], name[:6], name[:11]):
            assert [item.verdict["id"] for item in desk.lookup.flagged(start)] == [name], start
        assert [case.id for case in desk.lookup.cases(name[:8])] == [name]
    assert desk.found("c3a1").keys() == {"ads:c3a1e4d0-77"}
    assert desk.found("B1E").keys() == {"ads:b1e29999-77"}


def test_a_word_at_the_end_of_a_long_post_is_found(desk):
    desk.post(("long", f"0.9 {'Dear friend, read on. ' * 500} inheritance"))
    assert desk.found("inherit") == {"long": 1}


def test_a_post_that_has_left_the_store_has_the_action_of_its_answer(desk):
    desk.post(("a", "0.9 Pay at a.top"), ("b", "0.5 Pay at b.top"), ("c", "0.9 Pay at c.top"))
    desk.answer("a", scam=False)
    desk.answer("b", scam=True)
    desk.answer("c", sarcasm=False)
    desk.catch_up()
    with desk.services.store.writing() as db:
        delete_posts(db, true())
    actions = [case.action for name in "abc" for case in desk.lookup.cases(name)]
    assert actions == ["pass", "flag", "flag"]
