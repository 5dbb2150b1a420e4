"""`feedsift tokens`: who may use the HTTP API and the console."""

import json
import sys
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from feedsift.cli.listings import local_time
from feedsift.cli.models import AsJson

if TYPE_CHECKING:
    from feedsift.console.access.tokens import Tokens

app = typer.Typer(
    add_completion=False, no_args_is_help=True, help="Create, list and revoke tokens."
)

Name = Annotated[str, typer.Argument(help="Labels record it as their moderator.")]


def _tokens() -> AbstractContextManager["Tokens"]:
    from feedsift.console.access.sharing import shared_tokens
    from feedsift.settings import load_settings

    return shared_tokens(load_settings(), lambda warning: print(warning, file=sys.stderr))


@app.command()
def create(
    name: Name,
    role: Annotated[
        Literal["ingest", "moderator", "metrics", "admin"], typer.Option(help="What it may do.")
    ] = "moderator",
) -> None:
    """Print a new token. Only its hash is kept, so it cannot be shown again."""
    with _tokens() as tokens:
        print(tokens.create(name, role), flush=True)


@app.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """Show each token's name and role, and no secret."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from feedsift.cli.terminal import printable

    with _tokens() as tokens:
        listed = tokens.listing()
    if as_json:
        print(json.dumps(listed))
        return
    table = Table("name", "role", "created", "revoked", box=None, pad_edge=False)
    table.add_row("admin", "admin", "built in")
    for token in listed:
        times = (local_time(at) if at else "" for at in (token["created_at"], token["revoked_at"]))
        table.add_row(Text(printable(token["name"])), token["role"], *times)
    Console().print(table)


@app.command()
def revoke(name: str) -> None:
    """End a token and its sessions, on every console. Its labels stay."""
    with _tokens() as tokens:
        tokens.revoke(name)
    print(f"Revoked {name}.")


@app.command()
def link(
    url: Annotated[
        str | None, typer.Option(help="The console's address; by default, this home's.")
    ] = None,
) -> None:
    """Print a link that opens the console, signed in as admin."""
    from feedsift.console.access.keyring import signed_in_link
    from feedsift.settings import load_settings
    from feedsift.stack import asked_for
    from feedsift.stack.parts import console_url

    settings = load_settings()
    run = asked_for(settings)
    url = url or (run and run.console) or console_url(settings, settings.console.port)
    print(signed_in_link(settings, url.rstrip("/")))
