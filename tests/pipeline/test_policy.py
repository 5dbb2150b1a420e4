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
    ],
)
def test_a_mention_or_a_look_alike_of_an_allowed_domain_gains_nothing(text):
    [verdict] = judge(f"0.9 {text}", **BANK)
    assert (verdict["action"], verdict["by"]) == ("flag", "model")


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
