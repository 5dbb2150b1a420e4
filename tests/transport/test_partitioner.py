from hypothesis import given
from hypothesis import strategies as st

from feedsift.transport.partitioner import rows_by_partition
from tests.streams.client import java_partition


@given(st.lists(st.binary(max_size=40) | st.text().map(str.encode)), st.integers(1, 50))
def test_each_key_gets_the_partition_that_javas_client_gives_it(keys, partitions):
    chosen = [java_partition(key, partitions) for key in keys]
    expected = [[row for row, one in enumerate(chosen) if one == n] for n in range(partitions)]
    assert rows_by_partition(keys, partitions) == expected
