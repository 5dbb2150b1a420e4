"""Runs a resident network over pieces, in batches of like length.

On a GPU nothing here waits for the device until `Launched.result`, so the host prepares each batch
while the one before it runs. Every model uses the default stream: torch reuses freed memory only on
the stream that allocated it, so a stream for each model would strand memory at every swap.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from feedsift.errors import FeedsiftError
from feedsift.models.deep.pieces import Indices, Pieces
from feedsift.models.interface import Contexts

Forward = Callable[[Tensor], Tensor]
Cut = Callable[[Sequence[str], Contexts], Pieces]

_TOKENS_IN_A_BATCH = {"cpu": 1536, "cuda": 131_072}  # a CPU is quickest while all fits its cache
# A GPU runs one part while the next is tokenised; a worker's full batch is about four.
_CHARACTERS_IN_A_PART = {"cpu": 524_288, "cuda": 65_536}
_CHARACTERS_FOR_MARKS = 16  # so that a part of empty posts has a limit too
_PADDING_WORTH_A_BATCH = 8192  # tokens; a guess at what a GPU runs while the host launches a batch


@dataclass(frozen=True)
class Launched:
    outputs: Tensor  # on the host; filled once `done` has passed
    order: Indices
    done: torch.cuda.Event | None

    def result(self) -> NDArray[np.float32]:
        """A row for each piece, in the order they were given."""
        if self.done is not None:
            self.done.synchronize()
        rows = np.empty(self.outputs.shape, np.float32)
        rows[self.order] = self.outputs.numpy()
        return rows


class Runner:
    def __init__(self, device: torch.device) -> None:
        self._device = device
        self.tokens_in_a_batch = _TOKENS_IN_A_BATCH[device.type]

    def run_posts(
        self, forward: Forward, cut: Cut, texts: Sequence[str], contexts: Contexts, columns: int
    ) -> NDArray[np.float32]:
        """For each post, the highest outputs of its pieces."""
        highest = np.empty((len(texts), columns), np.float32)
        running: list[tuple[list[int], Pieces, Launched]] = []
        for rows in _parts(texts, contexts, _CHARACTERS_IN_A_PART[self._device.type]):
            turns = [contexts[row] for row in rows] if contexts else None
            pieces = cut([texts[row] for row in rows], turns)
            running.append((rows, pieces, self.launch(forward, pieces)))
            if len(running) > 2:  # bounds the memory of a long call
                _collect(highest, *running.pop(0))
        for part in running:
            _collect(highest, *part)
        return highest

    def run(self, forward: Forward, pieces: Pieces) -> NDArray[np.float32]:
        return self.launch(forward, pieces).result()

    def launch(self, forward: Forward, pieces: Pieces) -> Launched:
        # After running out of memory, the batch size grows back: the cause may have been a swap.
        usual = _TOKENS_IN_A_BATCH[self._device.type]
        self.tokens_in_a_batch = min(usual, math.ceil(1.01 * self.tokens_in_a_batch))
        order = np.argsort(-pieces.lengths, kind="stable")
        with torch.no_grad():
            outputs = [self._within_memory(forward, batch) for batch in self._cut(pieces, order)]
            on_host = torch.cat(outputs).float().to("cpu", non_blocking=True)
            is_cuda = self._device.type == "cuda"
            done = torch.cuda.current_stream().record_event() if is_cuda else None
        return Launched(on_host, order, done)

    def _cut(self, pieces: Pieces, longest_first: Indices) -> Iterator[Pieces]:
        lengths = pieces.lengths[longest_first]
        start = 0
        while start < len(lengths):
            fitting = lengths[start : start + max(1, self.tokens_in_a_batch // lengths[start])]
            # Ending the batch at a piece saves that piece's padding on all those after it.
            saved = (fitting[0] - fitting) * np.arange(len(fitting), 0, -1)
            count = int(saved.argmax()) if saved.max() > _PADDING_WORTH_A_BATCH else len(fitting)
            yield pieces.take(longest_first[start : start + count])
            start += count

    def _within_memory(self, forward: Forward, batch: Pieces) -> Tensor:
        try:
            return forward(self._upload(batch))
        except torch.OutOfMemoryError:
            if len(batch) == 1:
                raise FeedsiftError(
                    "the GPU has no memory left for even one post; free some, or use --device cpu"
                ) from None
        # Outside the `except` block, so that the traceback's tensors have been freed.
        half = len(batch) * int(batch.lengths.max()) // 2
        self.tokens_in_a_batch = min(self.tokens_in_a_batch, half)
        halves = np.array_split(np.arange(len(batch)), 2)
        return torch.cat([self._within_memory(forward, batch.take(rows)) for rows in halves])

    def _upload(self, batch: Pieces) -> Tensor:
        tokens = torch.from_numpy(batch.padded())
        if self._device.type == "cpu":
            return tokens
        # torch pools pinned buffers, and reuses one only after its copy has finished.
        return tokens.pin_memory().to(self._device, non_blocking=True)


def _parts(texts: Sequence[str], contexts: Contexts, characters: int) -> Iterator[list[int]]:
    """Rows in parts of equal size, longest first: mixed lengths would pad every part in full."""
    sizes = np.fromiter(map(len, texts), np.int64, len(texts)) + _CHARACTERS_FOR_MARKS
    if contexts:
        sizes += [sum(map(len, turns)) if turns else 0 for turns in contexts]
    order = np.argsort(-sizes, kind="stable")
    total, before = sizes.sum(), np.cumsum(sizes[order]) - sizes[order]
    numbers = before * math.ceil(total / characters) // total
    for rows in np.split(order, np.flatnonzero(np.diff(numbers)) + 1) if len(texts) else ():
        yield rows.tolist()


def _collect(highest: NDArray[np.float32], rows: list[int], pieces: Pieces, run: Launched) -> None:
    highest[rows] = highest_of_each_post(run.result(), pieces)


def highest_of_each_post(logits: NDArray[np.float32], pieces: Pieces) -> NDArray[np.float32]:
    firsts = np.flatnonzero(np.diff(pieces.posts, prepend=-1))
    return np.maximum.reduceat(np.where(pieces.serves, logits, -np.inf), firsts)
