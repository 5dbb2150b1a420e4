import asyncio
import json
import shutil
import socket
import struct
import subprocess
from contextlib import ExitStack

import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.errors import KafkaError
from kafka import TopicPartition

from feedsift.settings import Settings
from feedsift.stack.guard import Guard
from feedsift.stack.kafka import PrivateKafka
from feedsift.transport.kafka import consumer, find_cluster, producer
from feedsift.transport.topics import ensure_topics


def test_both_clients_talk_to_it_and_aborted_transactions_stay_unread(settings):
    topic, options = settings.topic("posts"), find_cluster(settings).options()

    async def write_and_read():
        async with AIOKafkaProducer(**options, transactional_id=settings.prefix) as writer:
            await writer.begin_transaction()
            await writer.send_and_wait(topic, b"aborted", partition=0)
            await writer.abort_transaction()
            async with writer.transaction():
                await writer.send_and_wait(topic, b"committed", partition=0)
        async with AIOKafkaConsumer(
            topic,
            **options,
            group_id=settings.group("reader"),
            auto_offset_reset="earliest",
            isolation_level="read_committed",
        ) as reader:
            return (await reader.getone()).value

    assert asyncio.run(write_and_read()) == b"committed"
    with producer(settings) as writer:
        writer.send(topic, b"plain", partition=0).get(30)
    with consumer(settings, group_id=settings.group("other")) as reader:
        reader.subscribe([topic])
        assert [next(reader).value, next(reader).value] == [b"committed", b"plain"]


@pytest.mark.parametrize("listener", [0, 1], ids=["broker", "controller"])
def test_a_request_without_the_password_is_hung_up_on(servers, listener):
    port = json.loads((servers / "kafka" / "access.json").read_text())["ports"][listener]
    describe_cluster = struct.pack(">hhihbbb", 60, 0, 1, -1, 0, 0, 0)
    with socket.create_connection(("127.0.0.1", port), timeout=30) as stranger:
        stranger.sendall(struct.pack(">i", len(describe_cluster)) + describe_cluster)
        assert stranger.recv(1) == b""


def test_a_wrong_password_is_refused(settings):
    wrong = find_cluster(settings).options() | {"sasl_plain_password": "wrong"}

    async def connect():
        client = AIOKafkaProducer(**wrong)
        try:
            await client.start()
        finally:
            await client.stop()

    with pytest.raises(KafkaError):
        asyncio.run(connect())


@pytest.mark.skipif(not shutil.which("kcat"), reason="needs kcat")
def test_kcat_reads_the_client_settings(settings):
    kcat = ["kcat", "-F", settings.home / "kafka.properties", "-t", settings.topic("posts")]
    subprocess.run([*kcat, "-P"], input=b"hello\n", check=True)
    assert subprocess.check_output([*kcat, "-C", "-e"]) == b"hello\n"


@pytest.mark.slow
def test_old_outputs_expire_and_new_ones_survive_a_crash_and_the_loss_of_the_ports(
    tmp_path, eventually
):
    settings = Settings(home=tmp_path, stack={"kafka_disk_gb": 0.02}, topics={"partitions": 1})
    verdicts = TopicPartition(settings.topic("verdicts"), 0)
    with Guard() as guard, PrivateKafka(settings, guard) as first:
        first.start()
        ensure_topics(settings, ("verdicts",))
        with producer(settings) as writer:
            for value in [bytes(500_000)] * 40 + [b"newest"]:
                writer.send(verdicts.topic, value).get(30)
        segments = first.data / f"{verdicts.topic}-0"
        eventually(lambda: len(list(segments.glob("*.log*"))) <= 3)
        first.kill()

    with ExitStack() as held:
        for port in first.ports:
            held.enter_context(socket.create_server(("127.0.0.1", port)))
        second = held.enter_context(PrivateKafka(settings, held.enter_context(Guard())))
        second.start()
        reader = held.enter_context(consumer(settings))
        reader.assign([verdicts])
        assert next(reader).offset > 20
        reader.seek(verdicts, 40)
        assert next(reader).value == b"newest"
