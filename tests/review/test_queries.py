from hypothesis import given, settings
from hypothesis import strategies as st

from feedsift.review.queries import names_of, parts_of
from feedsift.text.search import search_words


@settings(max_examples=200)
@given(st.uuids().map(str), st.integers(1, 36))
def test_a_start_of_a_uuid_with_a_letter_in_its_last_word_matches_it(name, length):
    start, indexed = name[:length].rstrip("-"), search_words([f"See {name}"])[0].split()

    def matches(word):
        return any(
            one.startswith(word.text) if word.is_start else one == word.text for one in indexed
        )

    if not start.rpartition("-")[2].isdecimal():
        assert all(any(all(map(matches, one)) for one in part) for part in parts_of(start))


@settings(max_examples=300)
@given(st.text(max_size=60) | st.text("0123456789 ()+-.:@/'\"\\ae๓", max_size=30))
def test_no_query_gives_a_term_that_would_need_escaping(query):
    words = [word.text for part in parts_of(query) for spelling in part for word in spelling]
    for term in [*words, *names_of(query, "prefix").terms]:
        assert term
        assert not set(term) & set("\"'\\ \0")
