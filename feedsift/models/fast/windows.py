"""The parts of a post that are scored by themselves, so that padding cannot hide a scam.

A short post is one window. A long one is cut into blocks at the ends of its sentences; its
windows are each opening and each close, and runs of blocks that slide over the middle. A window
is scored as if it were a post, so a scam is not marked down for what surrounds it.
"""

import numpy as np
from numpy.typing import NDArray

from feedsift.models.fast.characters import CODE, SPACE
from feedsift.models.fast.compiled import Indices, step
from feedsift.models.fast.features import TOKEN_ROWS, Extent, Scratch
from feedsift.models.fast.folding import is_thai
from feedsift.models.fast.signs import list_pairs

Windows = NDArray[np.int64]  # for each: its first token, and the token after its last
Ranges = tuple[tuple[int, int], ...]  # of `Scratch.rows`, one for each channel

# Each channel is scaled to its own length, so that a link counts the same in a wordy post.
GRAMS, WORDS, CONTACTS, SIGNS, TONE = range(5)  # then tone's context and outline
GAINS = np.array([1.1, 1.3, 1.2, 1.0, 1.1, 0.5, 0.9])
_DAMPING = np.array([24, 15, 0, 1, 4, 4, 0])  # or one word alone would count as a whole post

_ROOTS = 1 / np.sqrt(np.arange(1024).clip(1))  # a division costs as much as ten features

# In tokens.
SHORT = 40
NARROWEST, WIDEST = 8, 128
_SHORTEST_BLOCK, _LONG_BLOCK, _LONGEST_BLOCK = 4, 14, 28
_FULL_STOPS = tuple(map(ord, ".!?۔।"))
_FIRST_EMOJI = 0x1F300


def windows_for(scratch: Scratch) -> Windows:
    return np.empty((len(scratch.cells) + 2 * WIDEST, 2), np.int64)


@step
def _ends_sentence(cell: int) -> bool:
    """Whether a blank after it does. Thai has no full stop, and keeps no blanks inside."""
    code = cell & CODE
    found = (code >= _FIRST_EMOJI) | is_thai(cell)
    for stop in _FULL_STOPS:
        found |= code == stop
    return found


@step
def _cut(scratch: Scratch, tokens: int, cuts: Indices) -> int:
    """Block `i` is the tokens from `cuts[i]` to `cuts[i + 1]`. Returns how many there are."""
    blocks = cuts[0] = last = 0
    was_forced = False
    for token in range(1, tokens):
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
    cuts[blocks + 1] = tokens
    return blocks + 1


@step
def _add(windows: Windows, count: int, first: int, end: int) -> int:
    if not NARROWEST <= end - first <= WIDEST:
        return count
    windows[count, 0], windows[count, 1] = first, end
    return count + 1


@step
def list_windows(scratch: Scratch, tokens: int, cuts: Indices, windows: Windows) -> int:
    """Returns how many windows there are, at least one."""
    if tokens <= SHORT:
        windows[0, 0], windows[0, 1] = 0, tokens
        return 1
    blocks = _cut(scratch, tokens, cuts)
    count = _add(windows, 0, 0, tokens)
    for block in range(1, blocks):
        cut = int(cuts[block])
        count = _add(windows, count, 0, cut)
        count = _add(windows, count, cut, tokens)
    if tokens > WIDEST:
        for width, stride in ((2, 1), (3, 1), (5, 2)):
            for block in range(1, blocks - width, stride):
                count = _add(windows, count, cuts[block], cuts[block + width])
    return count


@step
def describe(scratch: Scratch, extent: Extent, first: int, end: int) -> Ranges:
    """Where a window's rows are. Its signs are written after the post's rows."""
    signs = 0
    for token in range(np.uint64(first), np.uint64(end)):  # unsigned, so that it is vectorised
        signs |= scratch.signs[token]
    pairs_end = list_pairs(signs, scratch.rows, extent.end)
    contacts_at = extent.contacts_at
    return (
        (scratch.starts[first] - 1, scratch.starts[end] - 1),
        (extent.words_at + TOKEN_ROWS * first, extent.words_at + TOKEN_ROWS * end),
        (contacts_at + scratch.contacts[first], contacts_at + scratch.contacts[end]),
        (extent.end, pairs_end),
    )


@step
def value_of(channel: int, start: int, end: int) -> float:
    """What each feature of a channel's range counts for."""
    count = end - start + _DAMPING[channel]
    return GAINS[channel] * (_ROOTS[count] if count < len(_ROOTS) else 1 / np.sqrt(count))  # type: ignore[no-any-return]
