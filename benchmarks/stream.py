"""feedsift beside what a user would build instead: one broker, one backlog, the same outputs."""

import argparse
import json
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import joblib
import numpy as np
from confluent_kafka import Consumer

import feedsift
from benchmarks import corpus, traffic
from benchmarks.backlog import WORKER, cpu_seconds, fill, running, written
from benchmarks.peers import tfidf
from benchmarks.peers.fasttext_step import load_scorer
from benchmarks.peers.setup import CONSUMER, VARIABLE
from feedsift.settings import Settings
from feedsift.transport.kafka import admin, find_cluster
from feedsift.transport.topics import ROLES
from harness.deployment import environment_for, servers_home, tenant


@dataclass(frozen=True)
class Contender:
    title: str
    module: tuple[str, ...]
    model: str | None = None  # a peer's
    share: float = 1  # of the backlog, for one that would take minutes over all of it


CONTENDERS = {
    "feedsift": Contender("feedsift", WORKER),
    "loop": Contender("confluent-kafka + fastText", ("benchmarks.peers.batch_loop",), "fasttext"),
    "quix": Contender("Quix Streams + fastText", ("benchmarks.peers.quix",), "fasttext"),
    "faust": Contender(
        "plain Faust + scikit-learn",
        ("benchmarks.peers.plain_faust", "-q", "worker"),
        "tfidf",
        0.02,
    ),
    "echo": Contender("no model: confluent-kafka", ("benchmarks.peers.batch_loop", "echo")),
    "floor": Contender("no model: feedsift's clients", ("benchmarks.peers.bare_transport",)),
}


def main() -> None:
    parser = corpus.arguments(__doc__)
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3, help="the median is reported")
    parser.add_argument("--workloads", nargs="+", choices=traffic.WORKLOADS, default=["usual"])
    parser.add_argument("--only", nargs="+", choices=CONTENDERS, default=list(CONTENDERS))
    options = parser.parse_args()
    with servers_home() as servers:
        for name in options.workloads:
            compare(name, servers, options)


def compare(title: str, servers: Path, options: argparse.Namespace) -> None:
    workload = traffic.WORKLOADS[title]
    texts, posts = workload.texts(options.data), round(options.posts * workload.share)
    kinds = {CONTENDERS[name].model for name in options.only} - {None}
    models = {kind: peer_model(kind, options.data, texts) for kind in kinds}
    size = np.mean([len(text.encode()) for text in texts])
    print(f"{title}: {posts:,} posts with {size:.0f} bytes of text on average", flush=True)
    runs = {name: [] for name in options.only}
    with tenant(servers) as source:
        fill(source, workload.posts(texts, posts))
        topic = source.topic("posts")
        reading = {"topics": {"posts": topic}}
        if workload.is_mapped:
            reading = {"inputs": [{"topic": topic, "fields": traffic.FIELDS}]}
        for name in options.only * options.rounds:
            contender = CONTENDERS[name]
            with tenant(servers, **reading) as settings:
                if contender.module == WORKER:
                    traffic.load_list(settings)
                runs[name].append(race(contender, settings, models, round(posts * contender.share)))
    medians = {
        name: {key: median(run[key] for run in each) for key in each[0]}
        for name, each in runs.items()
    }
    report(medians, workload.target)


def peer_model(kind: str, data: Path, texts: list[str]) -> dict:
    """The model's file, and thresholds at which it flags and reviews as much as feedsift."""
    sample = texts[::10]
    if kind == "fasttext":
        path = corpus.fasttext_model(data)
        scores = load_scorer(str(path))(sample)
    else:
        path = corpus.cached(data, "scikit-learn.joblib")
        if not path.exists():
            joblib.dump(tfidf.train(corpus.labelled(data)[::4], corpus.DETECTORS), path)
        scores = tfidf.score(joblib.load(path), sample)
    ours = np.array([verdict["action"] for verdict in feedsift.load("starter").classify(sample)])
    below = [np.mean(ours != "flag"), np.mean(ours == "pass")]
    flag, review = np.quantile([each["scam"] for each in scores], below)
    return {"model": str(path), "flag": flag, "review": review}


def librdkafka(settings: Settings) -> dict:
    cluster = find_cluster(settings)
    return {
        "bootstrap.servers": cluster.servers,
        "security.protocol": "sasl_plaintext",
        "sasl.mechanism": "PLAIN",
        "sasl.username": cluster.username,
        "sasl.password": cluster.password,
    }


def race(contender: Contender, settings: Settings, models: dict, count: int) -> dict[str, float]:
    """Rates are taken from the first verdict on; `cold` counts the start-up too."""
    source = settings.inputs[0].topic if settings.inputs else settings.topic("posts")
    setup = {
        "kafka": librdkafka(settings),
        "group": settings.group("peer"),
        "topics": {role: settings.topic(role) for role in ROLES} | {"posts": source},
        "is_mapped": bool(settings.inputs),
        **models.get(contender.model, {}),
    }
    environment = environment_for(settings) | {VARIABLE: json.dumps(setup)}
    with admin(settings) as kafka, running(contender.module, environment) as process:
        marks = []
        while not marks or marks[-1][0] < count or len(marks) < 2:
            time.sleep(0.05 if marks else 0.01)
            done, cpu = written(kafka, settings, "verdicts"), cpu_seconds(process)
            if done:
                marks.append((done, cpu, time.monotonic(), process.memory_info().rss))
        time.sleep(0.5)  # for the last flagged and reviewed posts
        total = written(kafka, settings, "verdicts")
        shares = {role: written(kafka, settings, role) / total for role in ("flagged", "review")}
    if (contender.model or contender.module == WORKER) and (got := ids(settings, total)) < count:
        raise SystemExit(f"{contender.title} answered only {got:,} of {count:,} posts")
    posts, cpu, wall, _ = np.subtract(marks[-1], marks[0])
    rates = {"cpu": posts / cpu, "wall": posts / wall, "cold": marks[-1][0] / marks[-1][1]}
    return rates | shares | {"memory": max(mark[3] for mark in marks) / 1e6}


def ids(settings: Settings, records: int) -> int:
    """How many different posts have a verdict."""
    consumer = Consumer(librdkafka(settings) | CONSUMER | {"group.id": settings.group("check")})
    consumer.subscribe([settings.topic("verdicts")])
    keys = []
    while len(keys) < records:
        keys += [message.key() for message in consumer.consume(10_000, 0.2)]
    consumer.close()
    return len(set(keys))


def report(results: dict[str, dict[str, float]], target: float) -> None:
    print(f"{'':30}{'posts/CPU-s':>12}{'posts/s':>10}{'with start-up':>15}  flagged  review    MB")
    for name, got in results.items():
        print(
            f"{CONTENDERS[name].title:30}{got['cpu']:12,.0f}{got['wall']:10,.0f}"
            f"{got['cold']:15,.0f}{got['flagged']:9.1%}{got['review']:8.1%}{got['memory']:6.0f}"
        )
    peers = [got["cpu"] for name, got in results.items() if CONTENDERS[name].model]
    if peers and "feedsift" in results:
        lead = results["feedsift"]["cpu"] / max(peers)
        print(f"{lead:.2f}x the fastest peer's posts per CPU-second (target: {target}x)")


if __name__ == "__main__":
    main()
