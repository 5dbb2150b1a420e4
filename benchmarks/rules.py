"""What digests, look-ups, five rules and a list of a million entries cost a worker's batch step."""

import gc
import json
import random
import time
import tracemalloc
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from benchmarks import corpus
from benchmarks.backlog import feed_texts
from benchmarks.traffic import entities
from feedsift.health.memory import tune_memory
from feedsift.models.bundle import load_bundle
from feedsift.pipeline.answers import Said
from feedsift.pipeline.digests import Digests
from feedsift.pipeline.lists import NEVER, EntityList
from feedsift.pipeline.outputs import Chunk, Router
from feedsift.pipeline.sampling import Sampler
from feedsift.pipeline.shape import STANDARD
from feedsift.pipeline.step import Pipeline
from feedsift.pipeline.watch import Entry, WatchTable
from feedsift.registry.list_format import decode_entries, encode_entries
from feedsift.settings.policy import Policy
from feedsift.settings.stream import Sampling
from feedsift.text.templates import templates_of
from harness.campaigns import chatter

Worker = Callable[[Chunk], None]
BATCH, BATCHES, ROUNDS = 2000, 10, 20
RECORD_LIMIT = 900_000
WATCHED = 1000
# Few posts meet them: one that does costs what any flagged post costs.
WITH_SCORES = (
    "price < 20 and seller.age_days < 2 and scores.scam > 0.2",
    "scores.spam > 0.9 and seller.age_days < 1",
    "category in ['phones', 'tickets'] and price < 10 and scores.scam > 0.1",
    "source == 'chat' and scores.scam > 0.3",
    "not seller.verified and price > 1990 and scores.scam > 0.2",
)
FIELDS_ALONE = (
    "price < 20 and seller.age_days < 2",
    "seller.age_days < 1 and not seller.verified",
    "category in ['phones', 'tickets'] and price < 2",
    "source == 'chat' and price < 5",
    "not seller.verified and price > 1998",
)


def chunks(texts: list[str]) -> list[Chunk]:
    draw = random.Random(0)

    def ad(post: dict) -> bytes:
        seller = {"age_days": draw.randrange(1000), "verified": draw.random() < 0.7}
        category = draw.choice(["phones", "tickets", "bikes", "sofas", "books"])
        own = {"price": draw.randrange(2000), "category": category, "seller": seller}
        return json.dumps(post | own, ensure_ascii=False).encode()

    ads = list(map(ad, corpus.posts(texts, BATCH * BATCHES)))
    return [Chunk("posts", 0, ads[at : at + BATCH], int) for at in range(0, len(ads), BATCH)]


def worker(pipeline: Pipeline, has_digests: bool) -> Worker:
    router, digests = Router(Sampler(Sampling(), 0), RECORD_LIMIT), Digests("bench", RECORD_LIMIT)

    def serve(chunk: Chunk) -> None:
        for verdicts in router.route(pipeline, chunk, STANDARD).verdicts:
            if has_digests:
                digests.add(verdicts, [chunk])
                list(digests.take(0))

    return serve


def with_rules(conditions: tuple[str, ...]) -> Policy:
    rules = [{"name": when, "when": when, "action": "review"} for when in conditions]
    return Policy.model_validate({"rules": rules})


def loaded_list(count: int) -> EntityList:
    content = encode_entries(dict.fromkeys(entities(count, "list"), NEVER))
    began = time.process_time()
    EntityList("large", "flag", decode_entries(content, 0))
    seconds = time.process_time() - began
    tracemalloc.start()
    listed = EntityList("large", "flag", decode_entries(content, 0))
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    print(
        f"{count:,} entries: a file of {len(content) / 1e6:.0f} MB, loaded in {seconds:.1f} CPU s; "
        f"{held / 1e6:.0f} MB held, {peak / 1e6:.0f} MB while loading"
    )
    return listed


def microseconds(workers: dict[str, Worker], feed: list[Chunk]) -> dict[str, NDArray[np.float64]]:
    """For a post of each batch. Workers take turns at a batch, so that all meet the same noise."""
    times: dict[str, list[float]] = {name: [] for name in workers}
    draw = random.Random(0)
    for chunk in feed * ROUNDS:
        for name in draw.sample(list(workers), len(workers)):
            began = time.thread_time()
            workers[name](chunk)
            times[name].append(time.thread_time() - began)
    return {name: np.array(own) / BATCH * 1e6 for name, own in times.items()}


def main() -> None:
    parser = corpus.arguments(__doc__)
    parser.add_argument("--entries", type=int, default=1_000_000)
    arguments = parser.parse_args()
    feed, bundle, watch = chunks(feed_texts(arguments.data)), load_bundle(), WatchTable()
    waves = enumerate(entities(WATCHED, "watch"))
    watch.replace(Entry(number, entity=entity, is_wave=True) for number, entity in waves)
    lists = [loaded_list(arguments.entries)]
    answered = WatchTable()
    wordings = templates_of(chatter(WATCHED), [""] * WATCHED)
    yes = {"scam": Said("scam", True, 0, NEVER, "an answer")}
    answered.replace(Entry(one.key, (one,), yes) for one in wordings)
    scored, unscored = with_rules(WITH_SCORES), with_rules(FIELDS_ALONE)
    workers = {
        "nothing": worker(Pipeline(bundle, Policy()), False),
        "digests": worker(Pipeline(bundle, Policy()), True),
        "look-ups": worker(Pipeline(bundle, Policy(), watch), False),
        "answered campaigns": worker(Pipeline(bundle, Policy(), answered), False),
        "the list": worker(Pipeline(bundle, Policy(), lists=lists), False),
        "five rules": worker(Pipeline(bundle, scored), False),
        "all four": worker(Pipeline(bundle, scored, watch, lists), True),
        "five rules that name no score": worker(Pipeline(bundle, unscored), False),
        "all four, with those": worker(Pipeline(bundle, unscored, watch, lists), True),
    }
    gc.collect()
    tune_memory()
    costs = microseconds(workers, feed)
    print(f"CPU µs for a post: {np.median(base := costs.pop('nothing')):.2f}, and more with")
    for name, cost in costs.items():
        print(f"{np.median(cost - base):8.2f}  {name}")


if __name__ == "__main__":
    main()
