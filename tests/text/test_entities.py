import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from feedsift.errors import FeedsiftError
from feedsift.text import read
from feedsift.text.entities import contact_names, counted_key, entity_named, entity_of, readings
from feedsift.text.hosts import public_suffixes
from feedsift.text.index import EntityIndex, Mentions
from feedsift.text.keys import COMMON, CONTACT, ROLE, WELL_KNOWN, contact_keys
from tests.models.fast.posts import starter

WALLET = "bc1qar0srrr7xfkvy5l643lydnw9re59gtzzwf5mdq"


@pytest.mark.parametrize(
    ("entity", "spellings"),
    [
        ("domain:evil.top", ["evil.top", " EVIL.top. ", "*.evil.top", "hxxps://www.evil[.]top/"]),
        ("domain:evil.top", ["domain:evil.top", "URL: http://evil.top:80", "http://a@evil.top"]),
        ("domain:evil.top", ["hxxp[:]//evil[.]top", "evil.top/*"]),
        ("domain:bit.ly/AbC", ["bit.ly/AbC", "https://BIT.ly/AbC/", "url:bit.ly/%41bC#top"]),
        ("domain:пример.рф", ["пример.рф", "xn--e1afmkfd.xn--p1ai"]),
        ("domain:192.168.10.200", ["192.168.10.200", "http://192.168.10.200/"]),
        ("phone:+447700900123", ["+44 7700 900123", "0044 (0)7700-900123", "tel:+447700900123"]),
        ("phone:07700900123", ["07700 900123", "phone:(07700) 900123", "٠٧٧٠٠٩٠٠١٢٣"]),
        ("phone:81010", ["81010"]),
        ("handle:@crypto_king", ["@Crypto_King", "handle:crypto_king"]),
        ("handle:pay@evil.top", ["Pay@Evil.top", "mailto:pay@evil.top", "email:pay@evil.top"]),
        (f"wallet:{WALLET}", [WALLET, WALLET.upper(), f"bitcoin:{WALLET}"]),
        ("sender:bluesky:did:plc:Ab", ["sender:bluesky:did:plc:Ab"]),
    ],
)
def test_each_usual_spelling_names_the_same_entity(entity, spellings):
    assert {entity_named(one) for one in [entity, *spellings]} == {entity}


@pytest.mark.parametrize(
    "spelling",
    [
        *["", "word", "see evil.top now", "phone:evil.top", "sender:ann", "a.b" * 200, "12"],
        *["4.47701E+11", "12.50", "https://host.example/%D0%B0", "host.example/user/ü"],
    ],
)
def test_what_names_no_entity_is_refused(spelling):
    with pytest.raises(FeedsiftError):
        entity_named(spelling)


@pytest.mark.parametrize(
    ("listed", "text", "author", "is_named"),
    [
        ("evil.top", "see a.b.evil.top/x", None, True),
        ("evil.top", "mail pay@evil.top", None, True),
        ("evil.top", "see notevil.top", None, False),
        ("evil.top", "see http://evil.top@ now", None, True),
        ("evil.top", "see evil.top%40", None, True),
        ("evil.top", "mail evil.top@example.com", None, False),
        ("http://shop.com/caf%E9/login", "see http://shop.com/caf%E9/login", None, True),
        ("deals.top", "save 50%deals.top", None, True),
        ("bit.ly/AbC", "see https://bit.ly/AbC?utm=1.", None, True),
        ("bit.ly/AbC", "see bit.ly/AbCd or bit.ly/abc", None, False),
        ("shop.com/a/b", "see http://www.shop.com:8080/a/b/c", None, True),
        ("shop.com/a/b", "see shop.com/a", None, False),
        ("video.com/watch?v=ab1", "video.com/watch?v=ab1&t=3", None, True),
        ("+447700900123", "call 07700 900123 today", None, True),
        ("+447700900123", "call +44 7700 900123 10:30", None, True),
        ("+447700900123", "call +33 7700 900123", None, False),
        ("07700 900123", "whatsapp +447700900123", None, True),
        ("+1 202 555 0143", "call (202) 555-0143", None, True),
        ("+447700900123", "hello", "447700900123", True),
        ("+447700900123", "hello", "whatsapp:+447700900123", True),
        ("sender:sms:ann20270104", "hello", "ann20270104", True),
        ("2025550143", "hello", 2025550143, False),  # an account's id
        ("81010", "text WIN to 81010", None, True),
        ("81010", "it costs $81010", None, False),
        ("@crypto_king", "dm @Crypto_King.", None, True),
        ("@crypto_king", "dm @crypto_king$", None, True),
        ("@crypto_king", "dm @crypto_kings", None, False),
        ("@ann.bsky.social", "dm @ann.bsky.social", None, True),
        ("@ann@social.example.org", "dm @ann@social.example.org", None, True),
        ("@ann@social.example.org", "dm @ann@other.example.org or @ann", None, False),
        ("pay@gmail.com", "mail pay@gmail.com", None, True),
        ("pay@gmail.com", "mail repay@gmail.com", None, False),
        (WALLET, f"send to {WALLET}", None, True),
        ("sender:sms:ann", "hello", "ann", True),
        ("sender:*:7", "hello", 7, True),
        ("sender:chat:ann", "hello", "ann", False),
    ],
)
def test_a_post_names_an_entity_in_any_spelling(listed, text, author, is_named):
    index = EntityIndex([entity_named(listed)])
    assert bool(Mentions([text], ["sms"], [author]).named(index)) == is_named


