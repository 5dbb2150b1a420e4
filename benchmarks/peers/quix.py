"""Quix Streams with fastText. A batching sink scores each checkpoint's posts in one call."""

import tempfile

from confluent_kafka import Producer
from quixstreams import Application
from quixstreams.kafka import ConnectionConfig
from quixstreams.sinks import BatchingSink

from benchmarks.peers.fasttext_step import load_scorer, texts_of, write_verdicts
from benchmarks.peers.setup import CONSUMER, PRODUCER, read_setup


class Verdicts(BatchingSink):
    def __init__(self, setup):
        super().__init__()
        self.job, self.score = setup, load_scorer(setup.model)
        self.producer = Producer(setup.kafka | PRODUCER | {"linger.ms": 2})

    def write(self, batch):
        posts = [item.value for item in batch]
        scores = self.score(texts_of(self.job, posts))
        partitions = [batch.partition] * len(posts)
        write_verdicts(self.job, self.producer.produce, posts, partitions, scores)
        self.producer.flush()


def main():
    setup = read_setup()
    with tempfile.TemporaryDirectory() as state:
        app = Application(
            broker_address=ConnectionConfig.from_librdkafka_dict(setup.kafka),
            consumer_group=setup.group,
            auto_offset_reset="earliest",
            consumer_extra_config=CONSUMER,
            commit_interval=1,
            commit_every=20_000,
            state_dir=state,
            loglevel="ERROR",
        )
        app.dataframe(app.topic(setup.topics["posts"])).sink(Verdicts(setup))
        app.run()


if __name__ == "__main__":
    main()
