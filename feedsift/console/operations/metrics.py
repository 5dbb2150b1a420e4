"""The whole deployment's Prometheus metrics. A figure that is unknown is left out, not zero."""

from collections import Counter
from collections.abc import Iterator
from itertools import takewhile

from prometheus_client import Metric

from feedsift.console.operations.monitor import Snapshot
from feedsift.health.lag import PartitionLag
from feedsift.health.metrics import count_families, counter, gauge
from feedsift.operations.overview import Overview
from feedsift.registry.versions import State
from feedsift.review.pool import Stats


def families(snapshot: Snapshot) -> Iterator[Metric]:
    overview = snapshot.overview
    servers = {(name,): name not in overview.outages for name in ("kafka", "redis", "database")}
    yield gauge("server_up", "1 if the server answers the console.", servers, ["server"])
    yield from count_families(snapshot.counts)
    if overview.partitions is not None:
        yield from _lag(overview.partitions)
    if overview.dead_letters_written is not None:
        yield gauge("dead_topic_letters", "Letters in the dead topic.", overview.dead_letters or 0)
        yield counter("dead_topic_writes", "Letters written.", overview.dead_letters_written)
    if overview.parts is not None:
        yield from _parts(overview)
    if overview.pool:
        yield from _pool(overview.pool)
    if snapshot.models:
        yield from _models(snapshot.models)
    drift = {(each.detector,): each.index for each in snapshot.drift if each.index is not None}
    yield gauge("score_drift", "Population stability index of scores.", drift, ["detector"])


def _lag(partitions: list[PartitionLag]) -> Iterator[Metric]:
    for name, figure, description in (
        ("lag_posts", "posts", "Posts that wait for a worker."),
        ("lag_seconds", "seconds", "The age of the first waiting post."),
        ("expired_posts", "expired", "Posts that Kafka deleted before a worker read them."),
        ("committed_offset", "position", "The workers' committed offset."),
        ("end_offset", "end", "The partition's end offset."),
    ):
        samples = {(each.topic, str(each.partition)): getattr(each, figure) for each in partitions}
        yield gauge(name, description, samples, ["topic", "partition"])
    used = {(each.topic, str(each.partition)): each.retention_used for each in partitions}
    known = {place: share for place, share in used.items() if share is not None}
    description = "The share of retention that waiting posts use. At 1, Kafka deletes them."
    yield gauge("retention_used", description, known, ["topic", "partition"])


def _parts(overview: Overview) -> Iterator[Metric]:
    parts = overview.parts or []
    yield gauge("workers", "Workers that are serving.", overview.serving("worker"))
    names = dict.fromkeys(["worker", "trainer", "console", *(part.part for part in parts)])
    serving = {(name,): overview.serving(name) for name in names}
    yield gauge("parts", "Processes that are serving.", serving, ["part"])
    models = Counter((part.model,) for part in overview.named("worker") if part.model)
    yield gauge("model_workers", "Workers that run this model.", models, ["model"])
    blocked = any(part.details.get("feeder_trouble") for part in parts)
    yield gauge("store_blocked", "1 while the trainer cannot fill the review store.", blocked)
    connectors = [part for part in parts if "connected" in part.details]
    connected = {(part.part,): part.details["connected"] for part in connectors}
    yield gauge("connector_up", "1 while it is connected to its service.", connected, ["part"])


def _pool(pool: Stats) -> Iterator[Metric]:
    yield gauge("pool_posts", "Posts that wait for a moderator.", pool.posts)
    yield gauge("pool_campaigns", "Campaigns that wait for a moderator.", pool.campaigns)
    yield gauge("pool_oldest_seconds", "The longest wait of an unsure post.", pool.oldest_seconds)
    yield gauge("waves", "Senders and contacts that behave like a scam, unanswered.", pool.waves)
    yield gauge("bursts", "Fast-growing campaigns that nobody has answered.", pool.bursts)
    dropped = {(reason,): count for reason, count in pool.dropped.items()}
    yield counter("pool_dropped_posts", "Posts dropped unanswered.", dropped, ["reason"])
    yield gauge("store_lag_records", "Records that the review store has yet to read.", pool.lag)
    yield gauge("store_lag_seconds", "How far the review store is behind.", pool.lag_seconds)
    yield gauge("store_bytes", "The size of the review store's posts.", pool.store_bytes)
    yield gauge("store_full", "1 while the review store takes in no posts.", pool.store_full)


def _models(state: State) -> Iterator[Metric]:
    refused = list(takewhile(lambda entry: entry.gate == "refused", state.versions))
    yield gauge("gate_refusals", "Consecutive candidates refused by the gate.", len(refused))
    yield gauge("model_held", "1 while a rollback holds a version.", state.held)
    live = {(state.live,): 1} if state.live else {}
    yield gauge("model_info", "The live model.", live, ["model"])
