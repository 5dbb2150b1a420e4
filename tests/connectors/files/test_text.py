import gzip
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from feedsift.connectors.files import source, text
from feedsift.errors import FeedsiftError


@pytest.mark.parametrize(
    "lines",
    [
        ["Hi, how are you", "Fine, thanks"],
        ["Message, call me", "Ok, later"],
        ["Text me,please", "Ok"],
        ["{name}, you won", "{code} is yours"],
        ['{"a": 1} is what it said', "odd"],
        ['{"text": "hi"}', "is JSON", "and this is not"],
        ["[URGENT] your parcel", "[1] a note"],
        ["Hello", "4/3/26, 09:12 - Zoe: a line that someone pasted"],
        ["Hello", "__label__ham is a word in this one"],
        ["window.YTD.a is no archive", "Ok"],
        ["<3 you", "<smsest"],
        ["Ok, see you", "Spam, again"],
        ["PAR1 is a golf joke", "BZh9 too"],
        ['"Quoted", he said', "  indented\tand tabbed "],
    ],
)
def test_plain_lines_are_not_taken_for_another_format(read, lines):
    assert read("notes.txt", "\n".join(lines)).texts == lines


@given(
    lines=st.lists(st.text("ab é😀\u2028\x0c", max_size=6), min_size=1),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    block=st.integers(2, 20),
)
def test_lines_keep_their_numbers_however_the_bytes_arrive(read, lines, end, encoding, block):
    with patch.object(source, "BLOCK_BYTES", block):
        found = read("a.txt", end.join(lines).encode(encoding), input_format="lines")
    expected = [(number, line) for number, line in enumerate(lines, 1) if line.strip(" \x0c")]
    assert list(zip(found.lines, found.texts, strict=True)) == expected


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.txt", "a\n", "b"),
        ("a.jsonl", '{"text":"a"}\n', '{"text":"b"}'),
        ("a.csv", "text\na\n", "b"),
    ],
)
def test_huge_line_is_reported_and_its_neighbours_served(read, name, before, after):
    found = read(name, f"{before}{'x' * 5_000_000}\r\n{after}")
    number = before.count("\n") + 1
    assert (found.texts, found.problems) == (["a", "b"], {number: "longer than 4 MiB"})
    assert found.lines[-1] == number + 1


@given(st.text(), st.sampled_from([1, 40]))
def test_utf8_is_never_taken_for_another_encoding(read, words, repeats):
    found = read("a.csv", ("text\n" + "See you at lunch\n" * repeats + words).encode())
    assert found.notes == []


def test_utf8_after_a_long_ascii_start_is_read_as_utf8(read):
    assert read("a.txt", "See you at lunch, I'll bring it\n" * 40_000 + "café").texts[-1] == "café"


def test_endless_line_is_given_up(read, monkeypatch):
    monkeypatch.setattr(text, "HOPELESS_LINE_BYTES", 8_000_000)
    with pytest.raises(FeedsiftError, match="without a line end"):
        read("bomb.gz", gzip.compress(b"x" * 1_000_000) * 10_000)


def test_utf16_with_no_byte_order_mark_is_read_once_its_order_is_named(read):
    content = "text\nhé\n".encode("utf-16-le")
    with pytest.raises(FeedsiftError, match="such as utf-16-le"):
        read("a.csv", content, encoding="utf-16")
    assert read("a.csv", content, encoding="utf-16-le").texts == ["hé"]
