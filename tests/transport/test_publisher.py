import asyncio

from aiokafka import TopicPartition

from feedsift.transport.publisher import Publisher
from tests.streams.client import records


def test_a_producer_goes_on_past_two_billion_records_to_a_partition(settings):
    async def write():
        async with Publisher(settings) as publisher:
            numbers = publisher._producer._txn_manager._sequence_numbers
            numbers[TopicPartition(settings.topic("control"), 0)] = 2**31 - 5
            for _ in range(4):
                await publisher.publish("control", [b"k"] * 3, [b"v"] * 3)

    asyncio.run(write())
    assert len(records(settings, "control")) == 12
