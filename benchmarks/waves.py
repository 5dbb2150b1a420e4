"""Waves: how soon real parts find and stop one, how many false ones ordinary feeds give, and the
memory that counting takes."""

import json
import random
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import count, islice
from pathlib import Path

import numpy as np
import psutil

from benchmarks import corpus
from benchmarks.backlog import fill
from benchmarks.loop import running, wait_for
from feedsift.health.presence import roster
from feedsift.models.bundle import load_bundle
from feedsift.pipeline.decode import decode
from feedsift.pipeline.digests import NO_SIGHTINGS, SIGHTING, Digest, Digests, decode_digest
from feedsift.pipeline.outputs import Chunk
from feedsift.pipeline.step import Pipeline
from feedsift.reputation.counts import WARM_UP_POSTS, Counts
from feedsift.review.answering import Labels
from feedsift.review.entity_answers import EntityAnswers
from feedsift.review.pool import Pool
from feedsift.settings import Settings
from feedsift.settings.policy import Policy
from feedsift.text import read
from feedsift.text.keys import ROLE, SENDER
from feedsift.transport.broker import Broker
from harness.deployment import deployment

RATE = 500  # ordinary posts a second
ATTACK_S = 10  # over which a ring or a sender posts
POSTS = 500_000
ACCOUNTS, BULK_SENDERS, BULK_SHARE = 200_000, 20, 0.2
VIRAL_EVERY, VIRAL_SHARE, VIRAL_POSTS = 10_000, 0.05, 300


def feed_texts(data: Path) -> list[str]:
    lines = (
        line for path in sorted(data.glob("feeds/*")) for line in path.read_bytes().splitlines()
    )
    return [json.loads(line)["text"] for line in lines]


def honest_messages(data: Path, split: str) -> list[list[str]]:
    """For each set of SMS, the texts that are no scam and have a contact: notices and ads."""
    sets = []
    for path in sorted(data.glob(f"scam/sms_*.{split}.jsonl")):
        rows = map(json.loads, path.read_bytes().splitlines())
        texts = [row["text"] for row in rows if row["labels"].get("scam") is False]
        sets.append([text for text in texts if read(text).names()])
    return [texts for texts in sets if len(texts) >= 20]


