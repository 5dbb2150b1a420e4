from hypothesis import given
from hypothesis import strategies as st

from feedsift.text.hashing import WORD, build_lookup, key_of, look_up


@given(st.dictionaries(st.text(min_size=1, max_size=8), st.integers(1, 255), max_size=200))
def test_a_lookup_holds_its_keys_and_no_others(values):
    table = build_lookup({key_of(WORD, word): value for word, value in values.items()})
    assert {word: look_up(table, key_of(WORD, word)) for word in values} == values
    assert look_up(table, key_of(WORD, "longer than any key")) == 0
