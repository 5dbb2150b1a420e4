"""A connector's write buffer. Whatever is added during one write to Kafka goes out in the next."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from typing import Self

import msgspec

from feedsift.connectors.changes import Change
from feedsift.connectors.health import Health
from feedsift.connectors.retrying import Backoff
from feedsift.errors import Unavailable
from feedsift.pipeline.dead import dead_letter
from feedsift.pipeline.decode import Batch, decode
from feedsift.pipeline.outputs import within_limit
from feedsift.schema import MAX_ID_LENGTH, Post
from feedsift.settings import Settings
from feedsift.settings.stream import TopicRole
from feedsift.transport.batch_limits import BatchLimits
from feedsift.transport.disk_space import explained, is_too_large
from feedsift.transport.publisher import Column, Publisher
from feedsift.transport.topics import KEY_ROOM

MAX_BYTES = 4 * 1024 * 1024  # pending; as much again may be in flight
RECORD_OVERHEAD = 64
SHUTDOWN_S = 3
LONGEST_PAUSE_S = 5
_ROLES: tuple[TopicRole, ...] = ("posts", "review", "dead")


@dataclass
class _Buffer:
    posts: list[bytes] = field(default_factory=list)
    reports: dict[bytes, bytes] = field(default_factory=dict)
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
        self._pending = _Buffer()
        self._sending = _Buffer()
        self._sending.delivered.set()
        self._has_work = asyncio.Event()
        self._clients = AsyncExitStack()
        self._publisher: Publisher | None = None
        self._limits = BatchLimits(settings)

    async def __aenter__(self) -> Self:
        self.sender = asyncio.create_task(self._send_for_ever())
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.delivered_within(SHUTDOWN_S)
        self.sender.cancel()
        try:
            with suppress(asyncio.CancelledError):
                await self.sender
        finally:
            await self._clients.aclose()

    @property
    def full(self) -> bool:
        return self._pending.size >= MAX_BYTES

    def put(self, post: Post) -> None:
        self._add(self._pending.posts, self._encode(post))

    def apply(self, change: Change) -> None:
        if change.post is not None:
            self.put(change.post)
        elif change.deleted and len(change.deleted) <= MAX_ID_LENGTH:
            self._add(self._pending.deleted, change.deleted.encode())

    def checked(self, posts: list[bytes]) -> Batch:
        """The valid posts. The others go to `dead`."""
        return self._checked(posts, self.put_dead)

    def report(self, keys: list[bytes], verdicts: list[bytes]) -> None:
        """Send the verdicts of reported posts to `review`."""
        self._pending.reports.update(zip(keys, verdicts, strict=True))
        self._grow(sum(map(len, verdicts)))

    def put_dead(self, letter: bytes) -> None:
        self._add(self._pending.dead, letter)

    def refuse(self, raw: bytes, reason: str) -> None:
        """Send something from the source that is not a post to `dead`."""
        self.put_dead(self._letter(raw, reason))

    async def wait_for_space(self) -> None:
        while self.full:
            await self._sending.delivered.wait()
            await asyncio.sleep(0)  # lets the sender take the next buffer

    async def delivered(self) -> None:
        """Return once Kafka has everything that was given before this call."""
        await (self._pending if self._pending.size else self._sending).delivered.wait()

    async def delivered_within(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.delivered()
                return True
        return False

    def _add(self, records: list[bytes], record: bytes) -> None:
        records.append(record)
        self._grow(len(record))

    def _grow(self, size: int) -> None:
        self._pending.size += size + RECORD_OVERHEAD
        self._has_work.set()

    def _checked(self, posts: list[bytes], put_dead: Callable[[bytes], None]) -> Batch:
        batch = decode(posts, str)
        for at, reason in batch.rejected:
            put_dead(self._letter(posts[at], reason))
        return batch

    def _letter(self, raw: bytes, reason: str) -> bytes:
        self._health.warn("dead", f"an event goes to {self._settings.topic('dead')}: {reason}")
        return dead_letter(self._health.part, -1, -1, reason, raw)  # it was never in a topic

    async def _send_for_ever(self) -> None:
        while True:
            await self._has_work.wait()
            self._has_work.clear()
            self._sending, self._pending = self._pending, _Buffer()
            await self._send(self._sending)
            self._sending.delivered.set()

    async def _send(self, buffer: _Buffer) -> None:
        batch = self._checked(buffer.posts, buffer.dead.append)
        await self._publish("posts", "posts", batch.keys, batch.records)
        await self._publish(
            "review", "reports", list(buffer.reports), list(buffer.reports.values())
        )
        await self._publish("review", "deleted", buffer.deleted, [None] * len(buffer.deleted))
        await self._publish("dead", "dead", [None] * len(buffer.dead), buffer.dead)

    async def _publish(self, role: TopicRole, what: str, keys: Column, values: Column) -> None:
        backoff, was_too_large = Backoff(LONGEST_PAUSE_S), False
        while values:
            try:
                if was_too_large:
                    await asyncio.to_thread(self._limits.lower, role)
                publisher = self._publisher or await self._connect()
                keys, values = self._fitted(role, keys, values)
                await publisher.publish(role, keys, values)
            except Unavailable as error:
                why, was_too_large = str(explained(self._settings, error)), is_too_large(error)
                self._health.warn("kafka", f"{why}; trying again")
                self._health.fault("kafka", why)
                self._publisher = None  # a private Kafka may come back on another port
                await self._clients.aclose()
                await backoff.wait()
            else:
                self._health.fault("kafka", None)
                self._health.count(what, len(values))
                return

    async def _connect(self) -> Publisher:
        limits = [await asyncio.to_thread(self._limits.of, role) for role in _ROLES]
        publisher = Publisher(self._settings, batch_bytes=min(limits))
        self._publisher = await self._clients.enter_async_context(publisher)
        return publisher

    def _fitted(self, role: TopicRole, keys: Column, values: Column) -> tuple[Column, Column]:
        """Shorten or dead-letter each record over the topic's limit, which would block the rest."""
        if max(map(len, filter(None, values)), default=0) + KEY_ROOM <= self._limits.of(role):
            return keys, values
        fitted: list[tuple[bytes | None, bytes | None]] = []
        for key, value in zip(keys, values, strict=True):
            if value is None or not (reason := self._limits.oversize(role, key, value)):
                fitted.append((key, value))
            elif role == "posts":
                self._sending.dead.append(self._letter(value, reason))
            elif role == "dead":
                fitted.append((key, _shortened(value, self._limits.room(role, key))))
            else:
                fitted.append((key, within_limit([value], self._limits.room(role, key))[0]))
        return [key for key, _ in fitted], [value for _, value in fitted]


def _shortened(letter: bytes, room: int) -> bytes:
    fields = msgspec.json.decode(letter) | {"truncated": True}
    room -= len(msgspec.json.encode(fields | {"raw_base64": ""}))
    kept = fields["raw_base64"][: max(room, 0) // 4 * 4]
    return msgspec.json.encode(fields | {"raw_base64": kept})
