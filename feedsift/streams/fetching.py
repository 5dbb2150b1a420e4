"""The consumer's side of aiokafka's private API: whole fetches, not one object a record."""

from collections import OrderedDict
from collections.abc import Callable, Mapping
from copy import copy
from typing import Any, NamedTuple

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.consumer.fetcher import FetchResult
from aiokafka.errors import CorruptRecordException
from aiokafka.structs import OffsetAndMetadata

from feedsift.pipeline.outputs import Chunk

UNPACKED_BYTES = 2**21  # a compressed fetch is unpacked this much at a time


class Fetched(NamedTuple):
    chunk: Chunk
    oldest_ms: int | None  # the first record's timestamp
    behind: bool  # the partition holds more than this
    is_first: bool = False  # the first fetch since the partition was assigned


def fetch_whole_chunks(consumer: AIOKafkaConsumer) -> None:
    """From now on, `getmany` gives each partition a list of one `Fetched`."""
    consumer._fetcher._records = _Buffer()


async def commit_any(consumer: AIOKafkaConsumer, offsets: Mapping[TopicPartition, int]) -> None:
    """Commit in one request, also for partitions that other members of the group hold."""
    marked = {partition: OffsetAndMetadata(offset, "") for partition, offset in offsets.items()}
    assignment = consumer._subscription.subscription.assignment
    await consumer._coordinator.commit_offsets(assignment, marked)


def check_alive(consumer: AIOKafkaConsumer) -> None:
    """aiokafka reports the death of its fetching task to nobody."""
    if consumer._fetcher.error_future.done():
        consumer._fetcher.error_future.result()


class _Buffer(OrderedDict[TopicPartition, Any]):
    def __setitem__(self, partition: TopicPartition, result: Any) -> None:
        if isinstance(result, FetchResult):
            result.getall = _Unpacker(result, partition)
        super().__setitem__(partition, result)


class _Unpacker(NamedTuple):
    result: Any
    partition: TopicPartition

    def __call__(self, max_records: None) -> list[Fetched]:
        result = self.result
        if not result.has_more() or not result.check_assignment(self.partition):
            return []
        source = result._partition_records
        has_aborts = source._aborted_transactions or source._aborted_producers
        read = _committed_records(source) if has_aborts else _all_records(source)
        result._update_position()
        if read.exhausted:  # circular references would hold the bytes until a collection
            result._partition_records = source._records_iterator = None
            del result.getall
        position = source.next_fetch_offset
        behind = position < result._assignment.state_value(self.partition).lso
        topic, number = self.partition
        chunk = Chunk(topic, number, read.values, read.offset_of, read.key_of, position)
        return [Fetched(chunk, read.oldest_ms, behind)]


class _Read(NamedTuple):
    offset_of: Callable[[int], int]
    key_of: Callable[[int], bytes | None]
    values: list[bytes | None]
    oldest_ms: int | None
    exhausted: bool


class _Reread:
    """Reads the batches a second time, if asked: as for a post with no id, or a tombstone."""

    def __init__(self, batches: Any, start: int) -> None:
        self._batches, self._start = copy(batches), start  # a cursor, which shares the bytes
        self._offsets: list[int] = []
        self._keys: list[bytes | None] = []

    def offset_of(self, position: int) -> int:
        while len(self._offsets) <= position:
            batch = self._batches.next_batch()
            for record in () if batch.is_control_batch else batch:
                if record.offset >= self._start:
                    self._offsets.append(record.offset)
                    self._keys.append(record.key)
        return self._offsets[position]

    def key_of(self, position: int) -> bytes | None:
        self.offset_of(position)
        return self._keys[position]


def _all_records(source: Any) -> _Read:
    batches, start = source._records, source.next_fetch_offset
    again, unpacked, oldest = _Reread(batches, start), 0, None
    values: list[bytes | None] = []
    while unpacked < UNPACKED_BYTES and (batch := batches.next_batch()):
        if not batch.validate_crc():
            raise CorruptRecordException(f"a batch of {source._tp} fails its checksum")
        if not batch.is_control_batch:
            # A fetch begins with a whole batch, which may hold records from before the position.
            wanted = batch if values else [record for record in batch if record.offset >= start]
            some = [record.value for record in wanted]
            values += some
            oldest = oldest or _first_timestamp(batch)
            if getattr(batch, "compression_type", True):  # the oldest format does not say
                unpacked += sum(map(len, filter(None, some)))
        source.next_fetch_offset = batch.next_offset
    return _Read(again.offset_of, again.key_of, values, oldest, not batches.has_next())


def _first_timestamp(batch: Any) -> int | None:
    by_broker = getattr(batch, "timestamp_type", 0)  # then the producer's own times do not count
    return getattr(batch, "max_timestamp" if by_broker else "first_timestamp", None)


def _committed_records(source: Any) -> _Read:
    """aiokafka's own reading, which leaves out aborted transactions at four times the cost."""
    offsets, keys, values, unpacked, oldest = [], [], [], 0, None
    for record in source:
        offsets.append(record.offset)
        keys.append(record.key)
        values.append(record.value)
        oldest = oldest or record.timestamp
        unpacked += record.serialized_value_size
        if unpacked >= UNPACKED_BYTES:
            source._aborted_producers.add(None)  # this fetch goes on here, not in `_all_records`
            return _Read(offsets.__getitem__, keys.__getitem__, values, oldest, False)
    return _Read(offsets.__getitem__, keys.__getitem__, values, oldest, True)
