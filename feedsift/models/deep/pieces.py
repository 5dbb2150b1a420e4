"""Posts, cut into the pieces that a network reads.

Most detectors read overlapping windows of the text alone and take the highest, so neither
harmless filler nor a harmless context hides a scam. `sarcasm` reads the first window with the
context after it. A short post without context is one piece that serves both.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from feedsift.models.deep.options import Options
from feedsift.models.interface import CONTEXTUAL, Contexts, Files

_CHARACTERS_IN_A_TOKEN = 16  # generous; bounds the work on text that would be cut off anyway

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Tokens:
    """Many texts end to end: a row for each token, a column for each thing known about it."""

    values: Indices
    lengths: Indices


@dataclass(frozen=True)
class Frame:
    """The special tokens that go before the text, before the context and at the end."""

    opening: Sequence[int]
    between: Sequence[int]
    closing: Sequence[int]
    padding: int


class Reader(Protocol):
    @property
    def frame(self) -> Frame: ...

    def read(self, texts: Sequence[str]) -> Tokens: ...

    def files(self) -> Files: ...


@dataclass(frozen=True)
class Pieces:
    """A piece is five runs of `values`: opening, text, between, context and closing."""

    values: Indices  # row 0 is padding
    starts: Indices
    sizes: Indices
    posts: Indices  # each piece's post
    serves: NDArray[np.bool_]  # pieces x detectors: whether the piece counts for the detector

    def __len__(self) -> int:
        return len(self.posts)

    @property
    def lengths(self) -> Indices:
        return np.asarray(self.sizes.sum(axis=1))

    def take(self, rows: Indices) -> Self:
        return replace(
            self,
            starts=self.starts[rows],
            sizes=self.sizes[rows],
            posts=self.posts[rows],
            serves=self.serves[rows],
        )

    def padded(self) -> Indices:
        """Pieces x tokens x columns. The last column: 0 for padding, 1 for text, 2 for context."""
        lengths = self.lengths
        real = np.arange(lengths.max()) < lengths[:, None]
        sizes = self.sizes.ravel()
        sources = np.zeros(real.shape, np.int64)
        sources[real] = np.repeat(self.starts.ravel(), sizes) + _count_up(sizes)
        has_context = self.sizes[:, 3:4] > 0
        segments = np.where(has_context, [1, 1, 1, 2, 2], 1)
        parts = np.zeros(real.shape, np.int64)
        parts[real] = np.repeat(segments.ravel(), sizes)
        return np.dstack([self.values[sources], parts])


def cut(
    reader: Reader,
    options: Options,
    detectors: Sequence[str],
    texts: Sequence[str],
    contexts: Contexts = None,
) -> Pieces:
    """The pieces of these posts, in the posts' order."""
    windowed = np.array([name not in CONTEXTUAL for name in detectors])
    if not windowed.any():
        texts = [text[: options.window * _CHARACTERS_IN_A_TOKEN] for text in texts]
    if not options.context or windowed.all():
        contexts = None
    paired = np.flatnonzero([bool(turns) for turns in contexts or ()])
    latest = [_latest_first(turns, options) for turns in contexts or () if turns]
    tokens = reader.read([*texts, *latest])
    values, mark_starts, mark_sizes = _with_marks(tokens, reader.frame)
    starts = np.cumsum(tokens.lengths) - tokens.lengths + 1 + mark_sizes.sum()

    lengths = tokens.lengths[: len(texts)]
    if not windowed.any():
        lengths = np.minimum(lengths, options.window)
    posts, offsets = _windows(lengths, options.window)
    stands_alone = (offsets == 0) & ~np.isin(posts, paired)
    serves = np.vstack([windowed | stands_alone[:, None], np.tile(~windowed, (len(paired), 1))])
    pairs = slice(len(posts), None)
    posts = np.concatenate([posts, paired])
    offsets = np.concatenate([offsets, np.zeros_like(paired)])

    run_starts = np.tile(mark_starts, (len(posts), 1))
    run_sizes = np.tile(mark_sizes, (len(posts), 1))
    run_starts[:, 1] = starts[posts] + offsets
    run_sizes[:, 1] = np.minimum(lengths[posts], options.window)
    run_starts[pairs, 3] = starts[len(texts) :]
    run_sizes[pairs, 3] = np.minimum(tokens.lengths[len(texts) :], options.context_length)
    run_sizes[run_sizes[:, 3] == 0, 2] = 0
    order = np.argsort(posts, kind="stable")
    pieces = Pieces(values, run_starts, run_sizes, posts, serves)
    return pieces.take(order[serves[order].any(axis=1)])


def _latest_first(turns: Sequence[str], options: Options) -> str:
    """The turn that a post answers matters most, so it is the oldest that are cut off."""
    return " ".join(reversed(turns))[: options.context_length * _CHARACTERS_IN_A_TOKEN]


def _with_marks(tokens: Tokens, frame: Frame) -> tuple[Indices, Indices, Indices]:
    """Put the frame's marks in front of the tokens, and say where each of its runs lies."""
    ids = [frame.padding, *frame.opening, *frame.between, *frame.closing]
    marks = np.zeros((len(ids), tokens.values.shape[1]), np.int64)
    marks[:, 0] = ids
    sizes = np.array([len(frame.opening), 0, len(frame.between), 0, len(frame.closing)])
    return np.vstack([marks, tokens.values]), 1 + np.cumsum(sizes) - sizes, sizes


def _windows(lengths: Indices, window: int) -> tuple[Indices, Indices]:
    """Each window's post and offset. Windows overlap by half, and the last ends with the text."""
    step = window // 2
    beyond = np.maximum(lengths - window, 0)
    counts = 1 + -(-beyond // step)
    posts = np.repeat(np.arange(len(lengths)), counts)
    return posts, np.minimum(_count_up(counts) * step, beyond[posts])


def _count_up(sizes: Indices) -> Indices:
    """0 to size - 1 for each size, end to end."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
