"""`feedsift check`"""

import json
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from feedsift.cli.terminal import printable
from feedsift.settings import load_settings

if TYPE_CHECKING:
    from feedsift.operations.check.findings import InputReport, Report

app = typer.Typer(add_completion=False)

SHOWN = 160  # characters of a field


@app.command()
def check(
    last: Annotated[
        int, typer.Option("--last", "-n", min=0, help="How many posts of each input to show.")
    ] = 3,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Try the settings: servers, topics, permissions, and how records map. Changes nothing."""
    import msgspec

    from feedsift.operations import check as checking

    report = checking.check(load_settings(), last)
    if as_json:
        print(json.dumps(msgspec.to_builtins(report)))
    else:
        print("\n".join(map(printable, _lines(report))), flush=True)
    if problems := [one.about for one in report.findings if one.level == "problem"]:
        print(f"feedsift: problems with {', '.join(dict.fromkeys(problems))}", file=sys.stderr)
        raise typer.Exit(1)


def _lines(report: "Report") -> Iterator[str]:
    for each in report.inputs:
        yield from _input_lines(each)
        yield ""
    width = max(len(finding.about) for finding in report.findings)
    for level in ("ok", "warning", "problem"):
        for finding in report.findings:
            if finding.level == level:
                yield f"{level:<9}{finding.about:<{width}}  {finding.text}"


def _input_lines(found: "InputReport") -> Iterator[str]:
    counts = f"records read: {found.records}; posts: {found.posts}; for dead: {found.dead}"
    yield f"{found.topic}  ({counts if found.records else 'no records'})"
    for sample in found.samples:
        scores = ", ".join(
            f"{name} {score:.2f}" for name, score in sample.verdict["scores"].items()
        )
        yield f"  {sample.place}  {sample.verdict['action']}  {scores}"
        for name, value in sample.post.items():
            shown = json.dumps(value, ensure_ascii=False)
            yield f"      {name:<14}{shown[:SHOWN]}{'…' * (len(shown) > SHOWN)}"
