"""How each input topic's records are decoded, and how earlier turns are reread from it."""

from collections.abc import Sequence
from typing import Any

from aiokafka import TopicPartition

from feedsift.formats import unpacker
from feedsift.pipeline.outputs import Chunk, Router
from feedsift.pipeline.shape import Shape
from feedsift.settings import Settings
from feedsift.settings.stream import Input
from feedsift.transport.scanner import Scanner
from feedsift.transport.topics import inputs

RECALLED = 20_000  # records before its offset that a new reader scans for earlier turns


def shapes(settings: Settings) -> dict[str, Shape]:
    """By topic."""
    return {entry.topic: shape_of(settings, entry) for entry in inputs(settings)}


def shape_of(settings: Settings, entry: Input) -> Shape:
    unpack, is_users = unpacker(settings, entry), entry in settings.inputs
    return Shape(entry.fields, entry.source, entry.id_prefix, unpack, deletes=is_users)


def chunk_of(records: Sequence[Any]) -> Chunk:
    place, values = (records[0].topic, records[0].partition), [one.value for one in records]
    return Chunk(*place, values, lambda at: records[at].offset, lambda at: records[at].key)


def recall_turns(
    scanner: Scanner, router: Router, shape: Shape, partition: TopicPartition, before: int
) -> None:
    for stored in scanner.stored([partition.topic]) if before else ():
        if stored.partition == partition:
            start, end = max(stored.start, before - RECALLED), min(stored.end, before)
            for records in scanner.read(stored._replace(start=start, end=end)):
                router.recall(chunk_of(records), shape)
