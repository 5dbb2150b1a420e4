"""The faults. Each returns when it has ended, and none helps the system to recover."""

import json
import resource
import subprocess
import time
from contextlib import suppress
from functools import partial

import psutil
from kafka.admin import ConfigResource
from redis import Redis

from feedsift.transport.kafka import admin, producer
from harness.nudged import nudged
from tests.streams.client import SCAM, post, send, send_compressed


def kill(part, traffic, draw):
    draw.choice(traffic.system.processes(part)).kill()


def freeze_a_worker(traffic, draw):
    worker = draw.choice(traffic.system.processes("worker"))
    worker.suspend()
    time.sleep(draw.uniform(11, 14))  # past its session timeout
    worker.resume()


def join_and_leave(traffic, draw):
    with traffic.system.run("worker", stderr=subprocess.DEVNULL) as worker:
        while worker.pid not in [each.pid for each in traffic.system.processes("worker")]:
            time.sleep(0.2)
        time.sleep(draw.uniform(2, 5))
        worker.terminate()


def add_a_partition(traffic, draw):
    topic = traffic.settings.topic("posts")
    with admin(traffic.settings) as kafka:
        kafka.create_partitions({topic: len(kafka.describe_topics([topic])[0]["partitions"]) + 1})
    time.sleep(3)  # until the client writes to it


def restart_a_broker(traffic, draw):
    broker = draw.choice(traffic.system.brokers)
    broker.kill()
    time.sleep(draw.uniform(0, 3))
    broker.start()


def freeze_the_broker_for_a_minute(traffic, draw):
    broker = psutil.Process(traffic.system.brokers[0].child.pid)
    broker.suspend()
    time.sleep(60)
    broker.resume()


def refuse_writes(traffic, draw):
    topic = traffic.settings.topic(draw.choice(["verdicts", "flagged", "review"]))
    with admin(traffic.settings) as kafka:
        for limit, seconds in (("100", draw.uniform(1, 4)), ("1048588", 0)):
            kafka.alter_configs([ConfigResource("topic", topic, {"max.message.bytes": limit})])
            time.sleep(seconds)


def odd_batches(traffic, draw):
    for codec in ("gzip", "snappy", "lz4", "zstd"):
        numbers = [next(traffic.numbers) for _ in range(100)]
        send_compressed(traffic.settings, list(map(post, numbers)), codec)
        traffic.posts |= {f"p{number}" for number in numbers}
    with producer(traffic.settings, transactional_id="faults") as kafka:
        kafka.init_transactions()
        for _ in range(6):
            number, commits = next(traffic.numbers), draw.random() < 0.5
            kafka.begin_transaction()
            kafka.send(traffic.settings.topic("posts"), post(number)).get()
            (kafka.commit_transaction if commits else kafka.abort_transaction)()
            (traffic.posts if commits else traffic.aborted).add(f"p{number}")


def hostile_posts(traffic, draw):
    texts = [f"{SCAM} " * 11_500, f"{SCAM} " * 2900, "\ud83d", "\0" * 40_000, "a." * 100_000]
    deep = b'{"text": "", "a": ' + b"[" * 100_000
    values = [*(json.dumps({"text": text}).encode() for text in texts), deep, None, b"\xff"]
    draw.shuffle(values)
    for sent in send(traffic.settings, values):
        traffic.odd.add(f"{sent.topic}:{sent.partition}:{sent.offset}")


def lose_redis(how, traffic, draw):
    getattr(traffic.system.redis, how)()
    time.sleep(draw.uniform(0, 4))
    traffic.system.redis.start()


def fill_redis(traffic, draw):
    with Redis.from_url(traffic.system.redis.url) as redis:
        redis.config_set("maxmemory", 1)
        time.sleep(draw.uniform(2, 6))
        redis.config_set("maxmemory", 0)


def kill_a_publish(traffic, draw):
    folder = traffic.settings.folder("to-publish")
    bundle = nudged(1)
    bundle.save(folder)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with (
        Redis.from_url(traffic.system.redis.url) as redis,
        traffic.system.run("models", "publish", folder, **quiet) as publish,
    ):
        while publish.poll() is None and not redis.keys("*:models:upload:*"):
            time.sleep(0.001)
        publish.kill()  # with the weights half written


def fill_the_disk(traffic, draw):
    """No part can make any file larger, which is how a full disk looks to it."""
    parts = traffic.system.processes()
    for limit, seconds in ((0, draw.uniform(3, 6)), (resource.RLIM_INFINITY, 0)):
        for part in parts:
            with suppress(psutil.NoSuchProcess):
                part.rlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
        time.sleep(seconds)


FAULTS = {
    "worker killed": partial(kill, "worker"),
    "hostile posts": hostile_posts,
    "Redis wiped": partial(lose_redis, "wipe"),
    "broker killed": restart_a_broker,
    "trainer killed": partial(kill, "trainer"),
    "console killed": partial(kill, "console"),
    "connector killed": partial(kill, "connect:kannel"),
    "worker frozen": freeze_a_worker,
    "worker joins and leaves": join_and_leave,
    "partition added": add_a_partition,
    "topic refuses writes": refuse_writes,
    "transactions and codecs": odd_batches,
    "Redis killed": partial(lose_redis, "kill"),
    "Redis full": fill_redis,
    "model half written": kill_a_publish,
    "disk full": fill_the_disk,
}
