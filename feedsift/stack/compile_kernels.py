"""Fill numba's cache: `python -m feedsift.stack.compile_kernels`.

`up` runs this while the servers start. After an install, each part would compile the same code.
"""

from feedsift.models.bundle import load_bundle
from feedsift.pipeline.digests import NO_SIGHTINGS, Digest
from feedsift.pipeline.step import Pipeline
from feedsift.reputation.counts import WARM_UP_POSTS, Counts
from feedsift.settings.policy import Policy
from feedsift.text.campaigns import campaigns_of
from feedsift.text.search import search_words
from feedsift.transport.partitioner import rows_by_partition

if __name__ == "__main__":
    with_rules = Policy(block_domains=frozenset({"example.com"}))
    Pipeline(load_bundle("starter", "cpu"), with_rules).warm_up()
    rows_by_partition([b""], 1)
    search_words(campaigns_of([""]))
    counts = Counts()
    for _ in range(2):  # before and after the warm-up
        counts.add(Digest(1, WARM_UP_POSTS, NO_SIGHTINGS))
