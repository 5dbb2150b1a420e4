"""`feedsift trainer`: run the learning loop, for real deployments."""

import threading
from typing import Annotated

import typer

app = typer.Typer(add_completion=False)


@app.command()
def trainer(
    model: Annotated[
        str | None, typer.Option(help="The first base, if the deployment has none yet.")
    ] = None,
) -> None:
    """Fill the review pool, and learn from labels as they arrive. Spare trainers stand by."""
    from feedsift.health.logs import start_logging
    from feedsift.settings import load_settings
    from feedsift.stack.signals import until_signalled
    from feedsift.training.trainer import run_trainer

    start_logging("trainer")
    with until_signalled():
        run_trainer(load_settings(model=model), threading.Event())
