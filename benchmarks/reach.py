"""How much `starter-deep` catches, in languages that it was trained on and in new ones.

    python -m benchmarks.reach --data DIR [--only left-out|trained-on|speed|gateway]

The shipped model has seen every set. So new languages are measured on the first pass of its
recipe, beside a fast model of the same rows. Both are trained once, in about 12 CPU minutes.
"""

import time
from pathlib import Path
from random import Random

import numpy as np
import torch

from benchmarks import corpus
from benchmarks.cascade import WARM_UP_S, send, verdicts
from benchmarks.loop import running
from benchmarks.unseen import FEWEST, figures, show_heading, show_row
from feedsift.models.bundle import MANIFEST, Bundle, load_bundle
from feedsift.models.distilling import distil, served_scores
from feedsift.models.interface import Training
from feedsift.schema import LabelledPost
from harness.deployment import servers_home, tenant
from recipe.build import build
from recipe.build_deep import first_pass
from recipe.deep_sources import LATE_SETS, split
from recipe.sources import Row, original_rows, read_sets, varied_rows
from recipe.variations import tidied

ORDINARY_POSTS = 3000
TRAFFIC = 3000  # unlabelled posts of a language, at most
GATEWAY_RATE, GATEWAY_S = 100, 40

Sets = dict[str, list[LabelledPost]]


def first_models(data: Path, early: list[Row]) -> Bundle:
    folder = corpus.cached(data, "first-pass")
    if not (folder / MANIFEST).exists():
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


def left_out(data: Path) -> None:
    early, late = split(list(original_rows(data)))
    first, sets = first_models(data, early), answered_sets(data)
    scams = {name: sum(post["labels"]["scam"] for post in sets[name]) for name in LATE_SETS}
    new = {name: sets[name] for name in LATE_SETS if scams[name] >= FEWEST}
    feeds: Sets = {}
    for source, post, _ in late:
        if source.startswith("feeds/") and not post["labels"]["scam"]:
            feeds.setdefault(source, []).append(post)
    compare("left out", new | feeds, first)
    show("left out, distilled", new, students(data, first, new))


def trained_on(data: Path) -> None:
    compare("trained on", answered_sets(data), load_bundle("starter-deep", "cpu"))


def speed(data: Path) -> None:
    deep, sets = load_bundle("starter-deep", "cpu").deep, answered_sets(data)
    torch.set_num_threads(1)
    print("\nThe deep model alone, in posts for each CPU second (target: 400)")
    for name in ("sms_english", "sms_reported", "x_posts"):
        texts = [post["text"] for post in sets[name][:1000]]
        deep.score(texts[:50])
        began = time.process_time()
        deep.score(texts)
        print(f"{name:16}{len(texts) / (time.process_time() - began):6.0f}")


def gateway(data: Path) -> None:
    """One real worker. No post is sent twice, so few share an opinion."""
    sets, skipped = answered_sets(data), WARM_UP_S * GATEWAY_RATE
    texts = [post for name in sets if name.startswith("sms_") for post in sets[name]]
    posts = Random(0).sample(texts, skipped + GATEWAY_S * GATEWAY_RATE)
    with (
        servers_home() as servers,
        tenant(servers, model="starter-deep", device="cpu") as settings,
        running(settings, ["worker"]),
    ):
        sent = send(settings, posts, GATEWAY_RATE, together=1)[skipped:]
        heard = verdicts(settings, len(posts))[skipped:]
    deep = sum(verdict["scored_by"] == "deep" for verdict in heard)
    median, p99 = np.percentile([verdict["at"] for verdict in heard] - sent, [50, 99])
    print(f"\nAt {GATEWAY_RATE} SMS a second, {deep:,} of {len(heard):,} got the deep verdict")
    print(f"from sent to scored: median {median:.0f} ms, p99 {p99:.0f} ms")


def main() -> None:
    parts = {"left-out": left_out, "trained-on": trained_on, "speed": speed, "gateway": gateway}
    parser = corpus.arguments(__doc__)
    parser.add_argument("--only", choices=parts)
    given = parser.parse_args()
    for name in [given.only] if given.only else parts:
        parts[name](given.data)


if __name__ == "__main__":
    main()
