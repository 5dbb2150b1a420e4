"""`feedsift send`: files into the posts topic."""

from typing import Annotated

import typer

from feedsift.cli.columns import layout_options
from feedsift.cli.reading import Reading
from feedsift.connectors.files import Layout
from feedsift.settings import load_settings

app = typer.Typer(add_completion=False)


@app.command()
@layout_options()
def send(
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="FILE", help="Without any, or with -, standard input."),
    ] = None,
    *,
    layout: Layout,
) -> None:
    """Put the posts in some files on the stream, and wait until Kafka has them all."""
    from feedsift.connectors.files.sending import send_batches

    settings = load_settings()
    with Reading(files or ["-"], layout) as reading:
        sent = send_batches(settings, reading.batches(), reading.say)
        print(f"Sent {sent:,} post{'' if sent == 1 else 's'} to {settings.topic('posts')}.")
