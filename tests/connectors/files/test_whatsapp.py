import pytest
from hypothesis import given
from hypothesis import strategies as st

from feedsift.connectors.files.text import MAX_LINE_BYTES
from tests.connectors.files.test_archive import zipped

CHAT = """\
24/03/2026, 21:05 - Messages and calls are end-to-end encrypted.
24/03/2026, 21:05 - \u202a+44 7700 900123\u202c: Hello: café?

[24/03/2026, 21:05:00] Pasted: from an iPhone
24/03/2026, 21:06 - Zoë: <Media omitted>
24/03/2026, 21:06 - Zoë: ok
24/03/2026, 21:06 - Zoë: ok
"""
FIRST = "Hello: café?\n\n[24/03/2026, 21:05:00] Pasted: from an iPhone"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("chat.txt", CHAT),
        ("chat.txt", CHAT.replace("\n", "\r\n").encode("utf-16")),
        ("a.zip", zipped({"Conversa do WhatsApp com Zoë.txt": CHAT, "sent.txt": "attached"})),
    ],
)
def test_messages_keep_their_lines_and_their_senders(read, name, content):
    found = read(name, content)
    assert (found.texts, found.lines, found.skipped) == ([FIRST, "ok", "ok"], [2, 6, 7], 2)
    assert [post["author"] for post in found.posts] == ["+44 7700 900123", "Zoë", "Zoë"]
    assert len({post["id"] for post in found.posts}) == 3
    assert len({post["conversation"] for post in found.posts}) == 1


def test_later_export_keeps_the_ids_and_another_chat_shares_none(read):
    first = read("a.txt", CHAT).posts
    assert read("b.txt", CHAT + "25/03/2026, 08:00 - Zoë: more").posts[:3] == first
    other = read("a.txt", CHAT.replace("Hello", "Hi")).posts
    assert {post["id"] for post in first}.isdisjoint(post["id"] for post in other)


@pytest.mark.parametrize(
    ("start", "time"),
    [
        ("3/24/26, 9:05\u202fPM - ", "2026-03-24T21:05:00"),
        ("3/24/26, 12:05 AM - ", "2026-03-24T00:05:00"),
        ("24/3/26 9:05 p. m. - ", "2026-03-24T21:05:00"),
        ("24.03.26, 21:05 - ", "2026-03-24T21:05:00"),
        ("\u200e[24/03/2026, 21:05:09] ~\u202f", "2026-03-24T21:05:09"),
        ("[24.3.2026 klo 21.05.09] ", "2026-03-24T21:05:09"),
        ("2026/3/4 下午9:05 - ", "2026-03-04T21:05:00"),
        ("04/03/2026, 21:05 - ", "04/03/2026, 21:05"),
        ("24.03.26, 9:05 abends - ", "24.03.26, 9:05 abends"),
    ],
)
def test_time_is_iso_8601_unless_that_would_be_a_guess(read, start, time):
    [post] = read("_chat.txt", f"{start}Zoë: hi").posts
    assert (post["author"], post["text"], post["created_at"]) == ("Zoë", "hi", time)


def test_message_that_is_too_long_costs_only_itself(read):
    found = read("a.txt", CHAT + ("x" * 999 + "\n") * 4500 + "24/03/2026, 21:07 - Zoë: bye")
    assert (found.texts, found.problems) == ([FIRST, "ok", "bye"], {7: "longer than 4 MiB"})


def test_title_above_a_chat_is_a_bad_row(read):
    found = read("a.txt", f"Evidence\n{CHAT}")
    assert (found.texts, list(found.problems)) == ([FIRST, "ok", "ok"], [1])


def test_a_first_line_that_is_just_too_long_is_reported(read):
    found = read("a.txt", f"{CHAT}24/03/2026, 21:07 - Zoë: {'a' * MAX_LINE_BYTES}\n{CHAT}")
    assert (len(found.texts), found.problems) == (6, {8: "longer than 4 MiB"})


lines = st.text(st.characters(exclude_categories=["Cs", "Cc"]), min_size=1).filter(str.strip)


@given(st.lists(st.lists(lines, min_size=1, max_size=3).map("\n".join), min_size=1, max_size=4))
def test_any_messages_come_back_with_distinct_ids(read, texts):
    for start in ("24/03/2026, 21:05 - ", "[24.03.26, 21:05:00] "):
        found = read("a.txt", "".join(f"{start}Zoë: {text}\n" for text in texts))
        assert found.texts == texts
        assert len({post["id"] for post in found.posts}) == len(texts)
