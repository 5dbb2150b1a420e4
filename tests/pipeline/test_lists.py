import json

import pytest

from feedsift.pipeline.decode import decode
from feedsift.pipeline.lists import NEVER, EntityList
from feedsift.pipeline.step import Pipeline
from feedsift.text.entities import entity_named
from feedsift.times import now_ms
from tests.pipeline.fixed import pipeline, records
from tests.text.test_entities import WALLET

BASE = pipeline()


def verdict(post, until=NEVER, **spellings):
    lists = [
        EntityList(f"to-{action}", action, [(entity_named(spelling), until)])
        for action, spelling in spellings.items()
    ]
    listing = Pipeline(BASE.bundle, BASE.policy, lists=lists)
    return json.loads(listing.run(decode(records(post), str)).encode(reasons=True)[0])


@pytest.mark.parametrize(
    ("entry", "named", "not_named"),
    [
        ("evil.top", "see pay.EVIL[.]top/x", "see notevil.top"),
        ("https://bit.ly/AbC", "see bit.ly/AbC?x=1", "see bit.ly/AbCd"),
        ("+44 7700 900123", "call 07700 900123", "call +33 7700 900123"),
        ("07700 900123", "call +44 7700-900-123", "call 07700 900124"),
        ("81010", "text WIN to 81010", "it costs $81010"),
        ("@Crypto_King", "ask @crypto_king", "ask @crypto_kingdom"),
        ("pay@evil.top", "write to Pay@evil.top", "write to ann@evil.top"),
        (WALLET, f"send to {WALLET}", f"send to {WALLET[:-1]}p"),
        ("+447700900123", {"author": "07700900123"}, {"author": "07700900124"}),
        ("sender:sms:Desk", {"source": "sms", "author": "Desk"}, {"author": "Desk"}),
        ("sender:*:17", {"source": "shop", "author": 17}, {"source": "shop", "author": 170}),
    ],
)
def test_an_entry_flags_the_posts_that_name_it_and_no_neighbour(entry, named, not_named):
    hit, miss = (
        verdict(post if isinstance(post, str) else {"text": "hi"} | post, flag=entry)
        for post in (named, not_named)
    )
    assert (hit["action"], hit["by"], miss["action"]) == ("flag", "rule", "pass")
    assert hit["reasons"][0]["rule"].endswith(" is on the list to-flag")


@pytest.mark.parametrize(
    ("text", "actions", "outcome"),
    [
        ("0.9 http://a.example/x", ["allow"], "pass"),
        ("0.9 http://a.example/x or http://b.example/x", ["allow"], "flag"),
        ("0.9 http://a.example/x or http://b.example@ now", ["allow"], "flag"),
        ("0.9 http://a.example/x", ["allow", "review"], "review"),
        ("0.9 http://a.example/x", ["review"], "flag"),
        ("0.1 http://a.example/x", ["review"], "review"),
        ("0.1 http://a.example/x", ["allow", "review", "flag"], "flag"),
    ],
)
def test_flag_beats_review_beats_allow(text, actions, outcome):
    assert verdict(text, **dict.fromkeys(actions, "a.example"))["action"] == outcome


@pytest.mark.parametrize(
    "links",
    [
        "http://good.com@[2001:db8::a]/claim",
        "http://good.com:x@[2001:db8::a]/claim",
        "http://good.com@😀.ws/claim",
        "www.good.com@😀.ws/claim",
        "http://good.com.😀.ws/claim",
        "http://[2001:db8::a]/claim http://good.com",
        "http://😀.ws/claim http://good.com",
    ],
)
def test_an_allowed_domain_does_not_cover_a_host_that_is_hidden(links):
    assert verdict(f"0.9 see {links}", allow="good.com")["action"] == "flag"


@pytest.mark.parametrize(
    "link",
    ["(http://good.com).", "https://good.com:8443/a?b=c", "http://good.com😀", "www.good.com"],
)
def test_an_allowed_link_may_stand_among_signs(link):
    assert verdict(f"0.9 see {link}", allow="good.com")["action"] == "pass"


def test_an_entry_lapses_with_no_reload():
    assert verdict("see a.example", now_ms() + 60_000, flag="a.example")["action"] == "flag"
    assert verdict("see a.example", now_ms(), flag="a.example")["action"] == "pass"
    assert verdict("0.9 http://a.example/x", now_ms(), allow="a.example")["action"] == "flag"
