"""What a connector has for Kafka. All that gathers during one write goes out in the next."""

import asyncio
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from typing import Self

import msgspec

from feedsift.connectors.changes import Change
from feedsift.connectors.health import Health
from feedsift.connectors.retrying import Backoff
from feedsift.errors import Unavailable
from feedsift.pipeline.dead import dead_letter
from feedsift.pipeline.decode import decode
from feedsift.schema import MAX_ID_LENGTH, Post
from feedsift.settings import Settings
from feedsift.settings.stream import TopicRole
from feedsift.transport.disk_space import explained
from feedsift.transport.publisher import Column, Publisher

MAX_BYTES = 4 * 1024 * 1024  # waiting, beside as much again on its way
RECORD_OVERHEAD = 64
FAREWELL_S = 3
LONGEST_PAUSE_S = 5


@dataclass
class _Load:
    posts: list[bytes] = field(default_factory=list)
    deleted: list[bytes] = field(default_factory=list)
    dead: list[bytes] = field(default_factory=list)
    size: int = 0
    delivered: asyncio.Event = field(default_factory=asyncio.Event)


class Outbox:
    """Keeps what it is given until Kafka has it, however long that takes.

    Callers bound its memory: while it is `full` they `wait_for_space`, or turn work away.
    """

    def __init__(self, settings: Settings, health: Health) -> None:
        self._settings = settings
        self._health = health
        self._encode = msgspec.json.Encoder().encode
        self._gathering = _Load()
        self._sending = _Load()
        self._sending.delivered.set()
        self._has_work = asyncio.Event()
        self._clients = AsyncExitStack()
        self._publisher: Publisher | None = None

    async def __aenter__(self) -> Self:
        self.sender = asyncio.create_task(self._send_for_ever())
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.delivered_within(FAREWELL_S)
        self.sender.cancel()
        try:
            with suppress(asyncio.CancelledError):
                await self.sender
        finally:
            await self._clients.aclose()

    @property
    def full(self) -> bool:
        return self._gathering.size >= MAX_BYTES

    def put(self, post: Post) -> None:
        self._add(self._gathering.posts, self._encode(post))

    def apply(self, change: Change) -> None:
        if change.post is not None:
            self.put(change.post)
        elif change.deleted and len(change.deleted) <= MAX_ID_LENGTH:
            self._add(self._gathering.deleted, change.deleted.encode())

    def bury(self, letter: bytes) -> None:
        """Send a dead letter."""
        self._add(self._gathering.dead, letter)

    def refuse(self, raw: bytes, reason: str) -> None:
        """Send something from the source that is no post to `dead`."""
        self.bury(self._letter(raw, reason))

    async def wait_for_space(self) -> None:
        while self.full:
            await self._sending.delivered.wait()
            await asyncio.sleep(0)  # lets the sender take the next load

    async def delivered(self) -> None:
        """Return once Kafka has everything that was given before this call."""
        await (self._gathering if self._gathering.size else self._sending).delivered.wait()

    async def delivered_within(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.delivered()
                return True
        return False

    def _add(self, records: list[bytes], record: bytes) -> None:
        records.append(record)
        self._gathering.size += len(record) + RECORD_OVERHEAD
        self._has_work.set()

    def _letter(self, raw: bytes, reason: str) -> bytes:
        self._health.warn("dead", f"an event goes to {self._settings.topic('dead')}: {reason}")
        return dead_letter(self._health.part, -1, -1, reason, raw)  # it was never in a topic

    async def _send_for_ever(self) -> None:
        while True:
            await self._has_work.wait()
            self._has_work.clear()
            self._sending, self._gathering = self._gathering, _Load()
            await self._send(self._sending)
            self._sending.delivered.set()

    async def _send(self, load: _Load) -> None:
        # The worker's own check: what it would refuse, Kafka might too, and for ever.
        batch = decode(load.posts, str)
        load.dead += [self._letter(load.posts[at], reason) for at, reason in batch.rejected]
        await self._publish("posts", [post_id.encode() for post_id in batch.ids], batch.records)
        await self._publish("review", load.deleted, [None] * len(load.deleted))
        await self._publish("dead", [None] * len(load.dead), load.dead)

    async def _publish(self, role: TopicRole, keys: Column, values: Column) -> None:
        if not values:
            return
        backoff = Backoff(LONGEST_PAUSE_S)
        while True:
            try:
                if self._publisher is None:
                    publisher = Publisher(self._settings)
                    self._publisher = await self._clients.enter_async_context(publisher)
                await self._publisher.publish(role, keys, values)
            except Unavailable as error:
                self._health.warn("kafka", f"{explained(self._settings, error)}; trying again")
                self._publisher = None  # a private Kafka may come back on another port
                await self._clients.aclose()
                await backoff.wait()
            else:
                self._health.count("deleted" if role == "review" else role, len(values))
                return
