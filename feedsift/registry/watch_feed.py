"""How the watch table reaches each process that serves: a Redis stream of its changes.

The stream starts with a snapshot of the whole table, which may span several messages.
"""

import logging
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec
from redis import ResponseError

from feedsift.errors import FeedsiftError
from feedsift.pipeline.watch import Entry, WatchTable
from feedsift.settings import Settings
from feedsift.text.templates import templates_of
from feedsift.transport.redis import RedisConnection

log = logging.getLogger(__name__)

ENTRIES_AT_ONCE = 1000
WAIT_MS = 2000
RETRY_S = 1


class _Message(msgspec.Struct):
    entries: Sequence[Entry]
    opens_table: bool = False
    closes_table: bool = False


class WatchWriter(RedisConnection):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._key = settings.key("watch")
        self._last_id: bytes | None = None

    def is_current(self) -> bool:
        """Whether the stream ends with our last write. If not, `replace` must write it anew."""
        with self.connected() as redis:
            last: Any = redis.xrevrange(self._key, count=1)
        return bool(last) and last[0][0] == self._last_id

    def replace(self, entries: Sequence[Entry]) -> None:
        self._write(entries, whole=True)

    def purge(self) -> None:
        """Have Redis rewrite its append-only file, which holds every earlier table."""
        with self.connected() as redis, suppress(ResponseError):  # a managed one may refuse
            if redis.info("persistence").get("aof_enabled"):
                redis.bgrewriteaof()

    def update(self, entries: Sequence[Entry]) -> None:
        if self._last_id and entries:
            self._write(entries, whole=False)

    def _write(self, entries: Sequence[Entry], whole: bool) -> None:
        self._last_id, starts = None, range(0, len(entries) or 1, ENTRIES_AT_ONCE)
        with self.connected() as redis, redis.pipeline() as pipe:
            if whole:
                pipe.xtrim(self._key, 0, approximate=False)
            for start in starts:
                part = entries[start : start + ENTRIES_AT_ONCE]
                message = _Message(part, whole and not start, whole and start == starts[-1])
                pipe.xadd(self._key, {"m": msgspec.msgpack.encode(message)}, nomkstream=not whole)
            self._last_id = pipe.execute()[-1]


class WatchReader(RedisConnection):
    """While Redis is down, `table` keeps its last content."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.table = WatchTable()
        self._key = settings.key("watch")
        self._last_id = b"0"
        self._snapshot: list[Entry] | None = None

    def catch_up(self, wait_ms: int | None = None) -> None:
        with self.connected() as redis:
            found: Any = redis.xread({self._key: self._last_id}, block=wait_ms)
        for message_id, fields in found[0][1] if found else ():
            self._last_id = message_id
            self._take(msgspec.msgpack.decode(fields[b"m"], type=_Message))

    def follow(self, stop: threading.Event) -> None:
        while not stop.is_set():
            try:
                self.catch_up(WAIT_MS)
            except FeedsiftError:
                self._last_id = b"0"  # another Redis may number its messages lower
                stop.wait(RETRY_S)
            except Exception:
                log.exception("cannot read the watch table, so this one stays")
                stop.wait(RETRY_S)
        self.close()

    def _take(self, message: _Message) -> None:
        if message.entries:
            templates_of([""], [""])  # loads the compiled code here, and not within a batch
        if message.opens_table:
            self._snapshot = []
        if self._snapshot is None:
            self.table.update(message.entries)
            return
        self._snapshot += message.entries
        if message.closes_table:
            self.table.replace(self._snapshot)
            self._snapshot = None
