"""Faust as its manual shows it, with scikit-learn: TF-IDF and a logistic regression each."""

import tempfile

import faust
import joblib

from benchmarks.peers.fasttext_step import texts_of, write_verdicts
from benchmarks.peers.setup import read_setup
from benchmarks.peers.tfidf import score

setup = read_setup()
model = joblib.load(setup.model)
app = faust.App(
    setup.group,
    broker=f"kafka://{setup.kafka['bootstrap.servers']}",
    broker_credentials=faust.SASLCredentials(
        username=setup.kafka["sasl.username"], password=setup.kafka["sasl.password"]
    ),
    datadir=tempfile.mkdtemp(),
    topic_allow_declare=False,
    topic_disable_leader=True,
    producer_linger=0.02,
)
app.boot_strategy.enable_web = False
outputs = {name: app.topic(name, value_serializer="raw") for name in setup.topics.values()}


@app.agent(app.topic(setup.topics["posts"]))
async def classify(stream):
    records = []
    async for posts in stream.take(1000, within=0.1):
        scores = score(model, texts_of(setup, posts))
        write_verdicts(setup, lambda *row: records.append(row), posts, [0] * len(posts), scores)
        for topic, value, key, _ in records:
            await outputs[topic].send(key=key, value=value)
        records.clear()


if __name__ == "__main__":
    app.main()
