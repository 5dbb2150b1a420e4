"""`feedsift connect`: run one live source or sink."""

from enum import StrEnum
from typing import Annotated

import typer

from feedsift.connectors import CONNECTORS

app = typer.Typer(add_completion=False)
Name = StrEnum("Name", list(CONNECTORS))  # type: ignore[misc]


@app.command()
def connect(
    name: Name,
    url: Annotated[
        str | None, typer.Option(help="The Jetstream, the Mastodon server or your endpoint.")
    ] = None,
    host: Annotated[str | None, typer.Option(help="Where to listen, or the SMSC.")] = None,
    port: Annotated[int | None, typer.Option(help="Its port. A listener takes 0 for any.")] = None,
    public_url: Annotated[str | None, typer.Option(help="The address that Twilio calls.")] = None,
    system_id: Annotated[str | None, typer.Option(help="Your name at the SMSC.")] = None,
    stream: Annotated[str | None, typer.Option(help="Which Mastodon stream to follow.")] = None,
    tag: Annotated[str | None, typer.Option(help="With --stream hashtag: which one.")] = None,
) -> None:
    """Stream posts in from a feed or an SMS gateway, or flags out to a webhook.

    Secrets come from FEEDSIFT_CONNECTORS__NAME__... variables or from feedsift.toml.
    """
    from feedsift.connectors.runner import run_connector
    from feedsift.health.logs import start_logging
    from feedsift.settings import load_settings

    start_logging(f"connect:{name.value}")
    flags = {"url": url, "host": host, "port": port, "public_url": public_url}
    flags |= {"system_id": system_id, "stream": stream, "tag": tag}
    run_connector(load_settings(connectors={name.value: flags}), name.value)
