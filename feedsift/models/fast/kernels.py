"""The compiled passes over a batch: its scores, its features and its reasons."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from feedsift.models.fast.features import Extent, Extractor, Scratch, extract, scratch_for
from feedsift.models.fast.reasons import gather_spans, share_out
from feedsift.models.fast.tone import CONTEXT_READ, describe_tone, read_context
from feedsift.models.fast.totals import LANES, add_running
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


class Room(NamedTuple):
    scratch: Scratch
    context: Indices
    cuts: Indices
    windows: Windows
    totals: Integers  # for each place in `scratch.rows`, the sum of the weights before it


def room_for(longest: int) -> Room:
    scratch = scratch_for(longest + CONTEXT_READ)
    context, cuts = np.empty(CONTEXT_READ, np.int32), np.empty_like(scratch.starts)
    totals = np.empty((len(scratch.rows) + 1, LANES), np.int64)
    totals[0] = 0
    return Room(scratch, context, cuts, windows_for(scratch), totals)


@glue
def _read(posts: Posts, post: int, extractor: Extractor, room: Room) -> tuple[Extent, int, int]:
    """Extract a post. Also returns its turns of context, and how many rows they gave."""
    codes, bounds = posts.codes, posts.bounds
    turns = context_rows = 0
    if len(posts.turns):
        turns, at = posts.turns[post], len(posts.turns) + post
        last_turn = codes[bounds[at] : bounds[at + 1]]
        context_rows = read_context(last_turn, extractor, room.scratch, room.context)
    extent = extract(codes[bounds[post] : bounds[post + 1]], extractor, room.scratch)
    return extent, turns, context_rows


@step
def _describe_whole(room: Room, extent: Extent, turns: int, context_rows: int) -> Ranges:
    ranges = describe(room.scratch, extent, unbroken(0, extent.tokens))
    context = room.context[:context_rows]
    return ranges + describe_tone(room.scratch, extent, ranges[SIGNS][3], turns, context)


@glue
def _list_windows(extractor: Extractor, room: Room, extent: Extent) -> int:
    split = extractor.split_windows
    return list_windows(room.scratch, extent.tokens, split, room.cuts, room.windows)


@step
def _describe_window(room: Room, extent: Extent, window: int) -> Ranges:
    return describe(room.scratch, extent, span_of(room.windows, window))


@step
def _accumulate(plane: Plane, room: Room, start: int, end: int) -> None:
    add_running(plane, room.scratch.rows[start:end], room.totals[start:])  # type: ignore[call-arg]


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
def _highest_windows(plane: Plane, room: Room, extent: Extent, count: int, sums: Floats) -> None:
    for window in range(count):
        ranges = _describe_window(room, extent, window)
        _accumulate(plane, room, extent.end, ranges[SIGNS][3])
        found = _weigh(room.totals, ranges, 0)
        for lane in range(LANES):
            sums[lane] = max(sums[lane], found[lane]) if window else found[lane]


@kernel
def score(
    posts: Posts,
    extractor: Extractor,
    room: Room,
    planes: NDArray[np.int16],
    contextual: NDArray[np.bool_],
    sums: Floats,
) -> None:
    """Leave in `sums[post, plane, lane]` the weighted sum of the window that decides."""
    for post in range(len(sums)):
        extent, turns, context_rows = _read(posts, post, extractor, room)
        count = _list_windows(extractor, room, extent)
        for plane in range(len(planes)):
            ranges = _describe_whole(room, extent, turns, context_rows)
            _accumulate(planes[plane], room, 0, ranges[-1][3])
            plain = _weigh(room.totals, ranges[:TONE], 0)
            tone = _weigh(room.totals, ranges[TONE:], TONE)
            found = sums[post, plane]
            for lane in range(LANES):
                found[lane] = plain[lane]
            if count > 1:
                _highest_windows(planes[plane], room, extent, count, found)
            for lane in range(LANES):
                if contextual[plane, lane]:
                    found[lane] = plain[lane] + tone[lane]


class Listing(NamedTuple):
    """Window `i` belongs to post `owners[i]`, and has the features from `ends[i]` to the next."""

    rows: NDArray[np.int32]
    values: Floats
    ends: Integers
    owners: Integers


@step
def _list(room: Room, ranges: Ranges, post: int, window: int, listing: Listing) -> bool:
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
                listing.rows[filled], listing.values[filled] = room.scratch.rows[at], value
                filled += 1
    listing.ends[window + 1], listing.owners[window] = filled, post
    return True


@kernel
def list_features(
    posts: Posts, count: int, extractor: Extractor, room: Room, contextual: bool, listing: Listing
) -> int:
    """Returns how many windows it listed, or -1 if the listing is too small."""
    listed = listing.ends[0] = 0
    for post in range(count):
        extent, turns, context_rows = _read(posts, post, extractor, room)
        if contextual:
            whole = _describe_whole(room, extent, turns, context_rows)
            if not _list(room, whole, post, listed, listing):
                return -1
            listed += 1
            continue
        for window in range(_list_windows(extractor, room, extent)):
            if not _list(room, _describe_window(room, extent, window), post, listed, listing):
                return -1
            listed += 1
    return listed


@step
def _deciding_window(plane: Plane, lane: int, room: Room, extent: Extent, count: int) -> int:
    best, highest = 0, -np.inf
    for window in range(count if count > 1 else 0):
        ranges = _describe_window(room, extent, window)
        _accumulate(plane, room, extent.end, ranges[SIGNS][3])
        found = _weigh(room.totals, ranges, 0)[lane]
        if found > highest:
            best, highest = window, found
    return best


@kernel
def explain(
    posts: Posts,
    extractor: Extractor,
    room: Room,
    planes: NDArray[np.int16],
    contextual: NDArray[np.bool_],
    detectors: Integers,
    shares: Floats,
    spans: NDArray[np.float64],
) -> None:
    """Leave in `spans[post]` the start, end and weight of the parts that moved a detector most."""
    for post in range(len(spans)):
        plane, lane = planes[detectors[post] // LANES], detectors[post] % LANES
        extent, turns, context_rows = _read(posts, post, extractor, room)
        _accumulate(plane, room, 0, extent.end)
        whole = _describe_whole(room, extent, turns, context_rows)
        span, ranges, tone = unbroken(0, extent.tokens), whole[:TONE], whole[TONE]
        if not contextual[detectors[post] // LANES, lane]:
            count = _list_windows(extractor, room, extent)
            window = _deciding_window(plane, lane, room, extent, count)
            span = span_of(room.windows, window)
            ranges, tone = _describe_window(room, extent, window), unbroken(0, 0)
        share_out(room.scratch, plane[:, lane], span, ranges, tone, shares)
        gather_spans(room.scratch, span[0], span[3], shares, room.cuts, spans[post])
