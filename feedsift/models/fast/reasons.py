"""From a window's weighted features to the spans of text that moved its score most."""

import numpy as np
from numpy.typing import NDArray

from feedsift.models.fast.features import TOKEN_ROWS, Scratch
from feedsift.models.fast.windows import CONTACTS, GRAMS, SIGNS, TONE, WORDS, Ranges, Span, value_of
from feedsift.text.characters import CODE, SPACE
from feedsift.text.compiled import Indices, step, trailing_zeros

Floats = NDArray[np.float32]

MOST_FOR, MOST_AGAINST = 4, 2
_LONGEST_PHRASE = 4  # pieces
_JOINS = 0.3  # a neighbour joins a span if it pulls the same way at least this much as hard
_UNSPACED_SCRIPTS = 0xE00  # from Thai on, a piece is a few tokens and not a whole word
_UNSPACED_PIECE = 3


@step
def _sum(weights: NDArray[np.int16], rows: Indices, start: int, end: int) -> int:
    total = 0
    for at in range(start, end):
        total += weights[rows[at]]
    return total


@step
def _share_signs(
    scratch: Scratch,
    weights: NDArray[np.int16],
    span: Span,
    pairs: Span,
    shares: Floats,
) -> None:
    """A pair's weight goes half to the first token that gave each of its signs."""
    givers = scratch.keys  # the tokens' keys are no longer needed
    for sign in range(64):
        givers[sign] = -1
    for token in range(span[3] - 1, span[0] - 1, -1):
        signs = 0 if span[1] <= token < span[2] else scratch.signs[token]
        while signs:
            givers[trailing_zeros(signs)] = token
            signs &= signs - 1
    value = value_of(SIGNS, pairs)
    for at in range(pairs[0], pairs[1]):
        row = scratch.rows[at]
        one, other = givers[row >> 6], givers[row & 63]
        if one >= 0:  # no token gives "has no link"
            shares[one] += value * weights[row] / 2
            shares[other if other >= 0 else one] += value * weights[row] / 2


@step
def share_out(
    scratch: Scratch,
    weights: NDArray[np.int16],
    span: Span,
    ranges: Ranges,
    tone: Span,
    shares: Floats,
) -> None:
    """Leave in `shares[token]` what each token of a window added to its sum."""
    first, gap, after, end = span
    rows, starts, contacts = scratch.rows, scratch.starts, scratch.contacts
    gram_value, word_value = value_of(GRAMS, ranges[GRAMS]), value_of(WORDS, ranges[WORDS])
    contact_value, tone_value = value_of(CONTACTS, ranges[CONTACTS]), value_of(TONE, tone)
    contacts_at = ranges[CONTACTS][0] - contacts[first]
    for token in range(first, end):
        share = gram_value * _sum(weights, rows, starts[token] - 1, starts[token + 1] - 1)
        words_at = ranges[WORDS][0] + TOKEN_ROWS * (token - first)
        share += word_value * _sum(weights, rows, words_at, words_at + TOKEN_ROWS)
        own = contacts_at + contacts[token], contacts_at + contacts[token + 1]
        share += contact_value * _sum(weights, rows, *own)
        if tone[1] > tone[0]:
            share += tone_value * weights[rows[tone[0] + token]]
        shares[token] = 0 if gap <= token < after else share
    _share_signs(scratch, weights, span, ranges[SIGNS], shares)


@step
def _join_pieces(scratch: Scratch, first: int, end: int, shares: Floats, cuts: Indices) -> int:
    """Merge tokens into the pieces between blanks, so that a link is shown whole."""
    pieces = 0
    for token in range(first, end):
        at, share = scratch.starts[token], shares[token]
        is_unspaced = scratch.cells[at] & CODE >= _UNSPACED_SCRIPTS
        is_full = pieces and is_unspaced and token - cuts[pieces - 1] >= _UNSPACED_PIECE
        if token == first or scratch.cells[at - 1] & SPACE or is_full:
            cuts[pieces], shares[pieces] = token, 0
            pieces += 1
        shares[pieces - 1] += share
    cuts[pieces] = end
    return pieces


@step
def _take_strongest(shares: Floats, pieces: int, direction: int) -> tuple[int, int, float]:
    peak = 0
    for piece in range(pieces):
        peak = piece if direction * shares[piece] > direction * shares[peak] else peak
    least = _JOINS * direction * shares[peak]
    if least <= 0:
        return 0, 0, 0.0
    first, end = peak, peak + 1
    while end - first < _LONGEST_PHRASE:
        left = direction * shares[first - 1] if first else 0.0
        right = direction * shares[end] if end < pieces else 0.0
        if max(left, right) < least:
            break
        first, end = (first - 1, end) if left > right else (first, end + 1)
    weight = 0.0
    for piece in range(first, end):
        weight += shares[piece]
        shares[piece] = 0
    return first, end, weight


@step
def gather_spans(
    scratch: Scratch,
    first: int,
    end: int,
    shares: Floats,
    cuts: Indices,
    spans: NDArray[np.float64],
) -> None:
    """Fill rows of `spans` with a start, an end and a weight; unused rows are left alone."""
    pieces = _join_pieces(scratch, first, end, shares, cuts)
    for span in range(MOST_FOR + MOST_AGAINST if pieces else 0):
        opening, close, weight = _take_strongest(shares, pieces, 1 if span < MOST_FOR else -1)
        if weight:
            last = scratch.starts[cuts[close]] - 1
            last -= scratch.cells[last] & SPACE != 0
            one, other = scratch.origin[scratch.starts[cuts[opening]]], scratch.origin[last]
            spans[span, 0], spans[span, 1] = min(one, other), max(one, other) + 1  # if reversed
            spans[span, 2] = weight
