"""The page that `feedsift evaluate --report` writes."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from feedsift.extras import MissingExtra, needs_extra
from feedsift.models.assessment import Assessment, Scored, Summary
from feedsift.models.deep.card import Card, read_card
from feedsift.models.evaluation import Ranking
from feedsift.models.interface import Model
from feedsift.models.report.charts import Series, chart
from feedsift.models.report.contender import Contender
from feedsift.models.report.detector import detector_section
from feedsift.models.report.markup import Content, Html, page, table, tag
from feedsift.schema import LabelledPost

_AVERAGED = {"f1": "F1", "roc_auc": "ROC AUC"}
_LEXICONS = {"vectors": "The word vectors cover", "wordnet": "WordNet covers"}


def evaluation_page(
    assessment: Assessment, scored: Sequence[tuple[Scored, Model]], summaries: Sequence[Summary]
) -> bytes:
    contenders = [
        Contender(scores, summary, model, colour)
        for colour, ((scores, model), summary) in enumerate(zip(scored, summaries, strict=True))
    ]
    posts, threshold = assessment.posts, assessment.threshold
    sections = []
    for name in dict.fromkeys(name for summary in summaries for name in summary["detectors"]):
        having = [contender for contender in contenders if name in contender.scored.detectors]
        sections.append(detector_section(name, having, posts, threshold))
    files = ", ".join(Path(path).name for path in assessment.files)
    return page(
        "feedsift evaluation",
        tag("p", f"{len(posts):,} posts from {files}."),
        _overview(contenders, posts, threshold),
        sections,
        _training(contenders),
        tag("h2", "Topics"),
        _topics(contenders, posts, threshold),
    )


def _topics(
    contenders: Sequence[Contender], posts: Sequence[LabelledPost], threshold: float
) -> Content:
    try:
        with needs_extra("deep", "This section"):
            from feedsift.models.report.topics import topics_section
    except MissingExtra as missing:
        return tag("p", str(missing))
    return topics_section(contenders, posts, threshold)


def _overview(
    contenders: Sequence[Contender], posts: Sequence[LabelledPost], threshold: float
) -> Iterator[Html]:
    header = ["Model", "Version", "Architecture", "Detectors"]
    header += (f"{name}, {kind}" for name in _AVERAGED.values() for kind in ("macro", "micro"))
    rows = (
        [
            each.name,
            each.scored.version,
            each.model.architecture,
            ", ".join(each.summary["detectors"]),
            *_averages(each, posts, threshold),
        ]
        for each in contenders
    )
    yield table(header, rows)
    yield tag("p", "Macro is the mean over the detectors, and micro pools all their answers.")


def _averages(contender: Contender, posts: Sequence[LabelledPost], threshold: float) -> list[str]:
    detectors = contender.summary["detectors"]
    if not detectors:
        return ["–"] * 2 * len(_AVERAGED)
    answered = [contender.answered(name, posts) for name in detectors]
    scores = np.concatenate([own.scores for own in answered])
    micro = Ranking(scores, np.concatenate([own.truth for own in answered])).figures(threshold)
    cells = []
    for key in _AVERAGED:
        known = [figures[key] for figures in detectors.values() if figures[key] is not None]
        cells.append(f"{np.mean(known):.3f}" if known else "–")
        cells.append("–" if micro[key] is None else f"{micro[key]:.3f}")
    return cells


def _training(contenders: Sequence[Contender]) -> Iterator[Content]:
    deep = {id(each.model): each for each in contenders if each.model.architecture != "fast"}
    if deep:
        yield tag("h2", "Training")
        figures = (_losses(each, read_card(each.model.files())) for each in deep.values())
        yield tag("div", figures, class_="figures")


def _losses(contender: Contender, card: Card) -> Html:
    epochs = range(1, len(card.history) + 1)
    series = [Series("training", epochs, [epoch.training_loss for epoch in card.history], "marked")]
    if held_out := [loss for one in card.history if (loss := one.validation_loss) is not None]:
        series.append(Series("validation", epochs, held_out, "marked"))
    coverage = [
        f"{_LEXICONS[lexicon]} {share:.0%} of the training words. "
        for lexicon, share in card.coverage.items()
    ]
    options = ", ".join(f"{name}={value}" for name, value in card.options.items())
    details = tag("details", tag("summary", "Options"), tag("small", options))
    return tag(
        "div", chart(contender.name, series, "Epoch", "Log loss"), tag("p", coverage), details
    )
