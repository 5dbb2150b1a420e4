"""The report's section on one detector."""

from collections.abc import Iterator, Sequence

import numpy as np

from feedsift.models.assessment import Summary
from feedsift.models.evaluation import Ranking
from feedsift.models.report.charts import Series, chart
from feedsift.models.report.contender import Answered, Contender, sample_rows
from feedsift.models.report.markup import Content, Html, table, tag
from feedsift.schema import LabelledPost

_FIGURES = {
    "accuracy": "Accuracy",
    "macro_f1": "Macro F1 of yes and no",
    "f1": "F1",
    "precision": "Precision",
    "recall": "Recall",
    "false_alarm_rate": "False alarm rate",
    "roc_auc": "ROC AUC",
    "average_precision": "Average precision",
    "recall_at_1pct_false_alarms": "Recall at 1 % false alarms",
    "calibration_error": "Expected calibration error",
}
_UNIT = (0.0, 1.0)
_GREY = 7
_MISTAKES = 8  # of each kind
_QUOTED = 400  # characters
_MAPPED = 800  # posts


def detector_section(
    detector: str, contenders: Sequence[Contender], posts: Sequence[LabelledPost], threshold: float
) -> Iterator[Content]:
    answered = [(contender, contender.answered(detector, posts)) for contender in contenders]
    truth = answered[0][1].truth
    yield tag("h2", detector)
    yield tag("p", f"{len(truth):,} posts, {truth.sum():,} of them yes. Yes from {threshold}.")
    yield _figures(detector, contenders)
    if truth.any() and not truth.all():
        yield tag("div", _curves(answered), class_="figures")
    yield tag("h3", "Confusion")
    yield tag("div", (_confusion(*pair, threshold) for pair in answered), class_="figures")
    yield tag("h3", "PCA map of the embedding")
    yield tag("div", (_map(*pair, posts) for pair in answered), class_="figures")
    yield tag("h3", "Worst mistakes")
    yield (_mistakes(*pair, posts, threshold) for pair in answered)


def _figures(detector: str, contenders: Sequence[Contender]) -> Iterator[Html]:
    summaries = [contender.summary["detectors"][detector] for contender in contenders]
    rows = (
        [name, *(_cell(key, summary) for summary in summaries)]
        for key, name in _FIGURES.items()
        if key in summaries[0]
    )
    yield table(["", *(contender.name for contender in contenders)], rows)
    starred = " A star marks a difference from the first model whose own interval leaves out 0."
    note = "Small figures are 95 % bootstrap intervals." + starred * (len(contenders) > 1)
    if summaries[0]["intervals"]:
        yield tag("p", note)


def _cell(key: str, summary: Summary) -> Content:
    if summary[key] is None:
        return "–"
    low, high = summary.get("difference_intervals", {}).get(key, (0, 0))
    figure = f"{'* ' * (low > 0 or high < 0)}{summary[key]:.3f} "
    if key not in summary["intervals"]:
        return figure
    return [figure, tag("small", "{:.3f}–{:.3f}".format(*summary["intervals"][key]))]


def _curves(answered: Sequence[tuple[Contender, Answered]]) -> Iterator[Html]:
    diagonal = Series("", _UNIT, _UNIT, "dashed", _GREY)
    roc, precision, reliability = [diagonal], [], [diagonal]
    for contender, own in answered:
        yes, no = Ranking(own.scores, own.truth).reached(slice(None))
        name, colour, recall = contender.name, contender.colour, yes / yes[-1]
        roc.append(Series(name, no / no[-1], recall, colour=colour))
        precision.append(Series(name, recall[1:], yes[1:] / (yes + no)[1:], colour=colour))
        bins = np.minimum(own.scores * 10, 9).astype(int)
        members = [bins == number for number in np.unique(bins)]
        said, found = ([of[rows].mean() for rows in members] for of in (own.scores, own.truth))
        reliability.append(Series(name, said, found, "marked", colour))
    yield chart("ROC", roc, "False alarm rate", "Recall", _UNIT, _UNIT)
    yield chart("Precision and recall", precision, "Recall", "Precision", _UNIT, _UNIT)
    yield chart("Calibration", reliability, "Mean score", "Share of yes", _UNIT, _UNIT)


def _confusion(contender: Contender, own: Answered, threshold: float) -> Html:
    said = own.scores >= threshold
    rows = [
        [label, f"{(members & said).sum():,}", f"{(members & ~said).sum():,}"]
        for label, members in (("Labelled yes", own.truth), ("Labelled no", ~own.truth))
    ]
    return tag(
        "figure", tag("figcaption", contender.name), table(["", "Said yes", "Said no"], rows)
    )


def _map(contender: Contender, own: Answered, posts: Sequence[LabelledPost]) -> Html:
    shown = sample_rows(len(own.rows), _MAPPED)
    embedded = contender.model.embed([posts[row]["text"] for row in own.rows[shown]])
    if len(shown) < 3 or not np.ptp(embedded, axis=0).any():
        return tag("p", f"{contender.name}: too few different posts to map.")
    left, singular, _ = np.linalg.svd(embedded - embedded.mean(axis=0), full_matrices=False)
    places, truth = left[:, :2] * singular[:2], own.truth[shown]
    explained = singular[:2] ** 2 / (singular**2).sum()
    series = [
        Series(name, places[members, 0], places[members, 1], "dots")
        for name, members in (("no", ~truth), ("yes", truth))
    ]
    first, second = (f"{share:.0%} of the variance" for share in explained)
    return chart(contender.name, series, f"First: {first}", f"Second: {second}")


def _mistakes(
    contender: Contender, own: Answered, posts: Sequence[LabelledPost], threshold: float
) -> Html:
    wrong = (own.scores >= threshold) != own.truth
    worst_first = np.argsort(-np.abs(own.scores - own.truth), kind="stable")
    rows = [
        [kind, f"{own.scores[at]:.3f}", _quoted(posts[own.rows[at]]["text"])]
        for kind, members in (("False alarm", wrong & ~own.truth), ("Miss", wrong & own.truth))
        for at in worst_first[members[worst_first]][:_MISTAKES]
    ]
    listing = table(["Kind", "Score", "Post"], rows, "texts") if rows else ""
    summary = tag("summary", f"{contender.name}: {wrong.sum():,} in all")
    return tag("details", summary, listing, open="")


def _quoted(text: str) -> Html:
    """Isolated, so that a post's direction marks reorder nothing but the post."""
    return tag("bdi", text[:_QUOTED] + "…" * (len(text) > _QUOTED))
