"""A client that shares no code with the worker's own Kafka path."""

import asyncio
import json

from aiokafka import AIOKafkaProducer
from aiokafka.partitioner import DefaultPartitioner
from kafka import TopicPartition
from kafka.admin import ConfigResource, OffsetSpec
from kafka.structs import OffsetAndMetadata

from feedsift.schema import precedence
from feedsift.times import now_ms
from feedsift.transport.kafka import admin, consumer, find_cluster, producer

SCAM = "URGENT: your bank account is suspended. Verify now at http://secure-bank-login.top/verify"
CHAT = "see you at the station at six, I will bring the sandwiches"


def post(number, text=CHAT, **fields):
    return json.dumps({"id": f"p{number}", "text": text, **fields}).encode()


def send(settings, values, topic=None, partitions=2, **options):
    with producer(settings, linger_ms=20, batch_size=200_000, **options) as kafka:
        sent = [
            kafka.send(
                topic or settings.topic("posts"), value, key=b"k", partition=index % partitions
            )
            for index, value in enumerate(values)
        ]
        kafka.flush()
        return [each.get() for each in sent]


def send_old(settings, count):
    """To the first partition, dated 100 hours ago."""
    with producer(settings) as kafka:
        for number in range(count):
            long_ago = now_ms() - 100 * 3_600_000
            kafka.send(
                settings.topic("posts"), post(number), partition=0, timestamp_ms=long_ago
            ).get()


def score(settings, count):
    """Commit as a worker would, in the first partition."""
    with consumer(settings, group_id=settings.group("worker")) as kafka:
        kafka.commit({TopicPartition(settings.topic("posts"), 0): OffsetAndMetadata(count, "", -1)})


def set_configs(settings, configs, role="posts"):
    with admin(settings) as kafka:
        kafka.alter_configs([ConfigResource("topic", settings.topic(role), configs)])


def send_compressed(settings, values, codec):
    async def write():
        options = find_cluster(settings).options() | {"max_batch_size": 200_000}
        async with AIOKafkaProducer(**options, compression_type=codec) as kafka:
            topic = settings.topic("posts")
            await asyncio.gather(*[await kafka.send(topic, each, partition=0) for each in values])

    asyncio.run(write())


def records(settings, role):
    topic, found = settings.topic(role), []
    with consumer(settings, max_poll_records=10_000, fetch_max_wait_ms=10) as kafka:
        partitions = [TopicPartition(topic, each) for each in kafka.partitions_for_topic(topic)]
        kafka.assign(partitions)
        ends = kafka.end_offsets(partitions)
        while any(kafka.position(partition) < end for partition, end in ends.items()):
            found += [record for batch in kafka.poll(200).values() for record in batch]
    return found


def read(settings, role):
    return [json.loads(record.value) for record in records(settings, role) if record.value]


def standing(settings, role="verdicts"):
    return {one["id"]: one for one in sorted(read(settings, role), key=precedence)}


def java_partition(key, partitions):
    return DefaultPartitioner()(key, list(range(partitions)), [])


def ids(settings, role="verdicts"):
    return {verdict["id"] for verdict in read(settings, role)}


def lag(settings, topic=None):
    topic, group = topic or settings.topic("posts"), settings.group("worker")
    with admin(settings) as kafka:
        count = len(kafka.describe_topics([topic])[0]["partitions"])
        wanted = {TopicPartition(topic, each): OffsetSpec.LATEST for each in range(count)}
        ends = kafka.list_partition_offsets(wanted)
        done = kafka.list_group_offsets(group)[group]
    return sum(end.offset - (done[at].offset if at in done else 0) for at, end in ends.items())
