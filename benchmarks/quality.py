"""The starter's quality on the test files: against the peers, under disguises, and calibration.

`python -m benchmarks.unseen` estimates it on sources that it has not seen.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from benchmarks.corpus import arguments
from benchmarks.quality_peers import PEERS
from benchmarks.unseen import figures, show_heading, show_row
from feedsift.models.bundle import load_bundle
from feedsift.models.evaluation import Ranking, resample
from feedsift.models.fast import FastModel
from feedsift.schema import LabelledPost
from feedsift.settings.policy import DEFAULT_THRESHOLDS
from harness.disguises import DISGUISES
from recipe.sources import Row, read_sets, training_rows

Sets = dict[str, list[LabelledPost]]

RESAMPLES = 1000
FIGURES = {  # for each detector: its figures, and their targets
    "scam": {
        "f1": "above fastText",
        "recall_at_1pct_false_alarms": "at least 0.93",
        "calibration_error": "at most 0.03",
    },
    "spam": {"f1": "above fastText"},
    "sarcasm": {"roc_auc": "at least 0.76, as the mean of the files"},
}


def answering(sets: Sets, detector: str) -> list[list[LabelledPost]]:
    """The posts that answer a detector: by file for sarcasm, else all together."""
    files = [[post for post in posts if detector in post["labels"]] for posts in sets.values()]
    if detector == "sarcasm":
        return [posts for posts in files if posts]
    return [[post for posts in files for post in posts]]


def texts_of(posts: Sequence[LabelledPost]) -> list[str]:
    return [post["text"] for post in posts]


def truth_of(posts: Sequence[LabelledPost], detector: str) -> NDArray[np.bool_]:
    return np.array([post["labels"][detector] for post in posts])


def score(model: FastModel, detector: str, posts: Sequence[LabelledPost]) -> NDArray[np.float32]:
    contexts = [post.get("context") for post in posts]
    return model.score(texts_of(posts), contexts)[:, model.detectors.index(detector)]


def measure(rankings: list[Ranking]) -> dict[str, NDArray[np.float64]]:
    """For each figure, its mean over the files: first as measured, then for each resample."""
    found = [ranking.figures(0.5) for ranking in rankings]
    measured = np.array([list(own.values()) for own in found], np.float64).mean(axis=0)
    samples = np.mean([resample(ranking, 0.5, RESAMPLES) for ranking in rankings], axis=0)
    return dict(zip(found[0], np.vstack([measured, samples]).T, strict=True))


def with_interval(values: NDArray[np.float64], sign: str = "") -> str:
    low, high = np.quantile(values[1:], [0.025, 0.975])
    return f"{values[0]:{sign}.3f} ({low:{sign}.3f} to {high:{sign}.3f})"


def compare(model: FastModel, detector: str, train: Sequence[Row], test: Sets) -> None:
    files = answering(test, detector)
    ours = measure([Ranking(score(model, detector, p), truth_of(p, detector)) for p in files])
    learned = [row for row in train if detector in row.post["labels"]]
    theirs = {}
    for name, fit in PEERS.items():
        scorer = fit(learned, detector)
        theirs[name] = measure([Ranking(scorer(p), truth_of(p, detector)) for p in files])
    for figure, target in FIGURES[detector].items():
        print(f"{detector} {figure}: {with_interval(ours[figure])}; target {target}")
        for name, peer in theirs.items():
            lead = with_interval(ours[figure] - peer[figure], "+")
            print(f"  {name:14}{peer[figure][0]:.3f}   feedsift less this: {lead}", flush=True)


def show_files(model: FastModel, test: Sets) -> None:
    show_heading("test file")
    for name, file in test.items():
        if posts := [post for post in file if "scam" in post["labels"]]:
            truth = truth_of(posts, "scam")
            counts = f"{truth.sum()}{(~truth).sum():8}"
            show_row(name, counts, figures(score(model, "scam", posts), truth))


def show_disguises(model: FastModel, test: Sets) -> None:
    (posts,) = answering(test, "scam")
    truth, thresholds = truth_of(posts, "scam"), DEFAULT_THRESHOLDS["scam"]
    print("\nWith the default policy; target: scams flagged within 8 points of the clean text's")
    print(
        f"{'':40}{'scams flagged':>15}{'or reviewed':>13}{'honest flagged':>16}{'or reviewed':>13}"
    )
    for name, disguise in ({"clean": str} | DISGUISES).items():
        scores = model.score([disguise(text) for text in texts_of(posts)])
        scores = scores[:, model.detectors.index("scam")]
        flagged, seen = scores >= thresholds.flag, scores >= thresholds.review
        print(
            f"{name:40}{flagged[truth].mean():15.1%}{seen[truth].mean():13.1%}"
            f"{flagged[~truth].mean():16.1%}{seen[~truth].mean():13.1%}"
        )


def show_ordinary_posts(model: FastModel, test: Sets) -> None:
    posts = [post for file in answering(test, "sarcasm") for post in file]
    scores, thresholds = score(model, "scam", posts), DEFAULT_THRESHOLDS["scam"]
    flagged, seen = np.mean(scores >= thresholds.flag), np.mean(scores >= thresholds.review)
    print(f"\nOf {len(posts):,} posts of the sarcasm sets: {flagged:.2%} flagged,", end=" ")
    print(f"{seen - flagged:.2%} sent to review")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--model", default="starter")
    given = parser.parse_args()
    model = load_bundle(given.model).fast
    train, test = training_rows(given.data), read_sets(given.data, "test")
    show_files(model, test)
    show_disguises(model, test)
    show_ordinary_posts(model, test)
    for detector in FIGURES:
        compare(model, detector, train, test)


if __name__ == "__main__":
    main()
