import pytest
from hypothesis import given
from hypothesis import strategies as st

from feedsift.text import read

labels = st.from_regex(r"[a-v][a-z0-9]{0,8}", fullmatch=True)


@pytest.mark.parametrize(
    ("text", "hosts"),
    [
        ("see www.Shop.co.uk. Or bit.ly/x.html", ["shop.co.uk", "bit.ly"]),
        ("it cost 1.50 at 10.30, see file.txt", []),
        ("bob.me@mail.ru", ["mail.ru"]),
        ("http://10.0.0.1:80/a 10.0.0.256", ["10.0.0.1"]),
        ("http://0x0a000001/a http://167772162", ["10.0.0.1", "10.0.0.2"]),
        ("pаypal.com paypal.com", ["pаypal.com", "paypal.com"]),
        ("see pa\u0308ypal.com", ["päypal.com"]),
        ("http://xn--e1afmkfd.xn--p1ai ПРИМЕР.РФ", ["пример.рф"]),
        ("https://bank.com:pw@evil.top/a", ["evil.top", "bank.com"]),
        ("a.com/go?to=b.org", ["a.com", "b.org"]),
        ("on shop.example.org-enjoy", ["shop.example.org"]),
        ("go to pay . my-fee . co . uk now", ["pay.my-fee.co.uk"]),
        ("go to bit dot ly/abc or evil dot shop", ["bit.ly", "evil.shop"]),
        ("the dot com years, a polka dot top . Top marks . it is", []),
    ],
)
def test_hosts_are_found_in_order(text, hosts):
    assert read(text).hosts() == hosts


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("https://login.my.shop.co.uk/a", "shop.co.uk"),
        ("https://anna.github.io/a", "anna.github.io"),
        ("anna.weebly.com", "anna.weebly.com"),
        ("(bit.ly/AbC?utm=1).", "bit.ly/AbC"),
        ("t.me/anna/17", "t.me/anna"),
        ("sites.google.com/view/anna", "sites.google.com/view/anna"),
        ("mail.google.com/view/anna", "google.com"),
        ("write to Ann.Lee@example.com", "ann.lee@example.com"),
        ("ask @ann_lee", "@ann_lee"),
        ("dial *123*4#", "*123*4#"),
        ("text YES to 60123", "60123"),
        (
            "pay 0x52908400098527886E0F7030069857D2E4169EE7",
            "0x52908400098527886e0f7030069857d2e4169ee7",
        ),
    ],
)
def test_a_contact_is_named_after_its_owner(text, name):
    assert read(text).names() == [name]


@given(
    st.from_regex(r"[2-9][0-9]{9}", fullmatch=True),
    st.sampled_from(["", " ", "-", ".", "/", " - ", "\u2013", "_", " • ", "~", "\u200b", " . "]),
)
def test_a_telephone_number_is_the_same_with_any_separator(digits, separator):
    written = separator.join([digits[:3], digits[3:6], digits[6:]])
    assert read(f"our desk is on {written} today").names() == [digits]


@given(st.lists(labels, min_size=1, max_size=3), st.sampled_from(["", "https://"]), st.data())
def test_an_invisible_mark_hides_no_link(names, scheme, data):
    host = ".".join([*names, "com"])
    at = data.draw(st.integers(0, len(host)))
    assert read(f"go {scheme}{host[:at]}\u200d{host[at:]}/x now").hosts() == [host]


@given(st.text(st.sampled_from("a.:/@[]-x\u200b\ud800ก "), max_size=40), st.booleans())
def test_any_text_gives_hosts_without_spaces_or_paths(text, literal):
    assert not set("".join(read(text, literal).hosts())) & set(" /")
