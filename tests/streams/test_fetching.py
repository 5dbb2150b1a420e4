from types import SimpleNamespace

from aiokafka.record.default_records import DefaultRecordBatchBuilder
from aiokafka.record.memory_records import MemoryRecords
from hypothesis import given
from hypothesis import strategies as st

from feedsift.streams import fetching


def batch(offsets, codec):
    """As compaction leaves it: each record keeps its offset, which here is its value too."""
    builder = DefaultRecordBatchBuilder(2, codec, 0, -1, -1, 0, 2**23)
    for offset in offsets:
        builder.append(
            offset - offsets[0], 1, None, b"%500000d" % offset if codec else b"%d" % offset, []
        )
    return offsets[0].to_bytes(8, "big") + builder.build()[8:]


@given(st.sets(st.integers(0, 30), min_size=1, max_size=9).map(sorted), st.data())
def test_every_value_from_the_position_on_is_read_once_with_its_offset(offsets, data):
    size, codec = data.draw(st.integers(1, 4)), data.draw(st.sampled_from([0, 0, 3]))
    start = data.draw(st.integers(0, offsets[:size][-1]))
    fetched = b"".join(batch(offsets[at : at + size], codec) for at in range(0, len(offsets), size))
    source = SimpleNamespace(_records=MemoryRecords(fetched), next_fetch_offset=start)
    reads = [fetching._all_records(source)]
    while not reads[-1].exhausted:
        reads.append(fetching._all_records(source))
    found = [(int(value), r.offset_of(at)) for r in reads for at, value in enumerate(r.values)]
    assert found == [(offset, offset) for offset in offsets if offset >= start]
    assert source.next_fetch_offset == offsets[-1] + 1
