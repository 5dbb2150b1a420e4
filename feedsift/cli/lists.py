"""`feedsift lists`: senders and contacts to flag, review or allow."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from feedsift.cli.terminal import printable
from feedsift.settings import load_settings
from feedsift.settings.policy import RuleAction
from feedsift.times import iso_time

if TYPE_CHECKING:
    from feedsift.connectors.files.entities import Entities
    from feedsift.registry.list_format import StoredList
    from feedsift.registry.lists import Lists

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    help="Keep lists of domains, URLs, phone numbers, handles, wallets and senders.",
)

Name = Annotated[str, typer.Argument(help="The list's name.")]
Entries = Annotated[list[str], typer.Argument(help="Entries, or - for lines on standard input.")]
Action = Annotated[
    RuleAction | None,
    typer.Option(help="What a post that names an entry gets. A new list needs it."),
]
Expires = Annotated[
    str | None, typer.Option(help="When these entries lapse: in 2h or 7d, or at an ISO time.")
]


@app.command()
def load(
    name: Name,
    file: Annotated[str, typer.Argument(help="One entry on each line, or - for standard input.")],
    action: Action = None,
    expires: Expires = None,
    encoding: Annotated[str | None, typer.Option(help="The file's, if it is misread.")] = None,
) -> None:
    """Make a list, or replace all of its entries. Bad lines are reported and left out."""
    until = _until(expires)
    with _lists() as lists, _reporting(_read(file, encoding)) as entities:
        print(_describe(name, lists.replace(name, entities.found, action, until)))


@app.command()
def add(name: Name, entries: Entries, action: Action = None, expires: Expires = None) -> None:
    """Add entries. One that is on the list already gets the new expiry."""
    until = _until(expires)
    with _lists() as lists, _reporting(_given(entries)) as entities:
        change = lists.change(name, add=entities.found, action=action, until=until)
        print(f"Added {change.added:,}. {_describe(name, change.stored)}")


@app.command()
def remove(name: Name, entries: Entries) -> None:
    """Take entries off a list."""
    with _lists() as lists, _reporting(_given(entries)) as entities:
        change = lists.change(name, remove=entities.found)
        absent = len(entities.found) - change.removed
        note = f"; not on the list: {absent:,}" if absent else ""
        print(f"Removed {change.removed:,}{note}. {_describe(name, change.stored)}")


@app.command()
def delete(name: Name) -> None:
    """Delete a whole list."""
    with _lists() as lists:
        lists.delete(name)
    print(f"The list {name} is deleted.")


@app.command()
def show(
    name: Annotated[str | None, typer.Argument(help="Without it, a line for each list.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON value.")] = False,
) -> None:
    """Print a list's entries, which `load` takes back."""
    from feedsift.pipeline.lists import NEVER

    with _lists() as lists:
        if as_json:
            print(json.dumps(lists.listing() if name is None else lists.in_full(name)))
        elif name is None:
            lines = [_describe(*one) for one in lists.all().items()]
            print("\n".join(lines) or "There are no lists; see `feedsift lists load --help`.")
        else:
            sys.stdout.writelines(
                printable(entity) + ("\n" if until == NEVER else f"  # until {iso_time(until)}\n")
                for entity, until in lists.entries(name)
            )


@contextmanager
def _lists() -> Iterator["Lists"]:
    from feedsift.registry.lists import Lists
    from feedsift.registry.publishing import Registry

    with Registry(load_settings()) as registry:
        yield Lists(registry)


def _until(expires: str | None) -> int:
    from feedsift.operations.times import parse_expiry
    from feedsift.pipeline.lists import NEVER

    return NEVER if expires is None else parse_expiry(expires)


def _read(file: str, encoding: str | None = None) -> "Entities":
    from feedsift.connectors.files.entities import read_entities
    from feedsift.connectors.files.source import open_source

    with open_source(file) as source:
        return read_entities(source, encoding)


def _given(entries: list[str]) -> "Entities":
    from feedsift.connectors.files.entities import named_entities

    return _read("-") if entries == ["-"] else named_entities("the entries", entries)


@contextmanager
def _reporting(entities: "Entities") -> Iterator["Entities"]:
    """Report bad entries. The good ones are still used, and the exit status is 1."""
    if entities.found or entities.bad > 1:
        for problem in entities.problems:
            print(f"feedsift: {printable(str(problem))}", file=sys.stderr)
    entities.require_some()
    yield entities
    if entities.bad:
        print(f"feedsift: entries that could not be read: {entities.bad:,}", file=sys.stderr)
        raise typer.Exit(1)


def _describe(name: str, stored: "StoredList") -> str:
    entries = f"{stored.entries:,} {'entry' if stored.entries == 1 else 'entries'}"
    until = f", until {iso_time(stored.expires)}" if stored.expires else ""
    return f"{name}: {entries} to {stored.action} as of {iso_time(stored.at)}{until}."
