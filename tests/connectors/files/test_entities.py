import gzip
from contextlib import suppress

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from feedsift.connectors.files.entities import MOST_PROBLEMS, read_entities
from feedsift.connectors.files.source import open_source
from feedsift.errors import FeedsiftError
from feedsift.pipeline.lists import NEVER, EntityList
from feedsift.text.entities import entity_named
from tests.fuzzing import damaged

MIXED = """# Reported this week
Evil.top  # the first
hxxps://bit[.]ly/AbC?a=1,2

'+44 7700 900123
*123*4#
@Crypto_King
sender:sms:Café #1
"""
FOUND = [
    *["domain:evil.top", "domain:bit.ly/AbC?a=1,2", "phone:+447700900123", "phone:*123*4#"],
    *["handle:@crypto_king", "sender:sms:Café #1"],
]
HOSTS = "127.0.0.1 localhost\n::1 ip6-localhost\n0.0.0.0\ta.top b.top # both\n"
SHEET = 'sep=;\r\nDomain;;\r\n"a.top";;\r\n;;\r\n;b.top;\r\n'


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lists")

    def entities(content, name="list.txt"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        with open_source(str(folder / name)) as source:
            return read_entities(source)

    return entities


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_kinds_may_be_mixed_and_comments_are_skipped(read, encoding, ending):
    entities = read(MIXED.replace("\n", ending).encode(encoding))
    assert (list(entities.found), entities.problems) == (FOUND, [])


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (HOSTS, "hosts"),
        (SHEET, "list.csv"),
        ('id,note,URL,reporter_email\n1,,a.top,x@c.top\n2,"x, y",http://b.top/,\n', "list.txt"),
        ("! Title\n||a.top^\n||b.top^\n", "list.txt"),
        (gzip.compress(b"a.top\nA.top\nb.top"), "list.gz"),
    ],
)
def test_other_usual_layouts(read, content, name):
    entities = read(content, name)
    assert (list(entities.found), entities.problems) == (["domain:a.top", "domain:b.top"], [])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("call this one", "not a domain"),
        ("co.uk", "public suffix"),
        ("10.0.0.0/8", "range"),
        ("https://c.top/#!/page", "not compared"),
        ("2027-01-02", "date"),
        ("4.47701E+11", "not a domain"),
        ("c.top,d.top", "several columns"),
        ("@@||c.top^", "markup"),
        ("c.top##.banner", "markup"),
        ("c.top/" + "x" * 5000, "at most"),
    ],
)
def test_a_bad_line_is_reported_and_the_rest_is_read(read, line, cause):
    entities = read(f"a.top\n\n{line}\nb.top\n")
    [problem] = entities.problems
    assert (list(entities.found), problem.line) == (["domain:a.top", "domain:b.top"], 3)
    assert cause in problem.reason


def test_an_error_page_is_no_list(read):
    entities = read("<p>Not found</p>\n" * 300)
    assert (entities.bad, len(entities.problems)) == (300, MOST_PROBLEMS)
    with pytest.raises(FeedsiftError, match="no good entry"):
        entities.require_some()


@given(
    st.sampled_from([MIXED, HOSTS, SHEET]).flatmap(
        lambda sample: damaged(sample) | damaged(sample.encode())
    ),
    st.sampled_from(["list.txt", "list.csv"]),
)
@example('"a\0b",\n"\n', "list.csv")
def test_whatever_is_read_can_be_served_and_read_again(read, content, name):
    found = []
    with suppress(FeedsiftError):
        found = list(read(content, name).found)
    assert list(map(entity_named, found)) == found
    assert len(EntityList("any", "flag", ((one, NEVER) for one in found)).index) == len(found)
