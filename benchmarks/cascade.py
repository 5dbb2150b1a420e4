"""The cascade on a CPU: one real worker under 2,000 posts a second, scored against the labels.

    python -m benchmarks.cascade --data DIR [--model BUNDLE]

The bundle's deep model is put beside the starter. Without `--model`, it is first fine-tuned on the
scam sets, once, which takes a quarter of an hour. The feed is the scam sets' test posts, shuffled
again and again: far more of them are unsure than in an ordinary feed.
"""

import json
import random
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from scipy.special import logit

from benchmarks import corpus, methods
from benchmarks.loop import running
from feedsift.models.bundle import Bundle, load_bundle
from feedsift.models.cascade import DEEP_SHARE
from feedsift.models.routing import DOUBT
from feedsift.settings import Settings
from feedsift.transport.broker import Broker
from feedsift.transport.kafka import consumer
from harness.deployment import servers_home, tenant

WARM_UP_S = 3


def send(settings: Settings, posts: list[dict], rate: int, together: int = 40) -> np.ndarray:
    """When each post was sent, in epoch milliseconds."""
    records = [
        json.dumps({"id": str(number), "text": post["text"]}).encode()
        for number, post in enumerate(posts)
    ]
    sent = np.empty(len(posts))
    with closing(Broker(settings)) as broker:
        broker.ends("posts")  # connect before the clock starts
        began = time.time()
        for start in range(0, len(records), together):
            time.sleep(max(0, began + start / rate - time.time()))
            batch = records[start : start + together]
            sent[start : start + together] = 1000 * time.time()
            broker.publish("posts", [None] * len(batch), batch)
    return sent


def verdicts(settings: Settings, count: int) -> list[dict]:
    found = {}
    with consumer(settings, consumer_timeout_ms=30_000) as reader:
        reader.subscribe([settings.topic("verdicts")])
        for record in reader:
            found[int(record.key)] = json.loads(record.value)
            if len(found) == count:
                return [found[number] for number in range(count)]
    raise SystemExit(f"{count - len(found)} posts got no verdict")


def report(posts: list[dict], sent: np.ndarray, heard: list[dict], bundle: Bundle) -> None:
    truth = np.array([post["labels"]["scam"] for post in posts])
    fast = bundle.fast.score([post["text"] for post in posts])[:, bundle.detectors.index("scam")]
    cascade = np.array([verdict["scores"]["scam"] for verdict in heard])
    waits = np.array([verdict["at"] for verdict in heard]) - sent
    seconds = (sent[-1] - sent[0]) / 1000
    print(f"{len(posts):,} posts at {len(posts) / seconds:,.0f} a second")
    print(
        f"from sent to scored: median {np.median(waits):.0f} ms, p99 "
        f"{np.percentile(waits, 99):.0f} ms, last post {waits[-1]:.0f} ms (target: no lag)"
    )
    rescored = np.mean([verdict["scored_by"] == "deep" for verdict in heard])
    print(f"the deep model rescored {rescored:.1%}")
    before, after = (np.mean((scores >= 0.5) != truth) for scores in (fast, cascade))
    print(
        f"scam errors at 0.5: fast alone {before:.2%}, cascade {after:.2%}: "
        f"{after / before - 1:+.0%} (target -25 %)"
    )


def without_a_budget(posts: list[dict], bundle: Bundle) -> None:
    """Whether to blend the two models' log-odds, or let the deep one replace the fast one."""
    texts, truth = [post["text"] for post in posts], [post["labels"]["scam"] for post in posts]
    fast, deep = (
        logit(model.score(texts)[:, model.detectors.index("scam")].clip(1e-6, 1 - 1e-6))
        for model in (bundle.fast, bundle.deep)
    )
    unsure = np.abs(fast) <= -logit(DOUBT)
    print(f"no budget: {len(posts):,} posts, {unsure.mean():.0%} of them unsure; scam errors:")
    for name, log_odds in {
        "fast alone": fast,
        "deep alone": deep,
        "deep replaces fast on unsure posts": np.where(unsure, deep, fast),
        "blended on unsure posts": np.where(unsure, fast + DEEP_SHARE * (deep - fast), fast),
    }.items():
        print(f"  {name:36}{np.count_nonzero((log_odds >= 0) != truth):5}", flush=True)


def main() -> None:
    parser = corpus.arguments(__doc__)
    parser.add_argument("--model", type=Path, help="a bundle whose deep model scores scam")
    parser.add_argument("--rate", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=20, help="times that each post is sent")
    given = parser.parse_args()
    run = "scam/transformer"
    folder = given.model or methods.kept(run, methods.all_runs()[run], given.data)
    bundle = Bundle.of(load_bundle("starter", "cpu").fast, methods.deep_part(folder))
    labelled = [post for post in corpus.labelled(given.data, "test") if "scam" in post["labels"]]
    without_a_budget(labelled, bundle)
    draw, skipped = random.Random(0), WARM_UP_S * given.rate
    posts = draw.choices(labelled, k=skipped)
    for _ in range(given.rounds):
        posts += draw.sample(labelled, len(labelled))

    with tempfile.TemporaryDirectory() as model, servers_home() as servers:
        bundle.save(Path(model))
        with tenant(servers, model=model, device="cpu") as settings, running(settings, ["worker"]):
            sent = send(settings, posts, given.rate)
            heard = verdicts(settings, len(posts))
    report(posts[skipped:], sent[skipped:], heard[skipped:], bundle)


if __name__ == "__main__":
    main()
