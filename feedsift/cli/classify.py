"""`feedsift classify`: files in, verdicts out, with no services."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from feedsift.cli.columns import layout_options
from feedsift.cli.reading import Reading
from feedsift.connectors.files import Layout
from feedsift.settings import load_settings

app = typer.Typer(add_completion=False)


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    csv = "csv"


@app.command()
@layout_options()
def classify(
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="FILE", help="Without any, or with -, standard input."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="A folder, `starter`, `live` or a version.")
    ] = None,
    device: Annotated[str | None, typer.Option(metavar="NAME", help="auto, cpu or cuda.")] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Give the rule and the words behind each verdict.")
    ] = False,
    format: Annotated[
        Format | None, typer.Option(help="By default a table on a terminal, else jsonl.")
    ] = None,
    *,
    layout: Layout,
) -> None:
    """Give each post in some files a verdict, in order."""
    from feedsift.cli import outputs
    from feedsift.cli.scoring import score_in_order
    from feedsift.pipeline.step import Pipeline
    from feedsift.registry.named import load_model

    settings = load_settings(model=model, device=device)
    files = files or ["-"]
    on_terminal = sys.stdout.isatty()
    with Reading(files, layout, progress=not on_terminal) as reading:
        pipeline = Pipeline(load_model(settings, settings.model, settings.device), settings.policy)
        output: outputs.Output
        if format is Format.csv:
            output = outputs.Spreadsheet(explain, several_files=len(files) > 1)
        elif format is Format.table or (format is None and on_terminal):
            output = outputs.Table(explain)
        else:
            output = outputs.JsonLines(explain)
        if "-" in files and sys.stdin.isatty():
            print("Type one post a line. Ctrl-D ends.", file=sys.stderr)
        score_in_order(pipeline, (rows for _, rows in reading.batches()), output)
