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
from feedsift.schema import MAX_ID_LENGTH, MAX_POST_BYTES
from feedsift.settings import Settings
from feedsift.settings.stream import TopicRole
from feedsift.transport.disk_space import disk_shortage, explained, is_turned_away
from feedsift.transport.publisher import Column, Publisher
from feedsift.transport.topics import batch_limit, ensure_topics

IN_FLIGHT = 6  # batches that Kafka has not acknowledged yet
PATIENCE_S = 60  # for workers to make room
Batches = Iterable[tuple[Path | str, Rows]]
Load = tuple[TopicRole, Column, Column]


def send_batches(settings: Settings, batches: Batches, warn: Callable[[str], None]) -> int:
    """Return the number of posts, once Kafka has acknowledged them all."""
    ensure_topics(settings, ("posts",))
    sender, loads = _Sender(settings), _records(settings, batches)
    refused_at, sent_by_then = 0.0, None
    while True:
        try:
            return sender.send(loads)
        except Unavailable as error:
            cause = explained(settings, error)
            waits = is_turned_away(settings, error) and not disk_shortage(settings)
            if waits and sent_by_then is None:
                warn(f"waiting: {cause}")
            if sent_by_then != sender.acknowledged:
                refused_at, sent_by_then = time.monotonic(), sender.acknowledged
            if not waits or time.monotonic() - refused_at > PATIENCE_S:
                raise Unavailable(
                    f"{cause}. Only the first {sender.acknowledged:,} posts are sure to have "
                    "arrived; sent again, they keep their ids"
                ) from error
            time.sleep(1)


class _Sender:
    def __init__(self, settings: Settings) -> None:
        self.acknowledged = 0
        self._settings = settings
        self._unsure: deque[Load] = deque()  # after a failure, these are sent again

    def send(self, loads: Iterator[Load]) -> int:
        deliveries: deque[Future[None]] = deque()
        limit = batch_limit(self._settings, ("posts",))
        # The publisher gets a thread of its own, since reading may block for as long as it likes.
        with (
            start_blocking_portal() as portal,
            portal.wrap_async_context_manager(
                Publisher(self._settings, batch_bytes=limit)
            ) as publisher,
        ):
            for role, keys, values in chain(list(self._unsure), self._noted(loads)):
                deliveries.append(portal.start_task_soon(publisher.publish, role, keys, values))
                self._wait(deliveries, IN_FLIGHT)
            self._wait(deliveries, 0)
        return self.acknowledged

    def _noted(self, loads: Iterator[Load]) -> Iterator[Load]:
        for load in loads:
            self._unsure.append(load)
            yield load

    def _wait(self, deliveries: deque[Future[None]], remaining: int) -> None:
        while len(deliveries) > remaining or (deliveries and deliveries[0].done()):
            deliveries.popleft().result()
            role, keys, _ = self._unsure.popleft()
            self.acknowledged += len(keys) if role == "posts" else 0


def _records(settings: Settings, batches: Batches) -> Iterator[Load]:
    ids = None
    has_review = False
    for path, rows in batches:
        if ids is None or ids.path != path:
            ids = Ids(path)
        if rows.posts:
            yield "posts", *_keyed_posts(rows, ids)
        if rows.deleted:  # a tombstone takes the post out of the review pool
            if not has_review:
                ensure_topics(settings, ("review",))
                has_review = True
            yield "review", list(map(str.encode, rows.deleted)), [None] * len(rows.deleted)


def _keyed_posts(rows: Rows, ids: Ids) -> tuple[Column, Column]:
    batch = rows.decode(lambda position: "")
    chats = batch.column("conversation")
    if all(batch.ids) and chats.count(None) == len(chats):
        return list(map(str.encode, batch.ids)), batch.records
    keys, posts = [], []
    for position, post_id, post, chat in zip(
        batch.positions, batch.ids, batch.records, chats, strict=True
    ):
        if not post_id:
            post_id, post = ids.name(post)
        if len(post) > MAX_POST_BYTES:
            rows.reject(rows.lines[position], f"with its id, {check_post(post)}")
        else:  # a conversation's turns must reach one worker, in order
            keys.append((post_id if chat in (None, "") else str(chat)[:MAX_ID_LENGTH]).encode())
            posts.append(post)
    return keys, posts
