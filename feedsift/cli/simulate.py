"""`feedsift simulate`: compare query strategies on a labelled file, with no services."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from feedsift.cli.columns import layout_options
from feedsift.connectors.files import Layout
from feedsift.errors import FeedsiftError

app = typer.Typer(add_completion=False)


@app.command()
@layout_options(labels=True)
def simulate(
    files: Annotated[list[Path], typer.Argument(help="Labelled posts to replay.")],
    test: Annotated[
        list[Path] | None, typer.Option(help="Posts to score on. By default, a quarter of FILES.")
    ] = None,
    model: Annotated[str, typer.Option(metavar="DIR", help="The base to start from.")] = "starter",
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Start as if the base lacked the detector.")
    ] = False,
    strategy: Annotated[
        list[str] | None, typer.Option(help="Only this strategy; may be repeated.")
    ] = None,
    self_training: Annotated[bool, typer.Option(help="Also run each with self-training.")] = True,
    budget: Annotated[int, typer.Option(min=1, help="The total number of labels.")] = 200,
    step: Annotated[int, typer.Option(min=1, help="Labels between refits.")] = 20,
    seeds: Annotated[int, typer.Option(min=1, help="Runs to average over.")] = 3,
    out: Annotated[Path, typer.Option(help="Where to write the plots.")] = Path("curves.html"),
    as_json: Annotated[bool, typer.Option("--json", help="Print the curves as JSON.")] = False,
    *,
    layout: Layout,
) -> None:
    """Replay a labelled file as the moderator, and plot each query strategy's learning curve."""
    from rich.console import Console
    from rich.progress import track

    from feedsift.cli.reading import Reading
    from feedsift.registry.named import load_model
    from feedsift.settings import load_settings
    from feedsift.training import strategies
    from feedsift.training.curves import draw, summarise
    from feedsift.training.simulation import Plan, Simulation, detector_of

    settings, names = load_settings(), strategy or list(strategies.STRATEGIES)
    for name in names:
        strategies.strategy(name)
    if out.is_dir() or not out.parent.is_dir():
        raise FeedsiftError(f"{out}: --out must name a file in a folder that exists")
    if out.resolve() in {path.resolve() for path in (*files, *(test or ()))}:
        raise FeedsiftError(f"--out {out} is one of the labelled files; name another")
    base = load_model(settings, model, "cpu").fast
    with Reading(files, layout) as replayed, Reading(test or [], layout) as scored:
        posts = list(replayed.labelled())
        plan = Plan(detector_of(posts, layout.detector), budget, step, seeds, from_scratch)
        simulation = Simulation(base, posts, list(scored.labelled()) or None, plan, settings)
        runs = [(name, guesses) for guesses in sorted({False, self_training}) for name in names]
        errors = Console(stderr=True)
        shown = track(runs, "replaying", console=errors, disable=not errors.is_terminal)
        summary = summarise(simulation, [simulation.curve(*run) for run in shown])
        if as_json:
            print(json.dumps(summary))
        else:
            _show(summary)
        try:
            out.write_bytes(draw(summary))
        except OSError as error:
            raise FeedsiftError(f"{out}: {error.strerror}") from error
        typer.echo(f"The plots are in {out}.", err=True)


def _show(summary: dict[str, Any]) -> None:
    from rich.console import Console
    from rich.table import Table

    first, goal = summary["curves"][0], summary["goal_f1"]
    budget = first["labels"][-1]
    headings = ("strategy", "self-training", f"F1 at {budget:,} labels", f"labels to {goal:.3f}")
    table = Table(*headings, box=None, pad_edge=False)
    for curve in summary["curves"]:
        needed = curve["labels_to_goal"]
        table.add_row(
            curve["strategy"],
            "yes" if curve["self_training"] else "no",
            f"{curve['f1'][-1]:.3f}",
            f"over {budget:,}" if needed is None else f"{needed:,}",
        )
    print(
        f"{summary['detector']}: F1 is {first['f1'][0]:.3f} with no labels, and "
        f"{summary['full_f1']:.3f} with all {summary['campaigns']:,}."
    )
    Console().print(table)
