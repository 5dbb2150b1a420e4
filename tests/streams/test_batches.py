import time

from hypothesis import given
from hypothesis import strategies as st

from feedsift.pipeline.outputs import Chunk
from feedsift.streams.fetching import Fetched
from feedsift.streams.worker import TOGETHER, _batches

sizes = st.sampled_from([0, 1, TOGETHER // 2, 2 * TOGETHER])
states = st.sampled_from(["fresh", "behind", "old", "timeless"])


@given(st.lists(st.tuples(st.sampled_from("ab"), sizes, states), max_size=8))
def test_each_chunk_is_scored_once_and_a_late_one_costs_no_other_its_second_opinions(kinds):
    times = {"old": 1, "timeless": None}
    soon = int(time.time() + 3600) * 1000
    parts = [
        Fetched(Chunk(topic, at, [b""] * size, int), times.get(state, soon), state == "behind")
        for at, (topic, size, state) in enumerate(kinds)
    ]
    batches = list(_batches(parts))
    lateness = sorted((chunk.partition, late) for chunks, late in batches for chunk in chunks)
    assert lateness == [(at, state != "fresh") for at, (_, _, state) in enumerate(kinds)]
    for chunks, _ in batches:
        assert len({chunk.topic for chunk in chunks}) == 1
        assert len(chunks) == 1 or sum(len(chunk.values) for chunk in chunks) <= TOGETHER


def test_partitions_that_are_caught_up_share_a_batch():
    parts = [Fetched(Chunk("a", at, [b""], int), 2**50, False) for at in range(6)]
    assert list(_batches(parts)) == [([part.chunk for part in parts], False)]
