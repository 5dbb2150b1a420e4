"""`feedsift worker`"""

import gc
from typing import Annotated

import typer

from feedsift.settings import Device, load_settings

app = typer.Typer(add_completion=False)


@app.command()
def worker(
    model: Annotated[
        str | None, typer.Option(help="The model to serve until one is published.")
    ] = None,
    device: Annotated[Device | None, typer.Option(help="Where models run.")] = None,
) -> None:
    """Score the posts on Kafka. Start more workers to share the partitions."""
    gc.set_threshold(100_000)  # imports and batches make many objects, and hardly any cycles

    import asyncio
    import signal

    import uvloop

    from feedsift.health.logs import start_logging
    from feedsift.health.presence import Presence
    from feedsift.registry.live import LiveModel
    from feedsift.streams.worker import Worker

    settings = load_settings(model=model, device=device)
    start_logging("worker")

    async def serve(worker: Worker) -> None:
        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        await worker.run(stop)

    with Presence(settings, "worker") as presence, LiveModel(settings) as live:
        uvloop.run(serve(Worker(settings, live, presence)))
