"""Rebuild the deep starter's adapter: `python -m recipe.build_deep DATA [--out DIR]`.

DATA is a folder of `*.train.jsonl` sets, as listed in docs/model-card.md.
"""

from collections.abc import Sequence

from feedsift.models.architectures import architecture
from feedsift.models.interface import Model, Training
from feedsift.schema import LabelledPost
from recipe.deep_sources import sample
from recipe.sources import Row

_OPTIONS = {"skipped_layers": "4", "padded": "0.02"}
_LONGEST = 240  # characters, or about one window; more would take most of the time


def opening(post: LabelledPost) -> LabelledPost:
    return LabelledPost(text=post["text"][:_LONGEST], labels=post["labels"])


def build(kept: list[Row], progress: bool = False) -> Model:
    posts = [opening(row.post) for row in sample(kept)]
    return architecture("adapter").train(posts, Training(epochs=1, options=_OPTIONS, progress=progress))
