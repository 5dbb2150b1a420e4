"""What the benchmark tells a peer, through one variable. Peers import nothing of feedsift."""

import json
import os
from types import SimpleNamespace

VARIABLE = "BENCH_PEER"


def read_setup() -> SimpleNamespace:
    """`kafka` (librdkafka's settings), `group`, `topics` by role, `is_mapped`, `model`, and its
    thresholds `flag` and `review`."""
    return SimpleNamespace(**json.loads(os.environ[VARIABLE]))


CONSUMER = {
    "auto.offset.reset": "earliest",
    "fetch.queue.backoff.ms": 10,  # the default second idles the loop after each full queue
    "queued.min.messages": 200_000,
}
PRODUCER = {
    "enable.idempotence": True,
    "linger.ms": 20,
    "batch.num.messages": 100_000,
    "queue.buffering.max.messages": 2_000_000,
}
