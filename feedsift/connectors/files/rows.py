"""What a reader hands over: a batch of one file's rows, as posts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self, TypeVar

import msgspec

from feedsift.errors import FeedsiftError
from feedsift.pipeline.decode import Batch, decode
from feedsift.schema import MAX_ID_LENGTH

Record = dict[str, Any]
_Item = TypeVar("_Item")
BATCH_ROWS = 2000
BATCH_BYTES = 1024 * 1024
UNREADABLE_TEXT = "its bytes are not text in the file's encoding; name that with --encoding"

_NAME_IN_ID = MAX_ID_LENGTH - 20
encode = msgspec.json.Encoder(enc_hook=str).encode


class Problem(NamedTuple):
    """A row that could not be served. `reason` never quotes its text."""

    name: str
    line: int
    reason: str
    unit: str = "line"

    def __str__(self) -> str:
        return f"{self.name}, {self.unit} {self.line}: {self.reason}"


@dataclass
class Rows:
    """`posts` are JSON, and unchecked until `decode`."""

    name: str
    unit: str = "line"  # what `lines` count; "row" or "item" where a file has no lines
    posts: list[bytes] = field(default_factory=list)
    lines: Sequence[int] = ()
    own: Iterable[Record] | None = None  # the user's columns for each post, if they differ from it
    fixed_columns: bool = False  # every row of the file has the same
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # how the file was read, where that is a choice
    deleted: list[str] = field(default_factory=list)  # ids, from a saved feed
    skipped: int = 0  # a saved feed's other events, such as likes
    bytes_read: int = 0  # of the file as it is stored, so far

    def reject(self, line: int, reason: str) -> None:
        self.problems.append(Problem(self.name, line, reason, self.unit))

    def place(self, position: int) -> str:
        """Where a post is, which serves as its id for one run."""
        return f"{self.name[-_NAME_IN_ID:]}:{self.lines[position]}"

    def decode(self, fallback_id: Callable[[int], str]) -> Batch:
        """The posts that pass the pipeline's checks. The others join the problems."""
        batch = decode(self.posts, fallback_id)
        for position, reason in batch.rejected:
            self.reject(self.lines[position], reason)
        return batch

    def fill(
        self,
        records: Iterable[tuple[int, Any]],
        to_post: Callable[[Any], Any],
        keep_own: bool = False,
    ) -> Self:
        """Convert numbered records. `to_post` raises ValueError, or returns None to skip one."""
        lines, own = [], []
        for line, record in records:
            try:
                post = to_post(record)
                if post is None:
                    continue
                self.posts.append(encode(post))
            except UnicodeError:
                self.reject(line, UNREADABLE_TEXT)
            except RecursionError:
                self.reject(line, "nested too deeply")
            except (ValueError, OverflowError) as error:
                self.reject(line, str(error))
            else:
                lines.append(line)
                own.append(record)
        self.lines = lines
        self.own = own if keep_own else None
        return self


def in_batches(items: Iterator[_Item], size: Callable[[_Item], int]) -> Iterator[list[_Item]]:
    """Cut by count and by size. Items before an error are handed over first."""
    batch: list[_Item] = []
    held = 0
    try:
        for item in items:
            batch.append(item)
            held += size(item)
            if len(batch) == BATCH_ROWS or held > BATCH_BYTES:
                yield batch
                batch, held = [], 0
    except FeedsiftError:
        yield batch
        raise
    yield batch
