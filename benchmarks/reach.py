"""How much `starter-deep` catches, in languages that it was trained on and in new ones.

    python -m benchmarks.reach --data DIR

The shipped model has seen every set. So new languages are measured on the first pass of its
recipe, beside a fast model of the same rows. Both are trained once, in about 13 CPU minutes.
"""

import time
from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np
import torch

from benchmarks import corpus
from benchmarks.unseen import FEWEST, figures, show_heading, show_row
from feedsift.models.bundle import MANIFEST, Bundle, load_bundle
from feedsift.models.distilling import distil, served_scores
from feedsift.models.interface import Training
from feedsift.schema import LabelledPost
from recipe.build import build
from recipe.build_deep import first_pass
from recipe.deep_sources import LATE_SETS, split
from recipe.sources import Row, original_rows, read_sets, varied_rows
from recipe.variations import tidied

ORDINARY_POSTS = 3000
TRAFFIC = 3000  # unlabelled posts of a language, at most

Sets = dict[str, list[LabelledPost]]


def first_models(data: Path) -> Bundle:
    folder = corpus.cached(data, "first-pass")
    if not (folder / MANIFEST).exists():
        early, _ = split(list(original_rows(data)))
        scams = [_scam_only(row) for row in early if "scam" in row.post["labels"]]
        Bundle.of(build([*scams, *varied_rows(scams)]), first_pass(early)).save(folder)
    return load_bundle(folder, "cpu")


def _scam_only(row: Row) -> Row:
    return row._replace(post=row.post | {"labels": {"scam": row.post["labels"]["scam"]}})


def answered_sets(data: Path) -> Sets:
    """The test files. The sarcasm sets' posts stand for an ordinary feed."""
    sets: Sets = {}
    ordinary = []
    for name, posts in read_sets(data, "test").items():
        if "sarcasm" in posts[0]["labels"]:
            ordinary += [{"text": tidied(p["text"]), "labels": {"scam": False}} for p in posts]
        else:
            sets[name] = [post for post in posts if "scam" in post["labels"]]
    return sets | {"ordinary posts": Random(0).sample(ordinary, min(len(ordinary), ORDINARY_POSTS))}


def show(title: str, sets: Sets, bundles: dict[str, Bundle]) -> None:
    """A line for each set, scored by its bundle, and the mean of those with many scams."""
    show_heading(title)
    counted = []
    for name, posts in sets.items():
        truth = np.array([post["labels"]["scam"] for post in posts])
        values = figures(served_scores(bundles[name], posts)[:, 0], truth)
        show_row(name, f"{truth.sum()}{(~truth).sum():8}", values)
        counted += [values] * (int(truth.sum()) >= FEWEST)
    show_row("mean", "", np.mean(counted, axis=0))


def compare(title: str, sets: Sets, bundle: Bundle) -> None:
    for kind, one in (("fast alone", Bundle.of(bundle.fast)), ("with deep", bundle)):
        show(f"{title}, {kind}", sets, dict.fromkeys(sets, one))


def students(data: Path, teacher: Bundle, late: Sets) -> dict[str, Bundle]:
    """For each left-out set, a fast model distilled on its language's training texts."""
    sets, taught = read_sets(data, "train"), {}
    for language in {LATE_SETS[name] for name in late}:
        own = [name for name in LATE_SETS if LATE_SETS[name] == language]
        posts = [{"text": post["text"]} for name in own for post in sets[name]]
        traffic = Random(0).sample(posts, min(len(posts), TRAFFIC))
        taught |= dict.fromkeys(own, Bundle.of(distil(teacher, Training(unlabelled=traffic))))
    return taught


def speed(bundle: Bundle, name: str, posts: Sequence[LabelledPost]) -> None:
    texts, began = [post["text"] for post in posts], time.process_time()
    bundle.deep.score(texts)
    print(f"{name}: {len(texts) / (time.process_time() - began):.0f} posts in a CPU second")


def main() -> None:
    data = corpus.arguments(__doc__).parse_args().data
    first, sets = first_models(data), answered_sets(data)
    scams = {name: sum(post["labels"]["scam"] for post in sets[name]) for name in LATE_SETS}
    late = {name: sets[name] for name in LATE_SETS if scams[name] >= FEWEST}
    compare("left out", late, first)
    show("left out, distilled", late, students(data, first, late))
    shipped = load_bundle("starter-deep", "cpu")
    compare("trained on", sets, shipped)
    torch.set_num_threads(1)
    print("\nThe deep model on one core (target: 400)")
    for name in ("sms_english", "sms_reported", "x_posts"):
        speed(shipped, name, sets[name][:1000])


if __name__ == "__main__":
    main()
