"""Rebuild the starter model: `python -m recipe.build DATA [--out DIR]`.

DATA is a folder of `*.train.jsonl` sets, as listed in docs/model-card.md.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from feedsift.models.bundle import STARTER, Bundle
from feedsift.models.fast import FastModel
from feedsift.models.fast.training import train_weighted
from feedsift.models.interface import Training
from recipe.sources import Row, training_rows


def build(rows: Sequence[Row], progress: bool = False) -> FastModel:
    posts, weights = [row.post for row in rows], [row.weight for row in rows]
    # More freedom for rare features keeps the large languages from drowning out the small ones.
    return train_weighted(posts, weights, Training(options={"rarity": "2"}, progress=progress))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=STARTER)
    arguments = parser.parse_args()
    bundle = Bundle.of(build(training_rows(arguments.data), progress=True))
    bundle.save(arguments.out)
    print(f"Saved model {bundle.version} in {arguments.out}")


if __name__ == "__main__":
    main()
