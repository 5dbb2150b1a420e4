"""`feedsift evaluate`: how well models score labelled posts, and which thresholds would suit."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from feedsift.cli.columns import layout_options
from feedsift.cli.reading import Reading
from feedsift.connectors.files import Layout
from feedsift.errors import FeedsiftError
from feedsift.schema import LabelledPost
from feedsift.settings import Settings, load_settings

if TYPE_CHECKING:
    from feedsift.models.assessment import Scored
    from feedsift.models.interface import Model

app = typer.Typer(add_completion=False)

_BATCH = 2000
_SUGGESTING = "Suggesting thresholds"


@app.command()
@layout_options(labels=True)
def evaluate(
    files: Annotated[list[str], typer.Argument(metavar="FILE", help="Labelled posts.")],
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="DIR", help="A trained model, or `starter`. Repeat it to compare."),
    ] = None,
    device: Annotated[str | None, typer.Option(metavar="NAME", help="auto, cpu or cuda.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write an HTML report with plots.")
    ] = None,
    alone: Annotated[
        bool, typer.Option("--alone", help="Also score a fast and a deep model each by itself.")
    ] = False,
    threshold: Annotated[
        float, typer.Option(min=0, max=1, help="The score from which F1 counts a post as yes.")
    ] = 0.5,
    resamples: Annotated[
        int, typer.Option(min=0, help="Bootstrap samples for the 95 % intervals.")
    ] = 200,
    precision: Annotated[
        float,
        typer.Option(
            min=0, max=1, help="The precision that flags should have.", rich_help_panel=_SUGGESTING
        ),
    ] = 0.95,
    review_budget: Annotated[
        float,
        typer.Option(
            min=0, max=1, help="The share of posts to review.", rich_help_panel=_SUGGESTING
        ),
    ] = 0.03,
    base_rate: Annotated[
        float | None,
        typer.Option(
            min=1e-9,
            max=0.999,
            help="The share of yes in your feed, if it is not that of the files.",
            rich_help_panel=_SUGGESTING,
        ),
    ] = None,
    *,
    layout: Layout,
) -> None:
    """Measure models on labelled posts, and suggest thresholds."""
    from feedsift.cli.figures import show_figures
    from feedsift.models.assessment import Assessment
    from feedsift.models.evaluation import Wish

    settings, wish = load_settings(device=device), Wish(precision, review_budget, base_rate)
    if report:
        _check_report(report := report.expanduser())
    with Reading(files, layout) as reading:
        by_file = {path: list(reading.labelled([path])) for path in files}
        thresholds = settings.policy.thresholds_for()
        assessment = Assessment(by_file, thresholds, threshold, wish, resamples)
        names, posts = model or [settings.model], assessment.posts
        scored = [pair for name in names for pair in _score(name, posts, settings, alone)]
        summaries = assessment.summaries([scores for scores, _ in scored])
        if as_json:
            print(json.dumps(summaries[0] if len(scored) == 1 else {"models": summaries}, indent=2))
        else:
            show_figures(summaries, wish)
        if report:
            from feedsift.models.report.evaluation import evaluation_page

            _write_report(report, evaluation_page(assessment, scored, summaries))


def _check_report(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):  # so a typo cannot overwrite labelled posts
        raise FeedsiftError(f"--report {path}: name a file that ends in .html")
    if not path.parent.is_dir():
        raise FeedsiftError(f"--report {path}: there is no folder {path.parent}")


def _write_report(path: Path, content: bytes) -> None:
    try:
        path.write_bytes(content)
    except OSError as error:
        raise FeedsiftError(f"--report {path}: {error.strerror}") from error
    print(f"feedsift: wrote {path}", file=sys.stderr)


def _score(
    model: str, posts: Sequence[LabelledPost], settings: Settings, alone: bool
) -> list[tuple["Scored", "Model"]]:
    """Score through the pipeline, so that these are the scores that verdicts would carry."""
    import msgspec
    import numpy as np

    from feedsift.models.assessment import Scored
    from feedsift.models.threads import turn_texts
    from feedsift.pipeline.decode import decode
    from feedsift.pipeline.step import Pipeline
    from feedsift.registry.named import load_model

    bundle = load_model(settings, model, settings.device)
    _check_detectors(model, bundle.detectors, posts)
    pipeline, parts = Pipeline(bundle, settings.policy), []
    for start in range(0, len(posts), _BATCH):
        records = [
            msgspec.json.encode({key: post.get(key) for key in ("text", "context", "author")})
            for post in posts[start : start + _BATCH]
        ]
        batch = decode(records, str)
        if batch.rejected:
            position, reason = batch.rejected[0]
            raise FeedsiftError(f"post {start + position + 1} cannot be scored: {reason}")
        parts.append(pipeline.run(batch).scores)
    texts = [post["text"] for post in posts]
    contexts = [turn_texts(post.get("context")) for post in posts]
    unfamiliar = round(float(bundle.fast.unfamiliar(texts).mean()), 4)
    served = Scored(model, bundle.version, bundle.detectors, np.concatenate(parts), unfamiliar)
    found: list[tuple[Scored, Model]] = [(served, bundle.deep or bundle.fast)]
    for part in (bundle.fast, bundle.deep) if alone and bundle.deep else ():
        name, scores = f"{model} ({part.architecture} alone)", part.score(texts, contexts)
        found.append((Scored(name, bundle.version, part.detectors, scores), part))
    return found


def _check_detectors(model: str, detectors: Sequence[str], posts: Sequence[LabelledPost]) -> None:
    labelled = {name for post in posts for name in post["labels"]}
    if not labelled:
        raise FeedsiftError("no post has a label; name the labels' column with --label")
    if missing := ", ".join(sorted(labelled - set(detectors))):
        message = f"{model} has no detector {missing}, only {', '.join(detectors)}"
        if labelled.isdisjoint(detectors):
            raise FeedsiftError(f"{message}; say what the labels answer with --detector")
        print(f"feedsift: {message}", file=sys.stderr)
