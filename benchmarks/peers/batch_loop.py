"""A confluent-kafka batch loop with orjson and fastText. With `echo`, it only copies records."""

import gc
import sys
import time

import orjson
from confluent_kafka import Consumer, Producer

from benchmarks.peers.fasttext_step import load_scorer, texts_of, write_verdicts
from benchmarks.peers.setup import CONSUMER, PRODUCER, read_setup


def main(echo):
    setup = read_setup()
    own = {"group.id": setup.group, "enable.auto.commit": False}
    consumer = Consumer(setup.kafka | CONSUMER | own)
    failures = []
    reports = {"delivery.report.only.error": True, "on_delivery": lambda e, _: failures.append(e)}
    producer = Producer(setup.kafka | PRODUCER | reports)
    score = None if echo else load_scorer(setup.model)
    consumer.subscribe([setup.topics["posts"]])
    gc.disable()
    commit_at, pending = time.monotonic() + 1, False
    while True:
        if messages := consumer.consume(2000, 0.05):
            pending = True
            if echo:
                copy(setup, producer.produce, messages)
            else:
                classify(setup, producer.produce, messages, score)
        if pending and time.monotonic() > commit_at:
            producer.flush()
            if failures:
                sys.exit(str(failures[0]))
            consumer.commit(asynchronous=True)
            commit_at, pending = time.monotonic() + 1, False


def copy(setup, produce, messages):
    topic = setup.topics["verdicts"]
    for message in messages:
        produce(topic, message.value(), message.key(), message.partition())


def classify(setup, produce, messages, score):
    posts, partitions = [], []
    for message in messages:
        try:
            posts.append(orjson.loads(message.value()))
            partitions.append(message.partition())
        except orjson.JSONDecodeError:
            produce(setup.topics["dead"], message.value())
    write_verdicts(setup, produce, posts, partitions, score(texts_of(setup, posts)))


if __name__ == "__main__":
    main(echo="echo" in sys.argv)
