"""The `feedsift` command. Each subcommand is imported only when it runs."""

import errno
import logging
import os
import sys
import warnings
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from feedsift.errors import FeedsiftError

COMMANDS = (  # each is a module of this package with a Typer `app`
    "classify",
    "up",
    "demo",
    "worker",
    "trainer",
    "console",
    "send",
    "connect",
    "tail",
    "check",
    "status",
    "train",
    "evaluate",
    "models",
    "labels",
    "lookup",
    "policy",
    "lists",
    "tokens",
    "simulate",
    "rescore",
    "dead",
)


class _Commands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        command = typer.main.get_command(import_module(f"feedsift.cli.{cmd_name}").app)
        command.name = cmd_name
        return command


app = typer.Typer(cls=_Commands, add_completion=False, no_args_is_help=True)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"feedsift {version('feedsift')}")
        raise typer.Exit


@app.callback()
def feedsift(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Flag scams, spam and sarcasm in social feeds and SMS as they arrive."""


def _open_closed_streams() -> None:
    """After `>&-`, use /dev/null. Otherwise the next file opened would get that descriptor."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, os.O_RDWR)  # the lowest free number: the stream's own
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode, errors="replace", closefd=False))


def main() -> None:
    _open_closed_streams()
    # Idle BLAS threads spin at import, and nothing on the serving path uses them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for library in ("kafka", "aiokafka"):  # their errors reach the user as exceptions
        logging.getLogger(library).addHandler(logging.NullHandler())
    warnings.formatwarning = lambda message, *_, **__: f"feedsift: {message}\n"
    try:
        typer.main.get_command(app)(prog_name="feedsift")
    except FeedsiftError as error:
        from feedsift.cli.terminal import printable

        sys.exit(f"feedsift: {printable(str(error), keep_lines=True)}")
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        sys.exit("feedsift: cannot write a file, since its disk is full; make room")
