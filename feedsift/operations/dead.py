"""Lists dead letters, and serves them again."""

import re
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from hashlib import blake2b
from heapq import merge
from typing import Any, NamedTuple, Self

import msgspec
from aiokafka import TopicPartition
from msgspec import Struct, field

from feedsift.errors import FeedsiftError
from feedsift.labels.erased import Erased, read_erased
from feedsift.operations.replayed import Replayed
from feedsift.operations.serving import live_pipeline, router
from feedsift.pipeline.decode import decode
from feedsift.pipeline.outputs import Router
from feedsift.pipeline.shape import Shape, value_at
from feedsift.pipeline.step import Pipeline
from feedsift.settings import Settings
from feedsift.settings.stream import PostField
from feedsift.transport.broker import Broker
from feedsift.transport.control import Control
from feedsift.transport.inputs import chunk_of, shapes
from feedsift.transport.leader import LeaderLock
from feedsift.transport.scanner import Scanner, Stretch
from feedsift.transport.topics import inputs

TIMEOUT_S = 10
STEP = 100  # letters that a page reads from a partition at a time
MOST_SEARCHED = 2000
START_BYTES = 400
MOST_REASONS = 20  # in a report; they may differ for every record
ERASED = "the post was erased"
_NAME = r"([0-9]{1,9}):([0-9]{1,19})"


class Letter(Struct):
    """`name` is its partition and offset in the dead topic; `start` is how its record begins."""

    name: str
    at: int
    origin: str
    reason: str
    start: str
    truncated: bool
    replayed: bool


class Page(Struct):
    """`before` names the next page. The counts are of the whole topic."""

    letters: list[Letter]
    before: str | None
    total: int
    left: int  # not replayed


class Replay(Struct):
    replayed: int = 0
    left: Counter[str] = field(default_factory=Counter)

    def leave(self, reason: str) -> None:
        is_listed = reason in self.left or len(self.left) < MOST_REASONS
        self.left[reason if is_listed else "other reasons"] += 1


class _Stored(Struct):
    topic: str
    partition: int
    offset: int
    reason: str
    raw: bytes = field(name="raw_base64")
    truncated: bool = False

    @property
    def fingerprint(self) -> str:
        """Identifies the record, which gets a second letter if it is redelivered."""
        place = f"{self.topic}:{self.partition}:{self.offset}:".encode()
        return blake2b(place + self.raw[:START_BYTES], digest_size=12).hexdigest()


class _Original(NamedTuple):
    topic: str
    partition: int
    offset: int
    value: bytes | None
    timestamp: int
    fingerprint: str


