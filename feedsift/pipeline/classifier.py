"""The Python API."""

import gc
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import msgspec

from feedsift.errors import FeedsiftError
from feedsift.pipeline.decode import decode
from feedsift.pipeline.step import Pipeline
from feedsift.schema import Verdict

BATCH_SIZE = 4096
_encode = msgspec.json.Encoder().encode
_decode_lines = msgspec.json.Decoder().decode_lines
TextOrPost = str | Mapping[str, Any]


class Classifier:
    """A model and a policy, held in memory. Threads may share one."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self.version = pipeline.bundle.version
        self.detectors = pipeline.bundle.detectors

    def classify(
        self, texts_or_posts: TextOrPost | Iterable[TextOrPost], explain: bool = False
    ) -> list[Verdict]:
        """One verdict for each text or post, in order. One with no id gets its number, from 1.

        Raises `FeedsiftError`, naming the item, if one is not a post.
        """
        alone = isinstance(texts_or_posts, str | Mapping)
        items = iter([texts_or_posts] if alone else texts_or_posts)
        verdicts: list[Verdict] = []
        while some := _records(islice(items, BATCH_SIZE), len(verdicts) + 1):
            verdicts += self._classify(some, len(verdicts) + 1, explain)
        return verdicts

    def _classify(self, records: list[bytes], first: int, explain: bool) -> list[Verdict]:
        batch = decode(records, lambda position: str(first + position))
        for position, reason in batch.rejected:
            raise FeedsiftError(f"item {first + position}: {reason}")
        verdicts = self._pipeline.run(batch)
        lines = b"\n".join(verdicts.encode(reasons=True)) if explain else verdicts.lines()
        return _as_dicts(lines)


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
