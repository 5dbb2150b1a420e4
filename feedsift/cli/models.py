"""`feedsift models`: see the versions, and choose which one serves."""

import json
from collections.abc import Callable
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from feedsift.registry.publishing import Registry
    from feedsift.registry.versions import State

app = typer.Typer(
    add_completion=False, no_args_is_help=True, help="List, publish and roll back models."
)

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def _ask(call: "Callable[[Registry], State]") -> "State":
    from feedsift.registry.publishing import Registry
    from feedsift.settings import load_settings

    with Registry(load_settings()) as registry:
        return call(registry)


def _summary(state: "State") -> str:
    if state.head is None:
        return "No model is published; workers serve the one that their settings name."
    if state.held:
        return (
            f"{state.live} is live, held by a rollback. "
            f"`feedsift models resume` goes on to {state.head.version}."
        )
    return f"{state.live} is live, on base {state.base}."


@app.command("list")
def list_versions(as_json: AsJson = False) -> None:
    """Show the kept versions, newest first, with what the gate found."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from feedsift.cli.terminal import printable

    state = _ask(lambda registry: registry.state())
    if as_json:
        print(json.dumps(state.listing()))
        return
    table = Table(box=None, pad_edge=False)
    for heading, width in (("version", 12), ("status", 7), ("made", 16), ("labels", 6)):
        table.add_column(heading, no_wrap=True, min_width=width)
    table.add_column("gate")
    for entry in state.versions:
        made = f"{datetime.fromtimestamp(entry.at / 1000):%Y-%m-%d %H:%M}"
        faults = [finding.detail for finding in entry.findings if not finding.passed]
        gate = "a base" if entry.version == entry.base else "; ".join(faults) or "passed"
        labels = f"{entry.labels.count:,}"
        table.add_row(entry.version, state.status(entry), made, labels, Text(printable(gate)))
    if state.versions:
        Console().print(table)
    print(_summary(state))


@app.command()
def publish(
    model: Annotated[
        str, typer.Argument(metavar="DIR", help="What `feedsift train` wrote, or `starter`.")
    ],
) -> None:
    """Make a model the base on every worker. Stored labels are then fitted on top of it."""
    from feedsift.models.bundle import load_bundle

    bundle = load_bundle(model, "cpu")
    state = _ask(lambda registry: registry.publish(bundle))
    print(f"Published {bundle.version}. {_summary(state)}")


@app.command()
def promote(version: str) -> None:
    """Let a version serve that waits for approval, or that the gate refused."""
    print(_summary(_ask(lambda registry: registry.promote(version))))


@app.command()
def rollback(
    version: Annotated[str | None, typer.Argument(help="By default, the one before.")] = None,
) -> None:
    """Serve an earlier version, and hold it until `resume`."""
    print(_summary(_ask(lambda registry: registry.rollback(version))))


@app.command()
def resume() -> None:
    """End a rollback's hold, and serve the newest version."""
    print(_summary(_ask(lambda registry: registry.resume())))