class DeadLetters:
    """Any thread may use it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._scanner, self._broker = Scanner(settings, TIMEOUT_S), Broker(settings)
        self._control, self._replayed = Control(self._broker), Replayed(self._broker)
        self._inputs = {entry.topic: entry for entry in inputs(settings)}
        self._turn = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._turn:
            self._scanner.close()
            self._broker.close()
            self._replayed.close()

    @cached_property
    def _shapes(self) -> dict[str, Shape]:
        """Built on first use, so that a console starts even if `schema_registry` is unset."""
        return shapes(self._settings)

    def latest(self, count: int) -> list[Letter]:
        """The newest first, replayed or not."""
        return self.page(count).letters

    def page(
        self, limit: int, before: str | None = None, words: str = "", left_only: bool = False
    ) -> Page:
        """The newest letters that have all of `words` in their reason or origin.

        A search stops after `MOST_SEARCHED` letters, so a page may be short and still not the last.
        """
        wanted = words.casefold().split()
        with self._turn:
            stored, erased = self._stored(), self._erased()
            rest = {each.partition.partition: each for each in _before(before, stored)}
            streams = [self._backwards(each, left_only, erased) for each in rest.values()]
            letters: list[Letter] = []
            following = None
            for searched, letter in enumerate(merge(*streams, key=lambda x: x.at, reverse=True)):
                said = f"{letter.reason} {letter.origin}".casefold()
                matches = all(word in said for word in wanted)
                if (matches and len(letters) == limit) or searched >= max(limit, MOST_SEARCHED):
                    following = ",".join(f"{number}:{each.end}" for number, each in rest.items())
                    break
                letters += [letter] * matches
                number, offset = map(int, letter.name.split(":"))
                rest[number] = rest[number]._replace(end=offset)
            total = sum(each.end - each.start for each in stored)
            return Page(letters, following, total, sum(map(self._replayed.left, stored)))

    def choose(self, names: Sequence[str] | None) -> list[Stretch]:
        """Where the letters with these names are; with None, all of them."""
        with self._turn:
            stored = self._stored()
        return stored if names is None else [_named(name, stored) for name in names]

    def replay(self, pipeline: Pipeline, chosen: Sequence[Stretch]) -> Replay:
        """An input's record is served here, so that nothing is ever written to an input topic."""
        report, serving = Replay(), router(self._settings)
        with self._turn, LeaderLock(self._settings, "replay") as lock:
            lock.wait()  # two replays at once would both serve a letter
            for stretch in chosen:
                for batch in self._read(stretch):
                    for (topic, _), originals in self._recover(batch, report).items():
                        if topic in self._shapes:
                            self._serve(serving, pipeline, originals, report)
                        else:
                            self._flag_again(originals, report)
                    fingerprints = {record.offset: one.fingerprint for record, one, _ in batch}
                    self._replayed.check(stretch, fingerprints)
            for stored in self._stored():
                self._replayed.forget_before(stored)
        return report

    def _stored(self) -> list[Stretch]:
        return self._scanner.stored([self._settings.topic("dead")])

    def _erased(self) -> Erased:
        return read_erased(self._settings.prefix, self._control)

    def _read(self, stretch: Stretch) -> Iterator[list[tuple[Any, _Stored, bool]]]:
        """Each record with its letter, and whether that was replayed."""
        for records in self._scanner.read(stretch):
            pairs = [(record, _decoded(record)) for record in records]
            fingerprints = {record.offset: letter.fingerprint for record, letter in pairs}
            replayed = self._replayed.check(stretch, fingerprints)
            yield [(record, letter, record.offset in replayed) for record, letter in pairs]

    def _backwards(self, rest: Stretch, left_only: bool, erased: Erased) -> Iterator[Letter]:
        """One partition's letters, the newest first."""
        while (rest := self._replayed.trimmed(rest) if left_only else rest).start < rest.end:
            tail, letters = rest._replace(start=max(rest.start, rest.end - STEP)), []
            for batch in self._read(tail):
                pairs = zip(batch, self._legible([one for _, one, _ in batch]), strict=True)
                letters += [self._listed(*each, raw, erased) for each, raw in pairs]
            yield from (one for one in reversed(letters) if not (left_only and one.replayed))
            rest = rest._replace(end=tail.start)

    def _legible(self, letters: list[_Stored]) -> list[bytes]:
        """Each one's record, as JSON where its input's format allows."""
        records = [letter.raw for letter in letters]
        for topic in (topic for topic, entry in self._inputs.items() if entry.format):
            own = [at for at, letter in enumerate(letters) if letter.topic == topic]
            found: Sequence[bytes | None] = []
            try:
                if own and (unpack := self._shapes[topic].unpack):
                    found, _ = unpack([records[at] for at in own])
            except FeedsiftError as error:  # hide it: it may be a post that was erased
                found = [f"(not shown: {error})".encode()] * len(own)
            for at, record in zip(own, found, strict=True):
                records[at] = record or records[at]
        return records

    def _listed(
        self, record: Any, letter: _Stored, replayed: bool, raw: bytes, erased: Erased
    ) -> Letter:
        place = f" {letter.partition}:{letter.offset}" if letter.offset >= 0 else ""
        start = raw[:START_BYTES].decode(errors="backslashreplace")
        if self._mentions_erased(letter.topic, raw, record.timestamp, erased):
            start = f"({ERASED})"
        name, origin = f"{record.partition}:{record.offset}", letter.topic + place
        facts = (letter.reason[:START_BYTES], start, letter.truncated, replayed)
        return Letter(name, record.timestamp, origin, *facts)

    def _mentions_erased(self, topic: str, raw: bytes, at: int, erased: Erased) -> bool:
        with suppress(ValueError, RecursionError):
            fields = msgspec.json.decode(raw, type=dict)
            if entry := self._inputs.get(topic):
                names: tuple[PostField, ...] = ("id", "author", "created_at")
                own: dict[str, Any] = {
                    name: value_at(str(entry.fields.get(name, name)), fields) for name in names
                }
                return erased.covers(f"{entry.id_prefix}{own['id']}", own, at)
            post = fields["post"] if isinstance(fields.get("post"), dict) else fields
            return erased.covers(str(fields.get("id")), post, at)
        return False

    def _recover(
        self, batch: list[tuple[Any, _Stored, bool]], report: Replay
    ) -> dict[tuple[str, int], list[_Original]]:
        originals: dict[tuple[str, int], list[_Original]] = defaultdict(list)
        seen = set()
        for record, letter, replayed in batch:
            if replayed or letter.fingerprint in seen:
                report.leave("replayed before" if replayed else "a second letter for one record")
            elif letter.topic not in (*self._shapes, self._settings.topic("flagged")):
                report.leave("it came from no input topic, such as a connector's event")
            elif (value := self._reread(letter) if letter.truncated else letter.raw) is None:
                report.leave("the letter is cut short, and the record has expired")
            else:
                place = (letter.topic, letter.partition, letter.offset)
                original = _Original(*place, value, record.timestamp, letter.fingerprint)
                originals[place[:2]].append(original)
            seen.add(letter.fingerprint)
        return originals

    def _reread(self, letter: _Stored) -> bytes | None:
        partition = TopicPartition(letter.topic, letter.partition)
        for stored in self._scanner.stored([letter.topic]):
            if stored.partition == partition and stored.start <= letter.offset < stored.end:
                found, _ = self._scanner.fetch(Stretch(partition, letter.offset, letter.offset + 1))
                # A recreated topic has another record at that offset.
                values = (
                    each.value for each in found if (each.value or b"").startswith(letter.raw)
                )
                return next(values, None)
        return None

    def _serve(
        self, serving: Router, pipeline: Pipeline, originals: list[_Original], report: Replay
    ) -> None:
        shape, erased, chunk = self._shapes[originals[0].topic], self._erased(), chunk_of(originals)
        batch, wanted = decode(chunk.values, chunk.place, shape), []
        for _, reason in batch.rejected:
            report.leave(reason)
        for row, original in enumerate(originals[at] for at in batch.positions):
            if erased.covers(batch.ids[row], batch.post(row), original.timestamp):
                report.leave(ERASED)
            else:
                wanted.append(original)
        if not wanted:
            return
        outputs = serving.route(pipeline, chunk_of(wanted), shape)
        for value in outputs.records.pop("dead").values:
            report.leave(msgspec.json.decode(value)["reason"])
        for role, records in outputs.records.items():
            self._broker.publish(role, records.keys, records.values)
        served = [wanted[at] for each in outputs.verdicts for at in each.batch.positions]
        self._mark_replayed(served, report)

    def _flag_again(self, originals: list[_Original], report: Replay) -> None:
        """Republish verdicts that a webhook refused. They keep their `at`, so later ones win."""
        erased, keys, wanted = self._erased(), [], []
        for original in originals:
            try:
                verdict = msgspec.json.decode(original.value or b"", type=_Flag)
            except (ValueError, RecursionError):
                report.leave("the record is not a verdict")
                continue
            if erased.covers(verdict.id, verdict.post, verdict.at):
                report.leave(ERASED)
            else:
                keys.append(verdict.id.encode())
                wanted.append(original)
        self._broker.publish("flagged", keys, [original.value for original in wanted])
        self._mark_replayed(wanted, report)

    def _mark_replayed(self, originals: list[_Original], report: Replay) -> None:
        if originals:
            self._replayed.add([each.fingerprint for each in originals])
            report.replayed += len(originals)


