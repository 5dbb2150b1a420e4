"""Texts handed to the kernels, and their features handed back as a sparse matrix."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from feedsift.models.fast import kernels
from feedsift.models.fast.features import ROWS, Extractor
from feedsift.models.fast.kernels import Listing, Posts, Workspace
from feedsift.models.fast.tone import CONTEXT_READ
from feedsift.models.interface import Contexts
from feedsift.text.compiled import code_points

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_CHUNK = 1 << 16  # characters: they stay in the CPU's cache, and memory stays flat
_NO_TURNS = np.empty(0, np.int64)


def chunks(texts: Sequence[str], contexts: Contexts) -> Iterator[tuple[slice, Posts, Workspace]]:
    if contexts is not None and len(contexts) != len(texts):
        raise ValueError("give one context, or None, for each text")
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    workspace = kernels.workspace_for(int(lengths.max(initial=0)))
    reach, start = np.add.accumulate(lengths), 0
    while start < len(texts):
        part = slice(start, int(reach.searchsorted(reach[start] + _CHUNK)))
        strings, sizes, turns = texts[part], lengths[part], _NO_TURNS
        if contexts is not None and any(own := contexts[part]):
            turns = np.array([len(context or ()) for context in own], np.int64)
            last_turns = [context[-1][-CONTEXT_READ:] if context else "" for context in own]
            strings = [*strings, *last_turns]
            sizes = np.append(sizes, list(map(len, last_turns)))
        bounds = np.zeros(len(sizes) + 1, np.int64)
        np.add.accumulate(sizes, out=bounds[1:])
        yield part, Posts(code_points("".join(strings)), bounds, turns), workspace
        start = part.stop


def listings(
    extractor: Extractor, texts: Sequence[str], contexts: Contexts, contextual: bool
) -> Iterator[Listing]:
    """Every window's features, a chunk of posts at a time. Owners count from the first text."""
    for part, posts, workspace in chunks(texts, contexts if contextual else None):
        count = part.stop - part.start
        listed, size = -1, 4 * len(posts.codes) + 64 * count
        while listed < 0:
            ends, owners = np.empty(size // 8 + 1, np.int64), np.empty(size // 8, np.int64)
            full = Listing(np.empty(size, np.int32), np.empty(size, np.float32), ends, owners)
            listed = kernels.list_features(posts, count, extractor, workspace, contextual, full)
            size *= 4
        used = slice(ends[listed])
        owners = owners[:listed] + part.start
        yield Listing(full.rows[used], full.values[used], ends[: listed + 1], owners)


def as_matrix(listing: Listing) -> "csr_array":
    """A feature that occurs twice in a window has two entries, until `sum_duplicates`."""
    from scipy.sparse import csr_array

    parts = listing.values, listing.rows, listing.ends.astype(np.int32)
    return csr_array(parts, shape=(len(listing.owners), ROWS))


def stacked(matrices: "list[csr_array]") -> "csr_array":
    from scipy.sparse import csr_array, vstack

    matrix = vstack([csr_array((0, ROWS), dtype=np.float32), *matrices], format="csr")
    matrix.sum_duplicates()
    return matrix


def one_window_each(
    extractor: Extractor,
    texts: Sequence[str],
    contexts: Contexts,
    contextual: bool,
    weights: NDArray[np.float32] | None,
) -> "csr_array":
    """One window of each text: the highest under `weights`, or without them the mean of all."""
    from scipy.sparse import csr_array

    parts = []
    for listing in listings(extractor, texts, contexts, contextual):
        matrix = as_matrix(listing)
        if weights is None:
            posts = listing.owners - listing.owners[0]
            shares = 1 / np.bincount(posts).astype(np.float32)[posts]
            parts.append(csr_array((shares, (posts, np.arange(len(posts))))) @ matrix)
        else:
            parts.append(matrix[_highest_of_each(matrix @ weights, listing.owners)])
    return stacked(parts)


def _highest_of_each(logits: NDArray[np.float32], owners: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each post, the index of its window with the highest logit."""
    order = np.lexsort((-logits, owners))
    return order[np.diff(owners[order], prepend=-1) > 0]