def ordinary(data: Path, split: str, seed: int) -> Iterator[dict]:
    """Real texts with made-up accounts, whose activity is heavy-tailed. Bulk senders begin one by
    one, and now and then a new post with a link is shared by hundreds of accounts."""
    draw, texts, notices = random.Random(seed), feed_texts(data), honest_messages(data, split)
    unseen = draw.sample([text for text in texts if read(text).hosts()], POSTS // VIRAL_EVERY)
    texts = [text for text in texts if text not in unseen]
    viral, shares_left = "", 0
    for number in count():
        post = {"id": f"{seed}-{number}", "author": f"user{int(ACCOUNTS ** draw.random())}"}
        if number % VIRAL_EVERY == 0:
            viral, shares_left = unseen[number // VIRAL_EVERY % len(unseen)], VIRAL_POSTS
        chance = draw.random()
        if chance < BULK_SHARE:
            firm = draw.randrange(min(BULK_SENDERS, 1 + number * BULK_SENDERS // POSTS))
            text = draw.choice(notices[firm % len(notices)])
            post |= {"author": f"firm{firm}", "recipient": f"user{draw.randrange(ACCOUNTS)}"}
        elif chance < BULK_SHARE + VIRAL_SHARE and shares_left:
            text, shares_left = viral, shares_left - 1
        else:
            text = draw.choice(texts)
        yield post | {"text": text}


def false_waves(data: Path, split: str, seed: int) -> str:
    pipeline, counts = Pipeline(load_bundle("starter", "cpu"), Policy()), Counts()
    posts, digests, found = ordinary(data, split, seed), Digests("bench", 2**19), []
    for second in range(POSTS // RATE):
        records = [json.dumps(post).encode() for post in islice(posts, RATE)]
        digests.add(pipeline.run(decode(records, str)), [Chunk("posts", 0, records, int)])
        for raw in digests.take(1000 * (second + 1)):
            found += counts.add(decode_digest(raw))["entity"].tolist()
    senders = sum(key & ROLE == SENDER for key in found)
    rate = len(found) / (POSTS - WARM_UP_POSTS) * 100_000
    return f"{rate:.1f} in 100,000 posts ({senders} senders, {len(found) - senders} contacts)"


def counting(senders: int = 10_000_000, step: int = 20_000) -> str:
    Counts(8).add(Digest(1, 0, NO_SIGHTINGS))  # loads the compiled code
    process, draw = psutil.Process(), np.random.default_rng(0)
    before, counts, sizes, spent = process.memory_info().rss, Counts(), [], 0.0
    for at in range(senders // step):
        sightings = np.zeros(step, SIGHTING)
        sightings["entity"] = draw.integers(2**63, size=step) & ~ROLE | SENDER
        digest = decode_digest(Digest(1000 * (at + 1), step, sightings).encode())
        started = time.process_time()
        counts.add(digest)
        spent += time.process_time() - started
        sizes.append((process.memory_info().rss - before) / 1e6)
    return (
        f"{sizes[len(sizes) // 5]:.0f} MB at {senders // 5:,} senders, {sizes[-1]:.0f} MB at "
        f"{senders:,}; {spent / senders * 1e6:.2f} µs each"
    )


def attacks(data: Path) -> dict[str, list[dict]]:
    """The ring hides its link behind real ordinary posts. The sender's texts are real scams."""
    draw = random.Random(0)
    scams = [row["text"] for row in corpus.labelled(data, "test") if row["labels"].get("scam")]
    ring = [
        {"text": f"{text[:200]} https://garden-notes.org/{n}", "author": f"ring{n % 40}"}
        for n, text in enumerate(draw.sample(feed_texts(data), 200))
    ]
    sent = [{"text": text, "author": "mallory"} for text in draw.sample(scams, 300)]
    return {
        entity: [post | {"id": f"{entity}/{n}"} for n, post in enumerate(posts)]
        for entity, posts in (("domain:garden-notes.org", ring), ("sender::mallory", sent))
    }


def send(settings: Settings, posts: Iterator[dict], rate: float, stop: threading.Event) -> None:
    due, size = time.time(), max(1, int(rate / 10))
    with closing(Broker(settings)) as broker:
        while not stop.wait(max(0, due - time.time())) and (some := list(islice(posts, size))):
            keys = [post["id"].encode() for post in some]
            broker.publish("posts", keys, [json.dumps(post).encode() for post in some])
            due += size / rate


def stop_one(settings: Settings, entity: str, posts: list[dict], stop: threading.Event) -> str:
    unflagged = {post["id"].encode() for post in posts}
    with Pool(settings) as pool, Labels(settings) as labels:
        broker = pool.services.broker
        positions = broker.ends("flagged")

        def all_are_flagged() -> bool:
            records, reached = broker.read("flagged", positions)
            positions.update(reached)
            unflagged.difference_update(record.key for record in records)
            return not unflagged

        arguments = settings, iter(posts), len(posts) / ATTACK_S, stop
        (sending := threading.Thread(target=send, args=arguments)).start()
        noticed = wait_for(lambda: any(one.entity == entity for one in pool.peek()), "wave")
        sending.join()
        time.sleep(2)
        all_are_flagged()
        waiting = [one for one in pool.peek(500) if one.verdict["id"].startswith(entity)]
        missed = len(unflagged)
        EntityAnswers(labels).give(entity, {"scam": True}, "bench")
        flagged = wait_for(all_are_flagged, "flags")
    return (
        f"{len(waiting)} item, {noticed:.1f} s after its first post; the model missed {missed} of "
        f"{len(posts)}, all flagged {flagged:.1f} s after the answer"
    )


def end_to_end(data: Path, earlier: int) -> Iterator[tuple[str, str]]:
    with deployment() as deployed, ExitStack() as parts:
        settings, stop = deployed.settings, threading.Event()
        fill(settings, corpus.posts(feed_texts(data), earlier))
        parts.enter_context(running(settings, ["worker", "trainer"]))
        arguments = settings, ordinary(data, "test", 0), RATE, stop
        (traffic := threading.Thread(target=send, args=arguments)).start()
        parts.callback(traffic.join)
        parts.callback(stop.set)
        wait_for(lambda: any(one.details.get("waves") == "on" for one in roster(settings)), "start")
        time.sleep(20)  # until the store has taken in the earlier posts
        for entity, posts in attacks(data).items():
            yield entity, stop_one(settings, entity, posts, stop)


def main() -> None:
    parser = corpus.arguments(__doc__)
    parser.add_argument("--split", default="test", help="of the bulk senders' texts")
    parser.add_argument("--earlier", type=int, default=200_000, help="posts before the waves")
    options = parser.parse_args()
    print("counting:", counting())
    for seed in range(3):
        print(f"false waves, seed {seed}:", false_waves(options.data, options.split, seed))
    for entity, outcome in end_to_end(options.data, options.earlier):
        print(f"{entity}: {outcome}")


if __name__ == "__main__":
    main()
