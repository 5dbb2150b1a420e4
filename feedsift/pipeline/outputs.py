"""Records of an input topic in; what goes on each output topic out."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise, repeat
from typing import NamedTuple

import msgspec

from feedsift.pipeline.dead import dead_letter
from feedsift.pipeline.decode import Batch, decode
from feedsift.pipeline.policy import FLAG
from feedsift.pipeline.sampling import Sampler
from feedsift.pipeline.shape import Shape
from feedsift.pipeline.step import Pipeline
from feedsift.pipeline.verdicts import Verdicts
from feedsift.schema import Post
from feedsift.settings.stream import TopicRole

OUTPUTS: tuple[TopicRole, ...] = ("verdicts", "flagged", "review", "dead")


class Chunk(NamedTuple):
    """Consecutive records of one partition."""

    topic: str
    partition: int
    values: Sequence[bytes | None]
    offset_of: Callable[[int], int]  # by position; offsets may have gaps

    def place(self, position: int) -> str:
        """Names a record, the same on every delivery."""
        return f"{self.topic}:{self.partition}:{self.offset_of(position)}"


class _Run:
    """Chunks end to end, so that their records have one row of positions."""

    def __init__(self, chunks: Sequence[Chunk]) -> None:
        self._chunks = chunks
        self.bounds = [0, *accumulate(len(chunk.values) for chunk in chunks)]
        each = [chunk.values for chunk in chunks]
        self.values = each[0] if len(each) == 1 else list(chain.from_iterable(each))

    def locate(self, position: int) -> tuple[Chunk, int]:
        index = bisect_right(self.bounds, position) - 1
        return self._chunks[index], position - self.bounds[index]

    def place(self, position: int) -> str:
        return Chunk.place(*self.locate(position))


class Records:
    """What goes on one topic, in the order of the records that gave it."""

    def __init__(self, chunks: int) -> None:
        self.keys: list[bytes] = []
        self.values: list[bytes] = []
        self._cuts = [0] * (chunks + 1)

    def add(self, keys: list[bytes], values: list[bytes], cuts: list[int]) -> None:
        """Those from `cuts[i]` to `cuts[i + 1]` come from chunk `i`."""
        if self.values:
            keys, values = self.keys + keys, self.values + values
        self.keys, self.values = keys, values
        self._cuts = list(map(int.__add__, self._cuts, cuts))

    def by_chunk(self) -> list[tuple[list[bytes], list[bytes]]]:
        """The keys and values that each chunk gave."""
        if len(self._cuts) == 2:
            return [(self.keys, self.values)]
        return [(self.keys[a:b], self.values[a:b]) for a, b in pairwise(self._cuts)]


@dataclass
class Outputs:
    records: dict[TopicRole, Records]
    verdicts: list[Verdicts]


class Router:
    def __init__(self, sampler: Sampler, record_limit: int) -> None:
        """No output is larger than `record_limit` bytes: what would be is cut, and says so."""
        self._sampler = sampler
        self._limit = record_limit

    def route(
        self, pipeline: Pipeline, chunk: Chunk, shape: Shape, budget_s: float | None = None
    ) -> Outputs:
        """Every record of the chunk gets either a verdict or a dead letter."""
        return self.route_together(pipeline, [chunk], shape, budget_s)

    def route_together(
        self, pipeline: Pipeline, chunks: Sequence[Chunk], shape: Shape, budget_s: float | None
    ) -> Outputs:
        """As one batch: they share its fixed cost, and the budget goes to the most unsure."""
        run = _Run(chunks)
        batch = decode(run.values, run.place, shape)
        outputs = Outputs({role: Records(len(chunks)) for role in OUTPUTS}, [])
        failures = list(self._isolating(pipeline, batch, budget_s, run.bounds, outputs))
        if dead := dict(sorted(batch.rejected + failures)):
            keys = [run.place(position).encode() for position in dead]
            letters = [self._dead_letter(*run.locate(at), reason) for at, reason in dead.items()]
            outputs.records["dead"].add(keys, letters, _cuts(list(dead), run.bounds))
        return outputs

    def _isolating(
        self,
        pipeline: Pipeline,
        batch: Batch,
        budget_s: float | None,
        bounds: list[int],
        outputs: Outputs,
    ) -> Iterator[tuple[int, str]]:
        """Serve the batch, halving it to find any post that raises. Yields those."""
        try:
            self._serve(pipeline.run(batch, budget_s), _cuts(batch.positions, bounds), outputs)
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
                yield from self._isolating(pipeline, batch.take(half), 0, bounds, outputs)

    def _serve(self, verdicts: Verdicts, cuts: list[int], outputs: Outputs) -> None:
        """Adds nothing to the outputs until all that can raise is done."""
        flagged = (verdicts.actions == FLAG).nonzero()[0].tolist()
        review = self._sampler.choose(verdicts)
        extras = chain(repeat({}, len(flagged)), review.values())
        whole = verdicts.encode([*flagged, *review], reasons=True, post=True, extras=extras)
        whole, keys = self.within_limit(whole), verdicts.batch.keys
        detailed: dict[TopicRole, tuple[list[int], list[bytes]]] = {
            "flagged": (flagged, whole[: len(flagged)]),
            "review": (list(review), whole[len(flagged) :]),
        }
        outputs.records["verdicts"].add(keys, verdicts.encode(), cuts)
        for role, (rows, values) in detailed.items():
            if rows:
                outputs.records[role].add([keys[row] for row in rows], values, _cuts(rows, cuts))
        outputs.verdicts.append(verdicts)

    def within_limit(self, values: list[bytes]) -> list[bytes]:
        return [value if len(value) <= self._limit else self._cut(value) for value in values]

    def _cut(self, value: bytes) -> bytes:
        verdict = msgspec.json.decode(value)
        room = self._limit // 32  # for each of five strings, whose characters take up to 6 bytes
        post = {
            name: part[:room] if isinstance(part, str) else part
            for name, part in verdict["post"].items()
            if name in Post.__annotations__ and name != "context"
        }
        shortened = {"post": post | {"truncated": True}, "reasons": verdict["reasons"][:1]}
        return msgspec.json.encode({**verdict, **shortened})

    def _dead_letter(self, chunk: Chunk, position: int, reason: str) -> bytes:
        place = (chunk.topic, chunk.partition, chunk.offset_of(position))
        return dead_letter(*place, reason, chunk.values[position] or b"", self._limit * 2 // 3)


def _cuts(ascending: Sequence[int], bounds: list[int]) -> list[int]:
    return [bisect_left(ascending, bound) for bound in bounds]
