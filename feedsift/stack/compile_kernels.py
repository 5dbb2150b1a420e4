"""Fill numba's cache: `python -m feedsift.stack.compile_kernels`.

`up` runs this while the servers start. After an install, each part would compile the same code.
"""

from feedsift.models.bundle import load_bundle
from feedsift.pipeline.step import Pipeline
from feedsift.settings.policy import Policy

if __name__ == "__main__":
    with_rules = Policy(block_domains=frozenset({"example.com"}))
    Pipeline(load_bundle("starter", "cpu"), with_rules).warm_up()
