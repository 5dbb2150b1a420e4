"""The private Kafka's log segments, and which of them may be deleted."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from feedsift.health.lag import PartitionLag


class Segment(NamedTuple):
    written_at: float  # by the disk's clock: a post's own timestamp is its sender's choice
    partition: int
    end: int  # the offset after its last record
    size: int
    scored: bool
    is_open: bool  # Kafka still appends to it, and so never deletes it


def segments(data: Path, lag: PartitionLag) -> list[Segment]:
    """A partition's non-empty segments, in order. Each file is named by its first offset."""
    paths = sorted((data / f"{lag.topic}-{lag.partition}").glob("*.log"))
    ends = [*(int(path.stem) for path in paths[1:]), lag.end]
    found = []
    for path, end in zip(paths, ends, strict=False):
        with suppress(FileNotFoundError):  # deleted just now
            file = path.stat()
            if file.st_size:
                state = (end <= lag.position, path == paths[-1])
                found.append(Segment(file.st_mtime, lag.partition, end, file.st_size, *state))
    return found


def spare(stored: Sequence[Segment], share: int, expiry: float) -> dict[int, int]:
    """For each partition, the offset before which posts may go: they are scored, and are either
    older than `expiry` or the oldest of a topic that has outgrown its share."""
    excess = sum(segment.size for segment in stored) - share
    cuts: dict[int, int] = {}
    for segment in sorted(stored):
        if segment.scored and not segment.is_open and (excess > 0 or segment.written_at < expiry):
            cuts[segment.partition] = max(segment.end, cuts.get(segment.partition, 0))
            excess -= segment.size
    return cuts
