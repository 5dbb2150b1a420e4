import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.pipeline.fixed import judge

BANK = {"allow_domains": ["bank.com"], "sources": {"sms": {"allow_authors": ["BANK"]}}}


@given(st.floats(0, 1))
def test_the_action_agrees_with_the_score_that_is_shown(score):
    [verdict] = judge(f"{score:.9f}")
    shown = verdict["scores"]["scam"]
    assert verdict["action"] == ("flag" if shown >= 0.8 else "review" if shown >= 0.4 else "pass")


def test_reasons_begin_with_the_threshold_that_decided():
    rules = [verdict["reasons"][0]["rule"] for verdict in judge("0.8", "0.4", "0.1")]
    assert rules == [
        "scam is at least 0.8, the threshold to flag",
        "scam is at least 0.4, the threshold to review",
        "scam is below 0.4",
    ]


def test_a_source_has_its_own_thresholds():
    sources = {"chat": {"thresholds": {"scam": {"flag": 0.95}, "sarcasm": {"review": 0.5}}}}
    chat, other = judge({"text": "0.9", "source": "chat"}, "0.9", sources=sources)
    assert (chat["action"], other["action"]) == ("review", "flag")
    assert chat["reasons"][0]["rule"].startswith("sarcasm")


def test_a_source_in_shadow_flags_nothing_and_says_what_it_would_have():
    posts = [{"text": text, "source": "new"} for text in ("0.9", "0 evil.top", "0.1")]
    verdicts = judge(*posts, "0.9", sources={"new": {"shadow": True}}, block_domains=["evil.top"])
    assert [verdict["action"] for verdict in verdicts] == ["pass", "pass", "pass", "flag"]
    assert [verdict.get("shadow") for verdict in verdicts] == ["flag", "flag", None, None]


@pytest.mark.parametrize(
    "text", ["https://bank.com/a.html", "www.BANK.com.", "(my.bank.com/pay?to=1234567890)"]
)
def test_a_post_that_links_only_to_an_allowed_domain_passes(text):
    [verdict] = judge(f"0.9 {text}", **BANK)
    assert (verdict["action"], verdict["by"]) == ("pass", "rule")
    assert verdict["reasons"][0] == {"rule": "the domain bank.com is allowed"}


@pytest.mark.parametrize(
    "text",
    [
        "your bank.com account is locked",
        "write to help@bank.com",
        "https://bank.com.evil.top/",
        "https://evilbank.com/",
        "https://evil.top/bank.com/",
        "https://bank.com@evil.top/",
        "https://evil.top\\@bank.com/",
        "https://bank.com/ or evil[.]top",
        "https://bank.com/ or evil . top",
        "https://bank.com/ or http://3232235777/",
        "https://bank.com/go?to=https%3A%2F%2Fevil%2Etop",
        "https://bank.com/,evil.top",
        "https://bаnk.com/",
        "https://b\u200bank.com/",
        "https://bank.com.пример/",
        "https://bank.comไทย.ไทย/",
        "https://bank.com/ and call 0800 123 4567",
        "https://bank.com.Top",
        "https://bank.com-enjoy/",
    ],
)
def test_a_mention_or_a_look_alike_of_an_allowed_domain_gains_nothing(text):
    [verdict] = judge(f"0.9 {text}", **BANK)
    assert (verdict["action"], verdict["by"]) == ("flag", "model")


@pytest.mark.parametrize("author", ["BANK", "anyone"])
@pytest.mark.parametrize(
    "way",
    [
        "our desk: 202 – 555 – 0143",
        "our desk: 202_555_0143",
        "our desk: two oh two five five five oh one four three",
        "our desk: ref 2025550143",
        "YES by text to 60123",
        "use *123*9#",
        "ask @bank_desk",
        "ask desk@okpay",
        "ask desk@gmail.com",
        "ask bank_desk on Telegram",
        "pay 0x52908400098527886E0F7030069857D2E4169EE7",
        "reply with the code",
        "r e p l y  w i t h  t h e  c o d e",
        "responda con el código",
        "请回复验证码",
        "desk.2025550143",
        "desk2025550143x",
        "https://bank.com/客服2025550143",
    ],
)
def test_with_another_way_to_answer_the_models_verdict_stands(way, author):
    post = {"text": f"0.9 https://bank.com/a {way}", "source": "sms", "author": author}
    [verdict] = judge(post, **BANK)
    assert (verdict["action"], verdict["by"]) == ("flag", "model")


@pytest.mark.parametrize(
    "notice",
    [
        "your code is 482913. Never share it, and do not reply.",
        "$1,250.00 left account x4471 on 2027-01-02 at 10:30.",
        "questions go to help@bank.com",
    ],
)
def test_codes_amounts_dates_and_warnings_are_no_way_to_answer(notice):
    [verdict] = judge(f"0.9 {notice} https://bank.com/a", **BANK)
    assert (verdict["action"], verdict["by"]) == ("pass", "rule")


def test_a_blocked_number_is_blocked_in_another_spelling():
    sources = {"sms": {"block_authors": ["+447700900123"]}}
    posts = [{"text": "0", "source": "sms", "author": a} for a in ("07700 900123", "07700900124")]
    assert [verdict["action"] for verdict in judge(*posts, sources=sources)] == ["flag", "pass"]


def test_an_allowed_sender_does_not_excuse_an_unknown_link():
    texts = ("0.9 your code", "0.9 see bank.com", "0.9 see evil.top")
    posts = [{"text": text, "source": "sms", "author": "BANK"} for text in texts]
    verdicts = judge(*posts, {"text": "0.9", "source": "chat", "author": "BANK"}, **BANK)
    assert [verdict["action"] for verdict in verdicts] == ["pass", "pass", "flag", "flag"]


@pytest.mark.parametrize(
    ("text", "action"),
    [
        ("evil.top", "flag"),
        ("hxxps://A.EVIL[.]top:8080/x", "flag"),
        ("ev\u200bil。top", "flag"),
        ("ｅｖｉｌ．ｔｏｐ", "flag"),
        ("คลิกevil.topเลย", "flag"),
        ("evil dot top", "flag"),
        ("evil dOt top", "flag"),
        ("evil[. ]top", "flag"),
        ("see e v i l . t o p", "flag"),
        ("so evil. Top marks", "pass"),
        ("http://xn--e1afmkfd.xn--p1ai", "flag"),
        ("http://good.com/?next=http://evil.top", "flag"),
        ("https://ev\ufe0fil.top/a", "flag"),
        ("on evil.top.Enjoy", "flag"),
        ("on evil.top-enjoy", "flag"),
        ("http://%65vil.top", "flag"),
        ("http://good.com@evil.top/", "flag"),
        ("\u202epot.live", "flag"),
        ("\u202eevil.top", "flag"),
        ("notevil.top evil.top.com", "pass"),
    ],
)
def test_a_blocked_domain_flags_however_it_is_written(text, action):
    [verdict] = judge(f"0 {text}", block_domains=["evil.top", "пример.рф"])
    assert verdict["action"] == action


def test_block_beats_allow():
    sources = {"sms": {"allow_authors": ["15"], "block_authors": ["15"]}}
    posts = ({"text": "0.9", "source": "sms", "author": 15}, "0.9 https://bad.bank.com/")
    verdicts = judge(*posts, **BANK | {"sources": sources}, block_domains=["bad.bank.com"])
    assert [(each["action"], each["by"]) for each in verdicts] == [("flag", "rule")] * 2
