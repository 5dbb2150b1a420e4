"""`feedsift dead`"""

from typing import Annotated

import typer

from feedsift.cli.listings import print_json
from feedsift.cli.terminal import printable
from feedsift.settings import load_settings
from feedsift.times import iso_time

app = typer.Typer(
    add_completion=False, no_args_is_help=True, help="List and replay records that were not served."
)

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
SHOWN = 100  # characters of a record


@app.command("list")
def list_letters(
    last: Annotated[int, typer.Option("--last", "-n", min=1, help="How many to show.")] = 20,
    left: Annotated[bool, typer.Option("--left", help="Only those not replayed yet.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show the latest dead letters, the newest first, with their reasons."""
    from feedsift.operations.dead import DeadLetters

    with DeadLetters(load_settings()) as dead:
        letters = dead.page(last, left_only=left).letters
    if as_json:
        print_json([letters])
        return
    for letter in letters:
        note = "  (replayed)" if letter.replayed else ""
        print(printable(f"{letter.name}  {iso_time(letter.at)}  from {letter.origin}{note}"))
        print(printable(f"    {letter.reason}"))
        print(printable(f"    {letter.start[:SHOWN]}"))
    if not letters:
        print("No dead letters are left." if left else "No dead letters.")


@app.command()
def replay(
    names: Annotated[
        list[str] | None, typer.Argument(help="Letters as `list` names them; default all.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Serve dead letters again, once their cause is fixed. Those that still fail stay."""
    from feedsift.operations import dead

    report = dead.replay(load_settings(), names or None)
    if as_json:
        print_json([report])
        return
    print(f"Replayed {report.replayed:,} dead letters.")
    for reason, count in report.left.items():
        print(f"{count:>12,}  left: {printable(reason)}")
