"""Fill numba's cache: `python -m feedsift.stack.compile_kernels`.

`up` runs this while the servers start. After an install, each part would compile the same code.
"""

import multiprocessing

from feedsift.models.bundle import load_bundle
from feedsift.pipeline.digests import NO_SIGHTINGS, Digest
from feedsift.pipeline.step import Pipeline
from feedsift.reputation.counts import WARM_UP_POSTS, Counts
from feedsift.settings.policy import Policy
from feedsift.text import fold
from feedsift.text.campaigns import campaigns_of
from feedsift.text.search import search_words
from feedsift.transport.partitioner import rows_by_partition


def _compile_campaigns_and_counts() -> None:
    search_words(campaigns_of([""]))
    rows_by_partition([b""], 1)
    counts = Counts()
    for _ in range(2):  # before and after the warm-up
        counts.add(Digest(1, WARM_UP_POSTS, NO_SIGHTINGS))


def main() -> None:
    """numba compiles on one thread, so a second process takes part of the work."""
    fold("wärm up")  # compiles the scanner, which both need
    helper = multiprocessing.get_context("fork").Process(target=_compile_campaigns_and_counts)
    helper.start()
    bundle = load_bundle("starter", "cpu")
    bundle.fast.score(["warm up"])
    bundle.fast.design(["warm up"])  # for the trainer
    Pipeline(bundle, Policy(block_domains=frozenset({"example.com"}))).warm_up()
    helper.join()


if __name__ == "__main__":
    main()
