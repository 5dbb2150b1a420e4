"""The `labels` topic, and the index of it that Redis keeps. The index holds no text."""

import threading
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, NamedTuple

import msgspec
from redis.exceptions import LockError, WatchError

from feedsift.learning.records import Label, Sampled, decode_label
from feedsift.learning.services import Services
from feedsift.learning.standings import Standing
from feedsift.times import now_ms

LOCK_S = 5
_PAGE = 200
_NEARBY = 500  # records this close together are cheaper to read through than to seek


class Change(NamedTuple):
    offset: int
    id: str
    label: Label | None  # None once it is erased


class Draft(NamedTuple):
    """What a writer builds on: the labels that it asked for, as of `position`."""

    earlier: dict[str, Label]
    position: int
    at: int  # later than every record so far, whatever the machines' clocks say


class LabelLog:
    """Only the first partition is used, so that labels have one order."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._prefix = services.settings.key("labels", "")
        self._turn = threading.Lock()

    def end(self) -> int:
        return self._services.broker.ends("labels")[0]

    def changes(self, position: int, end: int) -> Iterator[tuple[int, list[Change]]]:
        """Batches of records up to at least `end`, each with the position that follows it."""
        while position < end:
            position, changes = self._read(position)
            yield position, changes

    def catch_up(self) -> int:
        """Index all that Kafka has: after a write, a writer's crash or the loss of Redis."""
        end = self.end()
        while (position := self._position()) < end:
            self._index(position, *self._read(position))
        if position > end and position > self.end():  # the topic was made anew
            with self._services.redis() as redis:
                redis.unlink(*redis.scan_iter(f"{self._prefix}*", count=1000))
            return self.catch_up()
        return position

    @contextmanager
    def writing(self, ids: Sequence[str]) -> Iterator[Draft]:
        """Writers take turns. Should the lock fail them, `write` still loses nothing."""
        with self._turn, self._services.redis() as redis:
            lock = redis.lock(f"{self._prefix}lock", LOCK_S, 0.005, blocking_timeout=2 * LOCK_S)
            lock.acquire()
            try:
                yield self.look_up(ids)
            finally:
                with suppress(LockError):
                    lock.release()

    def write(self, draft: Draft, labels: Mapping[str, Label | None]) -> None:
        """Returns once Kafka has the records, and they hold the answers of any rival writer."""
        position, pending = draft.position, dict(labels)
        while pending:
            values = [msgspec.json.encode(one) if one else None for one in pending.values()]
            self._services.broker.publish("labels", [key.encode() for key in pending], values)
            start, position = position, self.end()
            if position - start == len(pending):
                offsets = range(start, position)
                self._index(start, position, list(map(Change, offsets, pending, pending.values())))
                return
            pending = self._overwritten(pending, start, position)
        self.catch_up()

    def look_up(self, ids: Sequence[str]) -> Draft:
        while True:
            reached = self.catch_up()
            with self._services.redis() as redis, redis.pipeline() as pipe:
                pipe.mget(f"{self._prefix}position", f"{self._prefix}clock")
                pipe.zmscore(f"{self._prefix}order", list(ids) or [""])
                (position, clock), offsets = pipe.execute()
            if int(position or 0) >= reached:  # else Redis was wiped just now
                found = self._fetch([int(offset) for offset in offsets if offset is not None])
                return Draft(found, int(position or 0), max(now_ms(), int(clock or 0) + 1))

    def latest(
        self, moderator: str | None, before: int | None, limit: int
    ) -> list[tuple[str, int]]:
        """The ids and offsets of labels, the most recently changed first."""
        self.catch_up()
        key = f"{self._prefix}order" if moderator is None else f"{self._prefix}by:{moderator}"
        highest = "+inf" if before is None else f"({before}"
        with self._services.redis() as redis:
            found: Any = redis.zrevrangebyscore(key, highest, "-inf", 0, limit, withscores=True)
        return [(name.decode(), int(offset)) for name, offset in found]

    def count(self) -> int:
        self.catch_up()
        with self._services.redis() as redis:
            return redis.zcard(f"{self._prefix}order") - redis.scard(self._undone)

    def standings(self, campaigns: Collection[str]) -> dict[str, dict[str, Standing]]:
        """For those campaigns that have labels which settle them: each label, by its post."""
        with self._services.redis() as redis, redis.pipeline(transaction=False) as pipe:
            names = list(campaigns)
            marks: Any = redis.zmscore(f"{self._prefix}campaigns", names or [""])
            answered = [name for name, mark in zip(names, marks, strict=False) if mark]
            for name in answered:
                pipe.hgetall(f"{self._prefix}campaign:{name}")
            return {
                name: {key.decode(): _decode_standing(raw) for key, raw in found.items()}
                for name, found in zip(answered, pipe.execute(), strict=True)
                if found
            }

    def settling(self) -> Iterator[list[Label]]:
        """The labels whose answers still settle their campaigns, a page at a time, oldest first."""
        self.catch_up()
        with self._services.redis() as redis:
            found: Any = redis.zrange(f"{self._prefix}campaigns", 0, -1)
        for start in range(0, len(found), _PAGE):
            standings = self.standings([name.decode() for name in found[start : start + _PAGE]])
            ids = [name for posts in standings.values() for name in islice(posts, _PAGE)]
            yield list(self.look_up(ids).earlier.values())

    def sampled(self) -> list[Sampled]:
        self.catch_up()
        with self._services.redis() as redis:
            found: Any = redis.hvals(f"{self._prefix}sampled")
        return [msgspec.json.decode(raw, type=Sampled) for raw in found]

    @property
    def _undone(self) -> str:
        return f"{self._prefix}undone"

    def _position(self) -> int:
        with self._services.redis() as redis:
            position: Any = redis.get(f"{self._prefix}position")
        return int(position or 0)

    def _read(self, position: int, most: int | None = None) -> tuple[int, list[Change]]:
        records, reached = self._services.broker.read("labels", {0: position}, most)
        changes = []
        for record in records:
            if record.value is None:
                name = (record.key or b"").decode(errors="replace")
                changes.append(Change(record.offset, name, None))
            elif label := decode_label(record.value):
                changes.append(Change(record.offset, label.id, label))
        return reached[0], changes

    def _fetch(self, offsets: Iterable[int]) -> dict[str, Label]:
        wanted = set(offsets)
        ordered, at = sorted(wanted), 0
        found: dict[str, Label] = {}
        while at < len(ordered):
            last = ordered[bisect_right(ordered, ordered[at] + _NEARBY) - 1]
            position, changes = self._read(ordered[at], last - ordered[at] + 1)
            found |= {one.id: one.label for one in changes if one.label and one.offset in wanted}
            at = bisect_right(ordered, position - 1)
        return found

    def _overwritten(
        self, written: Mapping[str, Label | None], start: int, end: int
    ) -> dict[str, Label | None]:
        """The labels whose last record lacks answers that came in between."""
        complete: dict[str, Label] = {}
        last: dict[str, Label | None] = {}
        for _, changes in self.changes(start, end):
            for _, name, label in changes:
                if name in written:
                    last[name] = label
                    if label:
                        complete[name] = label.merged(complete.get(name, label))
        return {name: complete[name] for name, one in last.items() if one and one != complete[name]}

    def _index(self, start: int, position: int, changes: list[Change]) -> None:
        """Does nothing if another process got there first."""
        key = f"{self._prefix}position"
        with self._services.redis() as redis, redis.pipeline() as pipe, suppress(WatchError):
            pipe.watch(key)
            stored: Any = pipe.mget(key, f"{self._prefix}clock")
            if int(stored[0] or 0) != start:
                return
            times = [change.label.written_at for change in changes if change.label]
            pipe.multi()
            pipe.mset({key: position, f"{self._prefix}clock": max([int(stored[1] or 0), *times])})
            latest = {change.id: change for change in changes}.values()
            self._index_posts(pipe, latest)
            self._index_campaigns(pipe, changes)
            pipe.execute()

    def _index_posts(self, pipe: Any, changes: Collection[Change]) -> None:
        orders: defaultdict[str, dict[str, int]] = defaultdict(dict)
        if changes:
            pipe.srem(self._undone, *(change.id for change in changes))
        for offset, name, label in changes:
            sampled = label and label.sampled()
            if sampled:
                pipe.hset(f"{self._prefix}sampled", name, msgspec.json.encode(sampled))
            elif label is None or label.verdict:
                pipe.hdel(f"{self._prefix}sampled", name)
            if label is None:
                pipe.zrem(f"{self._prefix}order", name)
                continue
            if not label.standing:
                pipe.sadd(self._undone, name)
            orders["order"][name] = offset
            for answer in label.answers:
                orders[f"by:{answer.by}"][name] = offset
        for key, offsets in orders.items():
            pipe.zadd(f"{self._prefix}{key}", offsets)

    def _index_campaigns(self, pipe: Any, changes: list[Change]) -> None:
        # A post that an answer settled may itself be kept for as long again.
        kept_ms = 2 * self._services.settings.learning.keep_ms
        oldest = now_ms() - kept_ms
        for offset, name, label in changes:
            if label and label.settles and label.written_at > oldest:
                for campaign in filter(None, (label.replaces, label.campaign)):
                    standing = Standing.of(label, offset, stands=campaign == label.campaign)
                    key = f"{self._prefix}campaign:{campaign}"
                    pipe.hset(key, name, msgspec.json.encode(standing))
                    pipe.pexpireat(key, label.written_at + kept_ms)
                    pipe.zadd(f"{self._prefix}campaigns", {campaign: label.written_at})
        pipe.zremrangebyscore(f"{self._prefix}campaigns", "-inf", oldest)


_decode_standing = msgspec.json.Decoder(Standing).decode
