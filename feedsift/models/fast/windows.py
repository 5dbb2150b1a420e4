"""The parts of a post that are scored by themselves, so that padding cannot hide a scam.

A short post is one window. A long one is cut into blocks at the ends of its sentences; its
windows are each opening and each close, runs of blocks that slide over the middle, and an opening
joined to a close. A window is scored as if it were a post, so a scam is not marked down for what
surrounds it, or for what is put in its middle. A text with parts, such as a link card, also has
the windows of each part.
"""

import numpy as np
from numpy.typing import NDArray

from feedsift.models.fast.features import TOKEN_ROWS, Extent, Scratch
from feedsift.models.fast.signs import list_pairs
from feedsift.schema import PART_MARK
from feedsift.text.cells import is_thai
from feedsift.text.characters import CODE, SPACE
from feedsift.text.compiled import Indices, step

Span = tuple[int, int, int, int]  # a start, the start and end of a gap that is left out, an end
Windows = NDArray[np.int64]  # a span of tokens for each
Ranges = tuple[Span, ...]  # of `Scratch.rows`, one for each channel

# Each channel is scaled to its own length, so that a link counts the same in a wordy post.
GRAMS, WORDS, CONTACTS, SIGNS, TONE = range(5)  # then tone's context and outline
GAINS = np.array([1.1, 1.3, 1.2, 1.0, 1.1, 0.5, 0.9])
_DAMPING = np.array([24, 15, 0, 1, 4, 4, 0])  # or one word alone would count as a whole post

_ROOTS = 1 / np.sqrt(np.arange(1024).clip(1))  # a division costs as much as ten features

# In tokens.
SHORT = 40
NARROWEST, WIDEST = 8, 128
_SHORTEST_BLOCK, _LONG_BLOCK, _LONGEST_BLOCK = 4, 14, 28
_SPLITS = ((1, 1), (2, 1), (1, 2), (2, 2), (3, 3))  # blocks of the opening and of the close
_FULL_STOPS = tuple(map(ord, ".!?۔।"))
_FIRST_EMOJI = 0x1F300
_PART_MARK = ord(PART_MARK)


def windows_for(scratch: Scratch) -> Windows:
    return np.empty((2 * len(scratch.cells) + 2 * WIDEST, 4), np.int64)


@step
def _ends_sentence(cell: int) -> bool:
    """Whether a blank after it does. Thai has no full stop, and keeps no blanks inside."""
    code = cell & CODE
    found = (code >= _FIRST_EMOJI) | is_thai(cell)
    for stop in _FULL_STOPS:
        found |= code == stop
    return found


@step
def _cut(scratch: Scratch, first: int, end: int, cuts: Indices) -> int:
    """Block `i` is the tokens from `cuts[i]` to `cuts[i + 1]`. Returns how many there are."""
    blocks = 0
    cuts[0] = last = first
    was_forced = False
    for token in range(first + 1, end):
        at, length = scratch.starts[token], token - last
        after_blank = scratch.cells[at - 1] & SPACE != 0
        after_sentence = after_blank & _ends_sentence(scratch.cells[max(at - 2, 0)])
        after_contact = after_blank & (scratch.contacts[token] != scratch.contacts[last])
        is_natural = after_sentence | after_contact
        is_forced = length >= (_LONG_BLOCK if after_blank else _LONGEST_BLOCK)
        if is_forced | (is_natural & (was_forced | (length >= _SHORTEST_BLOCK))):
            blocks += length >= _SHORTEST_BLOCK  # else a forced cut moves on to a natural one
            cuts[blocks] = last = token
            was_forced = not is_natural
    cuts[blocks + 1] = end
    return blocks + 1


@step
def unbroken(start: int, end: int) -> Span:
    return np.int64(start), np.int64(end), np.int64(end), np.int64(end)  # type: ignore[return-value]


@step
def size_of(span: Span) -> int:
    return span[1] - span[0] + span[3] - span[2]


@step
def span_of(windows: Windows, window: int) -> Span:
    return windows[window, 0], windows[window, 1], windows[window, 2], windows[window, 3]


@step
def _put(windows: Windows, window: int, span: Span) -> int:
    windows[window, 0], windows[window, 1], windows[window, 2], windows[window, 3] = span
    return window + 1


@step
def _add(windows: Windows, count: int, span: Span) -> int:
    return _put(windows, count, span) if NARROWEST <= size_of(span) <= WIDEST else count


@step
def _add_windows(
    scratch: Scratch, first: int, end: int, split: bool, cuts: Indices, windows: Windows, count: int
) -> int:
    """Those of the tokens from `first` to `end`, at least one."""
    tokens = end - first
    if tokens <= SHORT:
        return _put(windows, count, unbroken(first, end))
    blocks = _cut(scratch, first, end, cuts)
    count = _add(windows, count, unbroken(first, end))
    for block in range(1, blocks):
        count = _add(windows, count, unbroken(first, cuts[block]))
        count = _add(windows, count, unbroken(cuts[block], end))
    if tokens > WIDEST:
        for width, stride in ((2, 1), (3, 1), (5, 2)):
            for block in range(1, blocks - width, stride):
                count = _add(windows, count, unbroken(cuts[block], cuts[block + width]))
    for opening, close in _SPLITS:
        if split and opening + close < blocks:
            gap, after = int(cuts[opening]), int(cuts[blocks - close])
            if 2 * (after - gap) >= tokens:  # less padding than that hides little
                count = _add(windows, count, (first, gap, after, end))
    return count


@step
def _has_parts(scratch: Scratch, tokens: int) -> bool:
    found = False
    for at in range(np.uint64(scratch.starts[tokens])):  # unsigned, so that it is vectorised
        found |= scratch.cells[at] & CODE == _PART_MARK
    return found


@step
def list_windows(
    scratch: Scratch, tokens: int, split: bool, cuts: Indices, windows: Windows
) -> int:
    """Returns how many windows there are, at least one."""
    first = count = 0
    count = _add_windows(scratch, first, tokens, split, cuts, windows, count)
    for token in range(tokens + 1 if _has_parts(scratch, tokens) else 0):
        if token == tokens or scratch.cells[scratch.starts[token]] & CODE == _PART_MARK:
            if first < token:
                count = _add_windows(scratch, first, token, split, cuts, windows, count)
            first = token + 1
    return count


@step
def _rows_at(base: int, places: Indices, span: Span) -> Span:
    first, gap, after, end = span
    return base + places[first], base + places[gap], base + places[after], base + places[end]


@step
def describe(scratch: Scratch, extent: Extent, span: Span) -> Ranges:
    """Where a window's rows are. Its signs are written after the post's rows."""
    first, gap, after, end = span
    signs = 0
    for token in range(np.uint64(first), np.uint64(gap)):  # unsigned, so that it is vectorised
        signs |= scratch.signs[token]
    for token in range(np.uint64(after), np.uint64(end)):
        signs |= scratch.signs[token]
    words_at, each = extent.words_at, TOKEN_ROWS
    return (
        _rows_at(-1, scratch.starts, span),
        (
            words_at + each * first,
            words_at + each * gap,
            words_at + each * after,
            words_at + each * end,
        ),
        _rows_at(extent.contacts_at, scratch.contacts, span),
        unbroken(extent.end, list_pairs(signs, scratch.rows, extent.end)),
    )


@step
def value_of(channel: int, span: Span) -> float:
    """What each feature of a channel's range counts for."""
    count = size_of(span) + _DAMPING[channel]
    return GAINS[channel] * (_ROOTS[count] if count < len(_ROOTS) else 1 / np.sqrt(count))  # type: ignore[no-any-return]
