"""Puts the posts of files on the stream."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from itertools import chain
from pathlib import Path

from anyio.from_thread import start_blocking_portal

from feedsift.connectors.files.ids import Ids
from feedsift.connectors.files.rows import Rows
from feedsift.errors import Unavailable
from feedsift.pipeline.decode import check_post
from feedsift.schema import MAX_POST_BYTES
from feedsift.settings import Settings
from feedsift.settings.stream import TopicRole
from feedsift.transport.batch_limits import BatchLimits
from feedsift.transport.disk_space import disk_shortage, explained, is_too_large, is_topic_closed
from feedsift.transport.publisher import Column, Publisher
from feedsift.transport.topics import KEY_ROOM, ensure_topics

IN_FLIGHT = 6  # batches that Kafka has not acknowledged yet
PATIENCE_S = 60  # for workers to make room
Batches = Iterable[tuple[Path | str, Rows]]
Write = tuple[TopicRole, Column, Column]


def send_batches(settings: Settings, batches: Batches, warn: Callable[[str], None]) -> int:
    """Return the number of posts, once Kafka has acknowledged them all."""
    ensure_topics(settings, ("posts",))
    limits = BatchLimits(settings)
    sender, writes = _Sender(settings), _writes(settings, batches, limits)
    stalled_at, sent_by_then = 0.0, None
    while True:
        try:
            return sender.send(writes, limits.of("posts"))
        except Unavailable as error:
            if is_too_large(error) and limits.lower("posts"):
                continue
            cause = explained(settings, error)
            waits = is_topic_closed(settings, error) and not disk_shortage(settings)
            if waits and sent_by_then is None:
                warn(f"waiting: {cause}")
            if sent_by_then != sender.acknowledged:
                stalled_at, sent_by_then = time.monotonic(), sender.acknowledged
            if not waits or time.monotonic() - stalled_at > PATIENCE_S:
                raise Unavailable(
                    f"{cause}. Only the first {sender.acknowledged:,} posts are sure to have "
                    "arrived; sent again, they keep their ids"
                ) from error
            time.sleep(1)


class _Sender:
    def __init__(self, settings: Settings) -> None:
        self.acknowledged = 0
        self._settings = settings
        self._unacknowledged: deque[Write] = deque()  # after a failure, these are sent again

    def send(self, writes: Iterator[Write], batch_bytes: int) -> int:
        deliveries: deque[Future[None]] = deque()
        # The publisher gets a thread of its own, since reading a pipe may block indefinitely.
        with (
            start_blocking_portal() as portal,
            portal.wrap_async_context_manager(
                Publisher(self._settings, batch_bytes=batch_bytes)
            ) as publisher,
        ):
            for write in chain(list(self._unacknowledged), self._tracked(writes)):
                deliveries.append(portal.start_task_soon(publisher.publish, *write))
                self._wait(deliveries, IN_FLIGHT)
            self._wait(deliveries, 0)
        return self.acknowledged

    def _tracked(self, writes: Iterator[Write]) -> Iterator[Write]:
        for write in writes:
            self._unacknowledged.append(write)
            yield write

    def _wait(self, deliveries: deque[Future[None]], remaining: int) -> None:
        while len(deliveries) > remaining or (deliveries and deliveries[0].done()):
            deliveries.popleft().result()
            role, keys, _ = self._unacknowledged.popleft()
            self.acknowledged += len(keys) if role == "posts" else 0


def _writes(settings: Settings, batches: Batches, limits: BatchLimits) -> Iterator[Write]:
    ids = None
    has_review = False
    for path, rows in batches:
        if ids is None or ids.path != path:
            ids = Ids(path)
        if rows.posts:
            yield "posts", *_keyed_posts(rows, ids, limits)
        if rows.deleted:  # a tombstone takes the post out of the review pool
            if not has_review:
                ensure_topics(settings, ("review",))
                has_review = True
            yield "review", list(map(str.encode, rows.deleted)), [None] * len(rows.deleted)


def _keyed_posts(rows: Rows, ids: Ids, limits: BatchLimits) -> tuple[Column, Column]:
    batch = rows.decode(lambda position: "")
    if all(batch.ids) and max(map(len, rows.posts)) + KEY_ROOM <= limits.of("posts"):
        return batch.keys, batch.records
    keys, posts = [], []
    for position, post_id, post in zip(batch.positions, batch.ids, batch.records, strict=True):
        if not post_id:
            post_id, post = ids.name(post)
        key = post_id.encode()
        if len(post) > MAX_POST_BYTES:
            rows.reject(rows.lines[position], f"with its id, {check_post(post)}")
        elif reason := limits.oversize("posts", key, post):
            rows.reject(rows.lines[position], reason)
        else:
            keys.append(key)
            posts.append(post)
    return keys, posts
