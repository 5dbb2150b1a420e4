"""A model's figures as tables for a terminal."""

from collections.abc import Iterator
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from feedsift.cli.terminal import printable
from feedsift.models.assessment import Summary
from feedsift.models.evaluation import Wish

_COLUMNS = {
    "precision": "Prec.",
    "recall": "Recall",
    "f1": "F1",
    "roc_auc": "AUC",
    "recall_at_1pct_false_alarms": "R@1%",
    "calibration_error": "ECE",
}
_LEGEND = "R@1%: recall at 1 % false alarms. ECE: expected calibration error."


def show_figures(summaries: list[Summary], wish: Wish) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    for summary in summaries:
        for detector, figures in summary["detectors"].items():
            title = f"{detector}: {summary['model']} ({summary['version']})"
            console.print(printable(f"{title}, yes from {figures['threshold']}"), style="bold")
            console.print(_table(figures))
            for line in (*_policy(figures), *_suggestion(detector, figures, wish)):
                console.print(line, soft_wrap=True)
            console.print()
        if summary["unfamiliar"] is not None:
            share, name = _share(summary["unfamiliar"]), printable(summary["model"])
            line = f"{share} of the posts are in text that {name} hardly knows.\n"
            console.print(line, soft_wrap=True)
    console.print(_LEGEND)


def _table(figures: Summary) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=0)
    table.add_column("File", overflow="fold")
    for heading in ("Posts", "Yes", *_COLUMNS.values()):
        table.add_column(f" {heading}", justify="right", no_wrap=True)
    for path, own in figures["files"].items() if len(figures["files"]) > 1 else ():
        table.add_row(Text(printable(Path(path).name)), *_cells(own))
    table.add_row("All", *_cells(figures), style="bold")
    for key, name in (("intervals", "95 %"), ("difference_intervals", "Less the first model,")):
        for side, word in enumerate(("from", "to")) if figures.get(key) else ():
            ends = [figures[key].get(column, (None, None))[side] for column in _COLUMNS]
            table.add_row(f"{name} {word}", "", "", *map(_number, ends), style="dim")
    return table


def _cells(figures: Summary) -> list[str]:
    counts = [f"{figures[name]:,}" for name in ("posts", "positives")]
    return counts + [_number(figures[name]) for name in _COLUMNS]


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def _share(value: float | None) -> str:
    return "-" if value is None else f"{100 * value:.1f} %"


def _policy(figures: Summary) -> Iterator[str]:
    for action, own in figures["policy"].items():
        yield (
            f"The policy's {action} threshold, {own['threshold']}, is reached by "
            f"{_share(own['recall'])} of yes and {_share(own['false_alarm_rate'])} of no."
        )


def _suggestion(detector: str, figures: Summary, wish: Wish) -> Iterator[str]:
    if not (found := figures["suggested"]):
        yield "Thresholds can be suggested only from posts with both answers."
        return
    if found["flag"] is None:
        yield f"No threshold gives flags a precision of {_share(wish.precision)}."
    else:
        yield f"For a precision of {_share(wish.precision)}, flags catch {_share(found['recall'])}."
    yield (
        f"Reviewing {_share(found['review_share'])} of posts brings that to "
        f"{_share(found['recall_with_review'])}. In feedsift.toml:"
    )
    yield f"  [policy.thresholds.{detector}]"
    yield from (f"  {key} = {found[key]}" for key in ("flag", "review") if found[key] is not None)
