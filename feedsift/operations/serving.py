"""Stored records, served as a worker would serve them."""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import Any

from feedsift.errors import FeedsiftError
from feedsift.pipeline.outputs import OUTPUTS, Router
from feedsift.pipeline.sampling import Sampler
from feedsift.pipeline.step import Pipeline
from feedsift.registry.live import LiveModel
from feedsift.settings import Settings, load_settings
from feedsift.settings.stream import Sampling
from feedsift.transport.scanner import Scanner
from feedsift.transport.topics import KEY_ROOM, batch_limit

SCORING_SETTINGS = ("inputs", "schema_registry", "policy", "model")


def reloaded(settings: Settings) -> Settings:
    """The same deployment, with what the settings file now says about reading and scoring posts.

    A long-running console needs this for a replay, which usually follows a fix to that file.
    """
    current = load_settings(home=settings.home)
    return settings.model_copy(update={name: getattr(current, name) for name in SCORING_SETTINGS})


def live_pipeline(settings: Settings) -> Pipeline:
    """Raises if the live model cannot be loaded, where a worker would keep an older one."""
    with LiveModel(settings) as live:
        if live.refused:
            raise FeedsiftError(f"cannot load what is live, so nothing was scored: {live.refused}")
        return live.pipeline


def router(settings: Settings) -> Router:
    """It draws no random sample, since the workers already drew one from these posts."""
    sampler = Sampler(Sampling(rate=0, floor_per_minute=0))
    return Router(sampler, batch_limit(settings, OUTPUTS) - KEY_ROOM)


def latest_records(scanner: Scanner, topics: Sequence[str], about: int) -> Iterator[list[Any]]:
    """The last records of these topics in batches, an equal number from each partition."""
    stretches = [one for one in scanner.stored(topics) if one.start < one.end]
    for stretch in stretches:
        count = max(ceil(about / len(stretches)), 2)  # the last offset may be a transaction marker
        yield from scanner.read(stretch._replace(start=max(stretch.start, stretch.end - count)))
