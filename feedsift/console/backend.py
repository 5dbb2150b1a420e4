"""The services that the routes use, and how a route waits for them."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated, ParamSpec, TypeVar, cast

from anyio import to_thread
from fastapi import Depends, Request

from feedsift.console.access.keyring import Keyring
from feedsift.console.token_sync import TokenSync
from feedsift.errors import Unavailable
from feedsift.health.presence import Presence
from feedsift.pipeline.shape import Shape
from feedsift.registry.live import LiveModel
from feedsift.review.answering import Labels
from feedsift.review.entity_answers import EntityAnswers
from feedsift.review.lookup import Lookup
from feedsift.review.pool import Pool
from feedsift.settings import Settings
from feedsift.transport.broker import Broker
from feedsift.transport.disk_space import explained

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Backend:
    settings: Settings
    presence: Presence
    keyring: Keyring
    live: LiveModel
    token_sync: TokenSync
    pool: Pool
    lookup: Lookup
    labels: Labels
    intake: Broker  # for posts alone, so that a flood of them delays no label

    @cached_property
    def entities(self) -> EntityAnswers:
        return EntityAnswers(self.labels)

    @cached_property
    def shapes(self) -> dict[str, Shape]:
        """For each input topic, how its JSON records map to posts."""
        return {e.topic: Shape(e.fields, e.source, e.id_prefix) for e in self.settings.inputs}

    async def call(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run blocking work in a thread. Raises `Unavailable` as soon as Kafka is down."""
        try:
            return await self._while_kafka_answers(partial(work, *args, **kwargs))
        except Unavailable as error:
            raise explained(self.settings, error) from error

    async def _while_kafka_answers(self, work: Callable[[], T]) -> T:
        self.token_sync.require_kafka()
        task = asyncio.ensure_future(to_thread.run_sync(work, abandon_on_cancel=True))
        try:
            while not (await asyncio.wait([task], timeout=0.25))[0]:
                self.token_sync.require_kafka()
            return task.result()
        finally:
            task.cancel()


@contextmanager
def open_backend(settings: Settings) -> Iterator[Backend]:
    """Loads the model. Kafka and Redis need not be up."""
    keyring = Keyring(settings)
    with (
        Presence(settings, "console") as presence,
        TokenSync(settings, keyring.tokens, presence) as token_sync,
        LiveModel(settings) as live,
        Pool(settings) as pool,
        closing(Broker(settings)) as intake,
    ):
        token_sync.wait_for_tokens()
        lookup, labels = Lookup(pool.services), Labels(pool.services)
        yield Backend(settings, presence, keyring, live, token_sync, pool, lookup, labels, intake)


async def _backend(request: Request) -> Backend:
    return cast(Backend, request.app.state.backend)


WithBackend = Annotated[Backend, Depends(_backend)]
