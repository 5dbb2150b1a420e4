import tempfile
from contextlib import closing
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from feedsift.operations.ledger import Ledger

IDS = list("abcdef")
VERDICTS = st.tuples(st.sampled_from(IDS), st.integers(0, 2), st.booleans(), st.integers(0, 5))


@settings(max_examples=40)
@given(st.lists(VERDICTS, max_size=20))
def test_the_verdict_with_the_highest_precedence_stands_whatever_the_order(verdicts):
    with tempfile.TemporaryDirectory() as folder, closing(Ledger(Path(folder))) as ledger:
        ledger.add((hash(name), *rank, False, "pass") for name, *rank in verdicts)
        found = [one and (one.revision, one.by_moderator, one.at) for one in ledger.find(IDS)]
    expected = {name: tuple(rank) for name, *rank in sorted(verdicts)}
    assert found == list(map(expected.get, IDS))
