from hypothesis import given
from hypothesis import strategies as st

from feedsift.stack.segments import Segment, spare

files = st.lists(st.tuples(st.floats(0, 100), st.integers(1, 1000)), min_size=1, max_size=8)


@given(st.lists(st.tuples(files, st.integers(0, 8)), max_size=3), st.integers(0, 9000), st.floats())
def test_no_post_goes_unscored_and_scored_ones_go_when_they_must(partitions, share, expiry):
    stored = [
        Segment(at, number, end, size, scored=end <= position, is_open=end == len(listed))
        for number, (listed, position) in enumerate(partitions)
        for end, (at, size) in enumerate(listed, 1)
    ]
    cuts = spare(stored, share, expiry)
    kept = [each for each in stored if each.end > cuts.get(each.partition, 0)]
    assert all(each in kept for each in stored if not each.scored)
    could_go = [each for each in kept if each.scored and not each.is_open]
    assert not [each for each in could_go if each.written_at < expiry]
    assert not could_go or sum(each.size for each in kept) <= share


def test_a_topic_within_its_share_and_its_time_keeps_everything():
    stored = [Segment(50, 0, end, 10, scored=True, is_open=end == 3) for end in (1, 2, 3)]
    assert spare(stored, share=30, expiry=40) == {}
    assert spare(stored, share=29, expiry=40) == {0: 1}
