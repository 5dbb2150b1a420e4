"""Rebuild the deep starter's adapter: `python -m recipe.build_deep DATA [--out DIR]`.

DATA is a folder of `*.train.jsonl` sets, as listed in docs/model-card.md. The first of two passes
leaves some languages out, so that benchmarks/reach.py can measure it on languages new to it.
"""

import argparse
from collections.abc import Iterable
from pathlib import Path

from feedsift.models.architectures import architecture
from feedsift.models.bundle import DEEP_STARTER
from feedsift.models.interface import Model, Training
from feedsift.schema import LabelledPost
from recipe.deep_sources import sample, split
from recipe.sources import Row, original_rows


def first_pass(early: list[Row]) -> Model:
    """On about one window of each post, which is quick."""
    options = {"skipped_layers": "4", "padded": "0.02"}
    training = Training(epochs=1, options=options, progress=True)
    return architecture("adapter").train(_openings(sample(early, seed=0), 240), training)


def second_pass(rows: list[Row], start: Model) -> Model:
    """On several windows, or some window of a long, honest post would look like a scam."""
    options = {"learning_rate": "8e-4"}
    training = Training(seed=1, epochs=1, start=start, options=options, progress=True)
    return architecture("adapter").train(_openings(sample(rows, 1, scale=1.2), 1000), training)


def _openings(rows: Iterable[Row], characters: int) -> list[LabelledPost]:
    return [row.post | {"text": row.post["text"][:characters]} for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=DEEP_STARTER)
    arguments = parser.parse_args()
    early, late = split(list(original_rows(arguments.data)))
    model = second_pass([*early, *late], first_pass(early))
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name, content in model.files().items():
        (arguments.out / name).write_bytes(content)
    print(f"Saved the adapter in {arguments.out}")


if __name__ == "__main__":
    main()
