"""Records of an input topic in; what goes on each output topic out."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, repeat
from typing import Any, NamedTuple

import msgspec

from feedsift.pipeline.conversations import Conversations
from feedsift.pipeline.dead import dead_letter
from feedsift.pipeline.decode import TOMBSTONE, Batch, decode
from feedsift.pipeline.policy import FLAG
from feedsift.pipeline.sampling import Sampler
from feedsift.pipeline.shape import Shape, decode_whole
from feedsift.pipeline.step import Pipeline
from feedsift.pipeline.verdicts import Verdicts
from feedsift.schema import DELETED_AUTHOR, MAX_ID_LENGTH, Post
from feedsift.settings.stream import TopicRole

OUTPUTS: tuple[TopicRole, ...] = ("verdicts", "flagged", "review", "dead")


class Chunk(NamedTuple):
    """Consecutive records of one partition."""

    topic: str
    partition: int
    values: Sequence[bytes | None]
    offset_of: Callable[[int], int]  # by position; offsets may have gaps
    key_of: Callable[[int], bytes | None] = lambda position: None
    next_offset: int = 0  # past any transaction markers, so that lag reaches zero

    def place(self, position: int) -> str:
        """An id for a record that stays the same when it is delivered again."""
        return f"{self.topic}:{self.partition}:{self.offset_of(position)}"


class _Run:
    """Several chunks as one list of records."""

    def __init__(self, chunks: Sequence[Chunk]) -> None:
        self._chunks = chunks
        self._bounds = [0, *accumulate(len(chunk.values) for chunk in chunks)]
        each = [chunk.values for chunk in chunks]
        self.values = each[0] if len(each) == 1 else list(chain.from_iterable(each))

    def locate(self, position: int) -> tuple[Chunk, int]:
        index = bisect_right(self._bounds, position) - 1
        return self._chunks[index], position - self._bounds[index]

    def place(self, position: int) -> str:
        return Chunk.place(*self.locate(position))


class Records(NamedTuple):
    """What goes on one topic."""

    keys: list[bytes]
    values: list[Any]  # bytes, or None for a tombstone

    def add(self, keys: list[bytes], values: Sequence[bytes | None]) -> None:
        self.keys.extend(keys)
        self.values.extend(values)


@dataclass
class Outputs:
    chunks: Sequence[Chunk]  # of one input
    records: dict[TopicRole, Records]
    verdicts: list[Verdicts]


class Router:
    def __init__(self, sampler: Sampler, record_limit: int) -> None:
        """No output is larger than `record_limit` bytes: what would be is cut, and says so."""
        self._sampler = sampler
        self.record_limit = record_limit
        self._conversations = Conversations()

    def recall(self, chunk: Chunk, shape: Shape) -> None:
        """Remember the turns among records that were served earlier, or by another worker."""
        self._read(_Run([chunk]), shape)

    def route(
        self, pipeline: Pipeline, chunk: Chunk, shape: Shape, budget_s: float | None = None
    ) -> Outputs:
        """Every record of the chunk gets either a verdict or a dead letter."""
        return self.route_together(pipeline, [chunk], shape, budget_s)

    def route_together(
        self, pipeline: Pipeline, chunks: Sequence[Chunk], shape: Shape, budget_s: float | None
    ) -> Outputs:
        """Score the chunks as one batch, which spreads a batch's fixed cost and the deep model's
        budget over all of them."""
        run = _Run(chunks)
        batch, deleted = self._read(run, shape)
        outputs = Outputs(chunks, {role: Records([], []) for role in OUTPUTS}, [])
        failures = list(self._isolating(pipeline, batch, budget_s, outputs))
        outputs.records["review"].add(list(map(str.encode, deleted)), [None] * len(deleted))
        if dead := dict(sorted(batch.rejected + failures)):
            keys = [run.place(position).encode() for position in dead]
            letters = [self._dead_letter(*run.locate(at), reason) for at, reason in dead.items()]
            outputs.records["dead"].add(keys, letters)
        return outputs

    def _read(self, run: _Run, shape: Shape) -> tuple[Batch, list[str]]:
        """The posts, each with its conversation, and the ids that tombstones delete."""
        batch = decode(run.values, run.place, shape)
        tombstones = (at for at, reason in batch.rejected if shape.deletes and reason == TOMBSTONE)
        deleted = {at: name for at in tombstones if (name := _deleted_id(*run.locate(at), shape))}
        batch.rejected = [fault for fault in batch.rejected if fault[0] not in deleted]
        self._conversations.forget(deleted.values())
        self._conversations.follow(batch)
        return batch, list(deleted.values())

    def _isolating(
        self, pipeline: Pipeline, batch: Batch, budget_s: float | None, outputs: Outputs
    ) -> Iterator[tuple[int, str]]:
        """Score the batch. If that raises, bisect it, and yield each post that fails."""
        try:
            self._serve(pipeline.run(batch, budget_s), outputs)
        except MemoryError:
            raise
        except Exception as error:
            pipeline.warm_up()  # if this raises too, the fault is not the post's
            if len(batch) <= 1:
                # An error's own words may quote the post, and reasons are shown and logged.
                yield batch.positions[0], f"scoring the post failed with {type(error).__name__}"
                return
            rows = range(len(batch))
            for half in (rows[: len(rows) // 2], rows[len(rows) // 2 :]):
                yield from self._isolating(pipeline, batch.take(half), 0, outputs)

    def _serve(self, verdicts: Verdicts, outputs: Outputs) -> None:
        """The outputs change only after every step that can raise, so that a retry adds no
        duplicates."""
        flagged = (verdicts.actions == FLAG).nonzero()[0].tolist()
        review = self._sampler.choose(verdicts)
        extras = chain(repeat({}, len(flagged)), review.values())
        whole = verdicts.encode([*flagged, *review], reasons=True, post=True, extras=extras)
        whole, keys = within_limit(whole, self.record_limit), verdicts.batch.keys
        detailed: dict[TopicRole, tuple[list[int], list[bytes]]] = {
            "flagged": (flagged, whole[: len(flagged)]),
            "review": (list(review), whole[len(flagged) :]),
        }
        outputs.records["verdicts"].add(keys, verdicts.encode())
        for role, (rows, values) in detailed.items():
            outputs.records[role].add([keys[row] for row in rows], values)
        outputs.verdicts.append(verdicts)

    def _dead_letter(self, chunk: Chunk, position: int, reason: str) -> bytes:
        place = (chunk.topic, chunk.partition, chunk.offset_of(position))
        return dead_letter(
            *place, reason, chunk.values[position] or b"", self.record_limit * 2 // 3
        )


def _deleted_id(chunk: Chunk, position: int, shape: Shape) -> str | None:
    """None for a key that cannot be a post's id, or that would delete a whole account."""
    key = (chunk.key_of(position) or b"").decode(errors="surrogateescape")
    name = shape.id_prefix + key
    is_id = 0 < len(key) <= MAX_ID_LENGTH and key.isprintable()
    return name if is_id and not name.startswith(DELETED_AUTHOR) else None


def within_limit(values: list[bytes], limit: int) -> list[bytes]:
    """Verdicts with their posts, cut where they are longer than `limit`."""
    return [value if len(value) <= limit else _cut(value, limit) for value in values]


def _cut(value: bytes, limit: int) -> bytes:
    verdict = decode_whole(value)
    longest = limit // 48  # for each of seven strings, whose characters take up to 6 bytes
    post = {
        name: part[:longest] if isinstance(part, str) else part
        for name, part in verdict["post"].items()
        if name in Post.__annotations__ and not isinstance(part, list | dict)
    }
    shortened = {"post": post | {"truncated": True}, "reasons": verdict["reasons"][:1]}
    return msgspec.json.encode({**verdict, **shortened})
