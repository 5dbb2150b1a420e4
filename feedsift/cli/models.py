"""`feedsift models`: see the versions, and choose which one serves."""

import json
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from feedsift.cli.listings import local_time, print_json, print_table
from feedsift.cli.terminal import printable
from feedsift.errors import FeedsiftError

if TYPE_CHECKING:
    from feedsift.operations.comparison import Changes
    from feedsift.registry.publishing import Registry
    from feedsift.registry.versions import State

app = typer.Typer(
    add_completion=False, no_args_is_help=True, help="List, compare, publish and roll back models."
)

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Model = Annotated[str, typer.Argument(help="A folder, `starter`, `live` or a version.")]


def _with_registry(call: "Callable[[Registry], State]") -> "State":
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


def _by_whom(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} by {name}" for name, count in counts.items())


@app.command("list")
def list_versions(
    limit: Annotated[int, typer.Option(min=1, help="Rows of the table.")] = 30,
    as_json: AsJson = False,
) -> None:
    """Show the kept versions, newest first, with what the gate found."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    state = _with_registry(lambda registry: registry.state())
    if as_json:
        print(json.dumps(state.listing()))
        return
    table = Table(box=None, pad_edge=False)
    for heading, width in (("version", 12), ("status", 7), ("made", 16), ("labels", 6)):
        table.add_column(heading, no_wrap=True, min_width=width)
    table.add_column("added")
    table.add_column("gate")
    for entry in state.versions[:limit]:
        made = local_time(entry.at)
        gate = entry.faults or ("a base" if entry.version == entry.base else "passed")
        words = (Text(printable(one)) for one in (_by_whom(entry.added), gate))
        table.add_row(entry.version, state.status(entry), made, f"{entry.labels.count:,}", *words)
    if state.versions:
        Console().print(table)
    if len(state.versions) > limit:
        print(f"Older versions, which --limit shows: {len(state.versions) - limit:,}.")
    print(_summary(state))


@app.command()
def publish(
    model: Model,
    force: Annotated[
        bool, typer.Option("--force", help="Wait neither for the gate nor for promotion.")
    ] = False,
) -> None:
    """Make a model the base on every worker, with the stored labels fitted on top of it."""
    from feedsift.registry.named import load_model
    from feedsift.settings import load_settings
    from feedsift.training import new_base

    settings = load_settings()
    entry = new_base.publish(settings, load_model(settings, model, "cpu"), force)
    state = _with_registry(lambda registry: registry.state())
    promote = f"`feedsift models promote {entry.version}`"
    if state.base == entry.base:
        print(f"Published {entry.base}. {_summary(state)}")
    elif entry.gate == "waiting":
        print(f"{entry.version} passed the gate, and waits for {promote}.")
    else:
        raise FeedsiftError(
            f"the gate refused {entry.version}: {entry.faults}. See what it would change with "
            f"`feedsift models compare live {entry.version}`; {promote} or --force overrules this"
        )


@app.command()
def promote(version: str) -> None:
    """Let a version serve that waits for approval, or that the gate refused."""
    print(_summary(_with_registry(lambda registry: registry.promote(version))))


@app.command()
def rollback(
    version: Annotated[str | None, typer.Argument(help="By default, the one before.")] = None,
    to: Annotated[
        str | None, typer.Option(metavar="TIME", help="The version that was live then, such as 2h.")
    ] = None,
) -> None:
    """Serve an earlier version, and hold it until `resume`."""
    from feedsift.operations.times import parse_since

    moment = None if to is None else parse_since(to, option="--to")
    print(_summary(_with_registry(lambda registry: registry.rollback(version, moment))))


@app.command()
def resume() -> None:
    """End a rollback's hold, and serve the newest version."""
    from feedsift.operations.version_labels import answers_since
    from feedsift.settings import load_settings
    from feedsift.times import iso_time

    held = _with_registry(lambda registry: registry.state()).hold
    print(_summary(_with_registry(lambda registry: registry.resume())))
    if held and (found := answers_since(load_settings(), held)):
        whose = _by_whom(dict(Counter(answer.by for answer in found).most_common(10)))
        since = iso_time(min(answer.at for answer in found), "milliseconds")
        print(printable(f"Answers that {held.version} had not learnt still stand: {whose}."))
        print(f"`feedsift labels undo --since {since} [--by NAME]` takes them back.")


@app.command()
def export(
    model: Model = "live",
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="Or --out.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="A new folder.")] = None,
) -> None:
    """Save a version as a folder, which needs no servers."""
    from feedsift.cli.model_folders import check_replaceable, save_model
    from feedsift.registry.named import load_model
    from feedsift.settings import load_settings

    if (out := out or folder) is None:
        raise FeedsiftError("name the model and a folder, as in `feedsift models export live mine`")
    check_replaceable(out := out.expanduser())
    bundle = load_model(load_settings(), model, "cpu")
    save_model(bundle, out)
    print(printable(f"Saved model {bundle.version} in {out}"))


@app.command()
def compare(
    first: Model,
    second: Model,
    posts: Annotated[int, typer.Option(min=1, help="About how many recent posts.")] = 10_000,
    as_json: AsJson = False,
) -> None:
    """Show the verdicts that would change from the first model to the second."""
    from feedsift.operations import comparison
    from feedsift.registry.named import load_model
    from feedsift.settings import load_settings

    settings = load_settings()
    one, other = (load_model(settings, name, settings.device) for name in (first, second))
    found = comparison.compare(settings, one, other, posts)
    if as_json:
        return print_json([found])
    print(f"From {one.version} to {other.version}")
    _show("Recent posts", found.traffic)
    _show("Labelled posts", found.labels)
    return print(f"Towards their labels: {found.labels.better:,}. Away: {found.labels.worse:,}.")


def _show(title: str, found: "Changes") -> None:
    counts = ", ".join(f"{name} {count:,}" for name, count in found.changes.most_common())
    print(f"\n{title}: {found.posts:,}. Changed: {counts or 'none'}.")
    labels = {True: "yes", False: "no", None: ""}
    rows = [
        (f"{one.before} to {one.after}", one.id, labels[one.answer], one.text)
        for one in found.examples
    ]
    if rows:
        print_table(("change", "id", "label", "text"), sorted(rows))
