"""Runs one connector until it is told to stop."""

import asyncio
import signal
from contextlib import suppress
from importlib import import_module

import uvloop

from feedsift.connectors import CONNECTORS
from feedsift.connectors.health import Health
from feedsift.connectors.outbox import Outbox
from feedsift.errors import FeedsiftError
from feedsift.health.presence import Presence
from feedsift.settings import Settings
from feedsift.settings.connectors import Connector
from feedsift.transport.topics import ensure_topics


def run_connector(settings: Settings, name: str) -> None:
    """Returns on SIGINT or SIGTERM. `settings.connectors` must hold the connector's table."""
    options = getattr(settings.connectors, name)
    _check_complete(name, options)
    ensure_topics(settings, ("posts", "flagged", "review", "dead"))
    with Presence(settings, f"connect:{name}") as presence:
        uvloop.run(_run(settings, name, options, presence))


def _check_complete(name: str, options: Connector) -> None:
    if missing := [field for field in options.needs if not getattr(options, field)]:
        variables = ", ".join(f"FEEDSIFT_CONNECTORS__{name}__{field}".upper() for field in missing)
        raise FeedsiftError(
            f"{name} needs {', '.join(missing)}: set {variables}, "
            f"or use the table [connectors.{name}] of feedsift.toml"
        )


def _keep_ticking(presence: Presence) -> None:
    presence.tick()
    asyncio.get_running_loop().call_later(1, _keep_ticking, presence)


async def _run(settings: Settings, name: str, options: Connector, presence: Presence) -> None:
    connector, health = import_module(CONNECTORS[name]), Health(presence)
    _keep_ticking(presence)
    async with Outbox(settings, health) as outbox:
        work = asyncio.create_task(connector.run(settings, options, outbox, health))
        outbox.sender.add_done_callback(lambda _: work.cancel())
        for number in (signal.SIGINT, signal.SIGTERM):
            # A repeated signal must not interrupt the shutdown; each of its steps has a time limit.
            asyncio.get_running_loop().add_signal_handler(
                number, lambda: work.cancelling() or work.cancel()
            )
        with suppress(asyncio.CancelledError):
            await work