class _Flag(Struct):
    id: str
    at: int
    post: dict[str, Any] = {}


def replay(settings: Settings, names: Sequence[str] | None) -> Replay:
    """Replay the named letters, or all, with the live model."""
    with DeadLetters(settings) as dead:
        chosen = dead.choose(names)
        return dead.replay(live_pipeline(settings), chosen)


def _decoded(record: Any) -> _Stored:
    try:
        return msgspec.json.decode(record.value or b"", type=_Stored)
    except (ValueError, RecursionError):
        place = (record.topic, record.partition, record.offset)
        return _Stored(*place, "the record is not a dead letter", record.value or b"")


def _before(cursor: str | None, stored: list[Stretch]) -> list[Stretch]:
    """What precedes a cursor, which has a `partition:offset` for each partition."""
    if not cursor:
        return stored
    if not re.fullmatch(rf"{_NAME}(,{_NAME})*", cursor):
        raise FeedsiftError("`before` must be the one that the previous page gave")
    ends = {int(number): int(offset) for number, offset in re.findall(_NAME, cursor)}
    return [
        each._replace(end=min(each.end, ends.get(each.partition.partition, 0))) for each in stored
    ]


def _named(name: str, every: list[Stretch]) -> Stretch:
    if found := re.fullmatch(_NAME, name):
        number, offset = map(int, found.groups())
        for stored in every:
            if stored.partition.partition == number and stored.start <= offset < stored.end:
                return Stretch(stored.partition, offset, offset + 1)
    raise FeedsiftError(f'no dead letter "{name}"; `feedsift dead list` gives names such as 0:17')
