import re

from hypothesis import given, settings
from hypothesis import strategies as st

from feedsift.pipeline.domains import Domains, may_link
from feedsift.pipeline.links import find_links

NAMES = ["evil.top", "t.co", "1.2.3.4", "пример.рф", "a.b.evil.com", "top"]
PIECES = [*NAMES, "EVIL", "www", "xn--e1afmkfd.xn--p1ai", "http://", "DoT", "%2E", "%2", *"./@-_x"]
PIECES += " \n\u3000\u3002\uff0e[]ก\0\U0001f600"
texts = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
SIGN = re.compile(r"(?<![^\s\[({])[.。．]|[.。．][^\s.]|dot|%2e|://", re.IGNORECASE)


@given(st.lists(texts, max_size=6))
def test_the_rows_that_may_link_are_those_with_a_sign_of_a_link(some):
    assert may_link(some) == [row for row, text in enumerate(some) if SIGN.search(text)]


@settings(max_examples=500)
@given(st.sets(st.sampled_from(NAMES), max_size=2), texts)
def test_a_text_that_is_ruled_out_has_no_listed_host(names, text):
    domains = Domains(names)
    listed = [link for link in find_links(text, inside_paths=True) if domains.covering(link.host)]
    assert domains.may_be_in(text) or not listed


def test_a_link_to_another_domain_is_ruled_out():
    assert not Domains(["evil.top"]).may_be_in("see https://example.com/a.html at 10.30")
