"""Rebuild the deep starter's adapter: `python -m recipe.build_deep DATA [--out DIR]`.

DATA is a folder of `*.train.jsonl` sets, as listed in docs/model-card.md. The first of two passes
leaves some languages out, so that benchmarks/reach.py can measure it on languages new to it.
"""

from feedsift.models.architectures import architecture
from feedsift.models.interface import Model, Training
from feedsift.schema import LabelledPost
from recipe.deep_sources import sample
from recipe.sources import Row

_OPTIONS = {"skipped_layers": "4", "padded": "0.02"}
_LONGEST = 240  # characters, or about one window; more would take most of the time


def first_pass(early: list[Row]) -> Model:
    training = Training(epochs=1, options=_OPTIONS, progress=True)
    return architecture("adapter").train(_openings(early, 0), training)


def _openings(rows: list[Row], seed: int) -> list[LabelledPost]:
    posts = (row.post for row in sample(rows, seed))
    return [LabelledPost(text=post["text"][:_LONGEST], labels=post["labels"]) for post in posts]
