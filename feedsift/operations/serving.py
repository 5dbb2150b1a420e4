"""Stored records, served as a worker would serve them."""

from feedsift.errors import FeedsiftError
from feedsift.pipeline.outputs import OUTPUTS, Router
from feedsift.pipeline.sampling import Sampler
from feedsift.pipeline.step import Pipeline
from feedsift.registry.live import LiveModel
from feedsift.settings import Settings
from feedsift.settings.stream import Sampling
from feedsift.transport.topics import KEY_ROOM, batch_limit


def live_pipeline(settings: Settings) -> Pipeline:
    """A worker would make do with an older model. A repair must not."""
    with LiveModel(settings) as live:
        if live.refused:
            raise FeedsiftError(f"cannot load what is live, so nothing was scored: {live.refused}")
        return live.pipeline


def router(settings: Settings) -> Router:
    """It draws no random sample: these posts have had their chance."""
    sampler = Sampler(Sampling(rate=0, floor_per_minute=0))
    return Router(sampler, batch_limit(settings, OUTPUTS) - KEY_ROOM)