NAMES = ["evil.top", "t.co", "1.2.3.4", "пример.рф", "a.b.evil.com", "top", "b3t-4u.vip", "bü.de"]
NAMES += ["t.co/Ab1", "paypa1.com"]
ENTITIES = [*(f"domain:{name}" for name in NAMES), "phone:+447700900123", "handle:@evil"]
PIECES = [*NAMES, "EVIL", "www", "xn--e1afmkfd.xn--p1ai", "http://", " DoT ", "0x1020304", "%65vil"]
PIECES += [*"./@-_x$ \n\u3000\u3002\uff0e[]กا\0\U0001f600\u202e", "bu\u0308.de", "pot.live"]
PIECES += [" . ", "e v i l", " t o p", "3vil", "%2E", "07700", " 900123", "07700900123", "@evil"]
texts = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


@settings(max_examples=600)
@given(st.sampled_from(ENTITIES), st.lists(texts, min_size=1, max_size=6))
def test_the_keys_of_the_scoring_pass_rule_out_no_post_that_names_an_entity(entity, some):
    index, nobody = EntityIndex([entity]), [None] * len(some)
    named = {
        row
        for row, text in enumerate(some)
        for reading in next(readings([text]))
        for contact in reading.contacts
        if list(index.find(contact_names(contact)))
    }
    assert Mentions(some, nobody, nobody, starter().read(some)[1]).named(index).keys() == named


@given(st.sampled_from(["44", "354"]), st.integers(7, 11), st.integers(10**10, 10**11 - 1))
def test_a_number_of_any_length_is_found_with_or_without_its_country(country, length, digits):
    national = str(digits)[:length]
    spellings = [f"+{country} {national}", f"0{national}"]
    texts = [*(f"call {one}" for one in spellings), "hello", "hello"]
    posts = Mentions(texts, ["sms"] * 4, [None, None, *spellings])
    for listed in spellings:
        named = posts.named(EntityIndex([entity_named(listed)])).keys()
        shows_country = listed[0] == "+" or len(country + national) > 10  # a text's plus is lost
        assert named == ({0, 1, 2, 3} if shows_country else {1, 2, 3})
        assert posts.named(EntityIndex([f"sender:sms:{listed}"])).keys() == {2, 3}


@pytest.mark.parametrize(
    ("text", "role"),
    [
        ("at https://a1.evil.top/x", CONTACT),
        ("at shop.evil.co.uk", CONTACT),
        ("at mine.vercel.app/a", CONTACT),
        ("at https://a.compute.amazonaws.com", CONTACT),
        ("at https://pay.mine.my.id/a", CONTACT),
        ("at https://a.b.c.compute.amazonaws.com", CONTACT),
        ("join t.me/easy_cash.", CONTACT),
        ("call +44 7700 900123", CONTACT),
        ("mail pay@gmail.com", CONTACT),
        (f"send to {WALLET}", CONTACT),
        ("see bit.ly/AbC", COMMON),
        ("ask @ann", COMMON),
        ("see google.com", WELL_KNOWN),
    ],
)
def test_a_contact_is_counted_under_the_key_of_its_owner(text, role):
    [contact] = read(text).contacts
    key = counted_key(entity_of(contact))
    assert key & ROLE == role
    assert key in contact_keys([text]).keys


@given(st.sampled_from(sorted(filter(str.isascii, public_suffixes()))))
def test_sites_under_any_public_suffix_are_counted_apart(suffix):
    site = "x." * (public_suffixes()[suffix] - 1) + suffix
    one, again, other = (counted_key(f"domain:{name}.{site}") for name in ("a", "b.a", "b"))
    assert one == again != other
