"""Texts, posts and frames in, verdicts out."""

import gc
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import msgspec

from feedsift.api import frames
from feedsift.errors import FeedsiftError
from feedsift.pipeline.conversations import Conversations
from feedsift.pipeline.decode import decode
from feedsift.pipeline.step import Pipeline
from feedsift.schema import Verdict

BATCH_SIZE = 4096
_encode = msgspec.json.Encoder(enc_hook=frames.plain_value).encode
_decode_lines = msgspec.json.Decoder().decode_lines


class ColumnVerdicts(list[Verdict]):
    """The verdicts for a pandas or Polars column: a list that can also become a frame."""

    def __init__(
        self, verdicts: list[Verdict], detectors: Sequence[str], explain: bool, column: Any
    ) -> None:
        super().__init__(verdicts)
        self._form = detectors, explain, column

    def to_frame(self) -> Any:
        """As `classify` gives them for a frame."""
        return frames.as_frame(self, *self._form)


class Classifier:
    """A model and a policy, held in memory. Threads may share one."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self.version = pipeline.bundle.version
        self.detectors = pipeline.bundle.detectors

    def classify(self, texts_or_posts: Any, explain: bool = False, **columns: Any) -> Any:
        """One verdict for each text or post, in order. One with no id gets its number, from 1.

        A pandas or Polars frame gives a frame with the same rows. `columns` names its columns,
        as in `text=["title", "body"]` or `author="seller"`, where their names are not the usual.
        Raises `FeedsiftError`, naming the item, if one is not a post.
        """
        given = texts_or_posts
        if frames.library_of(given, "DataFrame"):
            verdicts = self._verdicts(frames.posts_of(given, columns, BATCH_SIZE), explain)
            return frames.as_frame(verdicts, self.detectors, explain, given)
        if frames.library_of(given, "LazyFrame"):
            raise FeedsiftError("a LazyFrame has no rows yet; give its collect()")
        if columns:
            raise FeedsiftError(f"{next(iter(columns))}= is only for a pandas or Polars frame")
        if frames.library_of(given, "Series"):
            verdicts = self._verdicts(_batches(frames.texts_of(given)), explain)
            return ColumnVerdicts(verdicts, self.detectors, explain, given)
        alone = isinstance(given, str | Mapping)
        return self._verdicts(_batches(iter([given] if alone else given)), explain)

    def _verdicts(self, batches: Iterable[list[bytes]], explain: bool) -> list[Verdict]:
        verdicts: list[Verdict] = []
        conversations = Conversations()
        for records in batches:
            verdicts += self._classify(records, len(verdicts) + 1, conversations, explain)
        return verdicts

    def _classify(
        self, records: list[bytes], first: int, conversations: Conversations, explain: bool
    ) -> list[Verdict]:
        batch = decode(records, lambda position: str(first + position))
        for position, reason in batch.rejected:
            raise FeedsiftError(f"item {first + position}: {reason}")
        conversations.follow(batch)
        verdicts = self._pipeline.run(batch)
        lines = b"\n".join(verdicts.encode(reasons=True)) if explain else verdicts.lines()
        return _as_dicts(lines)


def _batches(items: Iterator[Any]) -> Iterator[list[bytes]]:
    first = 1
    while records := _records(islice(items, BATCH_SIZE), first):
        yield records
        first += len(records)


def _records(items: Iterable[Any], first: int) -> list[bytes]:
    """Each is encoded as it comes, since a generator may fill the same dict again."""
    records: list[bytes] = []
    for item in items:
        try:
            records.append(_encode({"text": str(item)} if isinstance(item, str) else item))
        except (TypeError, ValueError, RecursionError) as error:
            number = first + len(records)
            raise FeedsiftError(f"item {number}: not a text or a post: {error}") from None
    return records


def _as_dicts(lines: bytes) -> list[Verdict]:
    """Before Python 3.12, every 700 new dicts would start a collection, and now and then one of
    the caller's whole heap. They hold no cycles, so one collection after them all will do."""
    if not gc.isenabled():  # by the caller, or by another thread that is here
        return _decode_lines(lines)
    gc.disable()
    try:
        return _decode_lines(lines)
    finally:
        gc.enable()
