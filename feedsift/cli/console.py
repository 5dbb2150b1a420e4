"""`feedsift console`: the HTTP API and the pages, for real deployments."""

import sys
from typing import Annotated

import typer

from feedsift.cli.up import Port

app = typer.Typer(add_completion=False)

Host = Annotated[str | None, typer.Option(help="The address to listen on; default 127.0.0.1.")]


@app.command()
def console(host: Host = None, port: Port = None) -> None:
    """Serve the HTTP API, and the pages for moderators and operators."""
    from feedsift.console.access.keyring import signed_in_link
    from feedsift.console.server import run_console
    from feedsift.health.logs import start_logging
    from feedsift.settings import load_settings
    from feedsift.stack.parts import console_url
    from feedsift.stack.signals import until_signalled

    def announce(port: int) -> str:
        url = console_url(settings, port)
        # A service's output is kept as a log, which must hold no secret.
        link = signed_in_link(settings, url) if sys.stdout.isatty() else url
        print(f"Console: {link}", flush=True)
        return url

    start_logging("console")
    sys.setswitchinterval(0.0005)  # so that a large batch in a thread delays no single post
    with until_signalled():
        settings = load_settings(console={"host": host, "port": port})
        run_console(settings, announce)
