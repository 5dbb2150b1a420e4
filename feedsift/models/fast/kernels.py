"""The compiled passes over a batch: its scores, its features and its reasons."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from feedsift.models.fast.features import Extent, Extractor, Scratch, extract, scratch_for
from feedsift.models.fast.reasons import gather_spans, share_out
from feedsift.models.fast.tone import CONTEXT_READ, describe_tone, read_context
from feedsift.models.fast.totals import LANES, add_running, prefetch
from feedsift.models.fast.windows import (
    SIGNS,
    TONE,
    Ranges,
    Windows,
    describe,
    list_windows,
    size_of,
    span_of,
    unbroken,
    value_of,
    windows_for,
)
from feedsift.text.characters import Cells
from feedsift.text.compiled import Indices, glue, kernel, step
from feedsift.text.keys import ContactKeys, list_keys

Integers = NDArray[np.int64]
Floats = NDArray[np.float32]
Plane = NDArray[np.int16]  # a row for each feature, a column for each lane


class Posts(NamedTuple):
    """Post `i` is `codes[bounds[i]:bounds[i + 1]]`, and has `turns[i]` turns of context.

    The posts' last turns follow them in `codes`. Without contexts, `turns` is empty.
    """

    codes: Cells
    bounds: Integers
    turns: Integers


class Workspace(NamedTuple):
    scratch: Scratch
    context: Indices
    cuts: Indices
    windows: Windows
    totals: Integers  # for each place in `scratch.rows`, the sum of the weights before it


def workspace_for(longest: int) -> Workspace:
    scratch = scratch_for(longest + CONTEXT_READ)
    context, cuts = np.empty(CONTEXT_READ, np.int32), np.empty_like(scratch.starts)
    totals = np.empty((len(scratch.rows) + 1, LANES), np.int64)
    totals[0] = 0
    return Workspace(scratch, context, cuts, windows_for(scratch), totals)


@glue
def _read(
    posts: Posts, post: int, extractor: Extractor, space: Workspace
) -> tuple[Extent, int, int]:
    """Extract a post. Also returns its turns of context, and how many rows they gave."""
    codes, bounds = posts.codes, posts.bounds
    turns = context_rows = 0
    if len(posts.turns):
        turns, at = posts.turns[post], len(posts.turns) + post
        last_turn = codes[bounds[at] : bounds[at + 1]]
        context_rows = read_context(last_turn, extractor, space.scratch, space.context)
    extent = extract(codes[bounds[post] : bounds[post + 1]], extractor, space.scratch)
    return extent, turns, context_rows


@glue
def _list_keys(
    posts: Posts,
    post: int,
    extractor: Extractor,
    scratch: Scratch,
    extent: Extent,
    found: ContactKeys,
    count: int,
) -> int:
    codes, tables = posts.codes[posts.bounds[post] : posts.bounds[post + 1]], extractor.tables
    cells, origin, marks = scratch.cells, scratch.origin, scratch.marks[: extent.marks]
    is_unsure, is_joined = extent.is_guessed, extent.is_joined
    return list_keys(codes, cells, origin, marks, is_unsure, is_joined, tables, found, count, post)


@step
def _describe_whole(space: Workspace, extent: Extent, turns: int, context_rows: int) -> Ranges:
    ranges = describe(space.scratch, extent, unbroken(0, extent.tokens))
    context = space.context[:context_rows]
    return ranges + describe_tone(space.scratch, extent, ranges[SIGNS][3], turns, context)


@glue
def _list_windows(extractor: Extractor, space: Workspace, extent: Extent) -> int:
    split = extractor.split_windows
    return list_windows(space.scratch, extent.tokens, split, space.cuts, space.windows)


@step
def _describe_window(space: Workspace, extent: Extent, window: int) -> Ranges:
    return describe(space.scratch, extent, span_of(space.windows, window))


@step
def _accumulate(plane: Plane, space: Workspace, start: int, end: int) -> None:
    add_running(plane, space.scratch.rows[start:end], space.totals[start:])  # type: ignore[call-arg]


@step
def _weigh(totals: Integers, ranges: Ranges, first_channel: int) -> tuple[float, ...]:
    a = b = c = d = 0.0
    for channel, span in enumerate(ranges):
        start, gap, after, end = span
        value = value_of(first_channel + channel, span)
        if gap < after:
            a -= value * (totals[after, 0] - totals[gap, 0])
            b -= value * (totals[after, 1] - totals[gap, 1])
            c -= value * (totals[after, 2] - totals[gap, 2])
            d -= value * (totals[after, 3] - totals[gap, 3])
        a += value * (totals[end, 0] - totals[start, 0])
        b += value * (totals[end, 1] - totals[start, 1])
        c += value * (totals[end, 2] - totals[start, 2])
        d += value * (totals[end, 3] - totals[start, 3])
    return a, b, c, d


@step
def _highest_windows(
    plane: Plane, space: Workspace, extent: Extent, count: int, sums: Floats
) -> None:
    for window in range(count):
        ranges = _describe_window(space, extent, window)
        _accumulate(plane, space, extent.end, ranges[SIGNS][3])
        found = _weigh(space.totals, ranges, 0)
        for lane in range(LANES):
            sums[lane] = max(sums[lane], found[lane]) if window else found[lane]


@kernel
def score(
    posts: Posts,
    extractor: Extractor,
    space: Workspace,
    planes: NDArray[np.int16],
    contextual: NDArray[np.bool_],
    sums: Floats,
    contacts: ContactKeys,
) -> int:
    """Leave in `sums[post, plane, lane]` the weighted sum of the window that decides. Returns how
    many keys it left in `contacts`."""
    listed = 0
    for post in range(len(sums)):
        extent, turns, context_rows = _read(posts, post, extractor, space)
        for plane in range(len(planes)):
            prefetch(planes[plane], space.scratch.rows[: extent.end])  # type: ignore[call-arg]
        listed = _list_keys(posts, post, extractor, space.scratch, extent, contacts, listed)
        count = _list_windows(extractor, space, extent)
        for plane in range(len(planes)):
            ranges = _describe_whole(space, extent, turns, context_rows)
            _accumulate(planes[plane], space, 0, ranges[-1][3])
            plain = _weigh(space.totals, ranges[:TONE], 0)
            tone = _weigh(space.totals, ranges[TONE:], TONE)
            found = sums[post, plane]
            for lane in range(LANES):
                found[lane] = plain[lane]
            if count > 1:
                _highest_windows(planes[plane], space, extent, count, found)
            for lane in range(LANES):
                if contextual[plane, lane]:
                    found[lane] = plain[lane] + tone[lane]
    return listed


class Listing(NamedTuple):
    """Window `i` belongs to post `owners[i]`, and has the features from `ends[i]` to the next."""

    rows: NDArray[np.int32]
    values: Floats
    ends: Integers
    owners: Integers


@step
def _list(space: Workspace, ranges: Ranges, post: int, window: int, listing: Listing) -> bool:
    """Add a window to the listing, if it fits."""
    filled = size = listing.ends[window]
    for span in ranges:
        size += size_of(span)
    if size > len(listing.rows) or window == len(listing.owners):
        return False
    for channel, span in enumerate(ranges):
        value = value_of(channel, span)
        for start, end in (span[:2], span[2:]):
            for at in range(start, end):
                listing.rows[filled], listing.values[filled] = space.scratch.rows[at], value
                filled += 1
    listing.ends[window + 1], listing.owners[window] = filled, post
    return True


@kernel
def list_features(
    posts: Posts,
    count: int,
    extractor: Extractor,
    space: Workspace,
    contextual: bool,
    listing: Listing,
) -> int:
    """Returns how many windows it listed, or -1 if the listing is too small."""
    listed = listing.ends[0] = 0
    for post in range(count):
        extent, turns, context_rows = _read(posts, post, extractor, space)
        if contextual:
            whole = _describe_whole(space, extent, turns, context_rows)
            if not _list(space, whole, post, listed, listing):
                return -1
            listed += 1
            continue
        for window in range(_list_windows(extractor, space, extent)):
            if not _list(space, _describe_window(space, extent, window), post, listed, listing):
                return -1
            listed += 1
    return listed


@step
def _deciding_window(plane: Plane, lane: int, space: Workspace, extent: Extent, count: int) -> int:
    best, highest = 0, -np.inf
    for window in range(count if count > 1 else 0):
        ranges = _describe_window(space, extent, window)
        _accumulate(plane, space, extent.end, ranges[SIGNS][3])
        found = _weigh(space.totals, ranges, 0)[lane]
        if found > highest:
            best, highest = window, found
    return best


@kernel
def explain(
    posts: Posts,
    extractor: Extractor,
    space: Workspace,
    planes: NDArray[np.int16],
    contextual: NDArray[np.bool_],
    detectors: Integers,
    shares: Floats,
    spans: NDArray[np.float64],
) -> None:
    """Leave in `spans[post]` the start, end and weight of the parts that moved a detector most."""
    for post in range(len(spans)):
        plane, lane = planes[detectors[post] // LANES], detectors[post] % LANES
        extent, turns, context_rows = _read(posts, post, extractor, space)
        _accumulate(plane, space, 0, extent.end)
        whole = _describe_whole(space, extent, turns, context_rows)
        span, ranges, tone = unbroken(0, extent.tokens), whole[:TONE], whole[TONE]
        if not contextual[detectors[post] // LANES, lane]:
            count = _list_windows(extractor, space, extent)
            window = _deciding_window(plane, lane, space, extent, count)
            span = span_of(space.windows, window)
            ranges, tone = _describe_window(space, extent, window), unbroken(0, 0)
        share_out(space.scratch, plane[:, lane], span, ranges, tone, shares)
        gather_spans(space.scratch, span[0], span[3], shares, space.cuts, spans[post])
