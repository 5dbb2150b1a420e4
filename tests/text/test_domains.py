from hypothesis import given, settings
from hypothesis import strategies as st

from feedsift.text import read
from feedsift.text.domains import Domains

NAMES = ["evil.top", "t.co", "1.2.3.4", "пример.рф", "a.b.evil.com", "top", "b3t-4u.vip", "bü.de"]
PIECES = [
    *NAMES,
    "EVIL",
    "www",
    "xn--e1afmkfd.xn--p1ai",
    "http://",
    " DoT ",
    "0x1020304",
    *"./@-_x",
]
PIECES += [*" \n\u3000\u3002\uff0e[]กا\0\U0001f600\u202e", "bu\u0308.de", "pot.live"]
texts = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


@settings(max_examples=1500)
@given(st.sets(st.sampled_from(NAMES), max_size=2), st.lists(texts, max_size=3))
def test_a_text_that_is_ruled_out_has_no_listed_host(names, some):
    domains = Domains(names)
    listed = {
        row
        for row, text in enumerate(some)
        if any(map(domains.covering, read(text).hosts() + read(text, literal=True).hosts()))
    }
    assert listed <= set(domains.may_be_in(some))


def test_a_link_to_another_domain_is_ruled_out():
    texts = ["see https://example.com/a.html at 10.30", "evil is top", "see a.evil.top"]
    assert Domains(["evil.top"]).may_be_in(texts) == [2]
