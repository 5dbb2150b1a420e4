"""`feedsift rescore`"""

import json
from typing import Annotated

import typer

from feedsift.cli.terminal import printable
from feedsift.settings import load_settings

app = typer.Typer(add_completion=False)

SINCE = "How long ago, such as 90m, 2h or 1d12h; or an ISO time, in UTC unless it has an offset."


@app.command()
def rescore(
    since: Annotated[str, typer.Option(help=SINCE)],
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Only count the changes, including those of shadow rules."),
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score past posts with the live model and policy, and emit the verdicts that change."""
    from feedsift.operations.times import parse_since

    settings, since_ms = load_settings(), parse_since(since)

    import msgspec

    from feedsift.operations.rescore import rescore as run

    report = run(settings, since_ms, dry_run)
    if as_json:
        print(json.dumps(msgspec.to_builtins(report)))
        return
    verb = "would change" if dry_run else "changed"
    print(f"Scored {report.posts:,} posts with model {report.model}: {report.changed:,} {verb}.")
    for change, count in report.changes.items():
        print(f"{count:>12,}  {change}")
    for reason, count in report.kept.items():
        print(f"{count:>12,}  left alone: {reason}")
    for name, effect in report.shadow_rules.items():
        total = sum(effect.changes.values())
        print(
            f"Out of shadow, the rule {name} would change {total:,} of the {effect.met:,} it met."
        )
        for change, count in effect.changes.items():
            print(f"{count:>12,}  {change}")
        if effect.examples:
            print(f"{'such as':>12}  {printable(', '.join(effect.examples))}")
