"""A link's dots put back, in "evil . top", "evil dot top" and a post with dots for blanks."""

import numpy as np

from feedsift.text import hosts
from feedsift.text.cells import close, in_label, is_code, spells
from feedsift.text.characters import ALNUM, BLANK, CODE, DOT, INVISIBLE, LETTER, UPPER, Cells
from feedsift.text.compiled import Indices, step
from feedsift.text.hashing import JOINER, Lookup, look_up, mix
from feedsift.text.links import follows_scheme, kind_of_host

_SLASH, _STOP, _D = b"/.d"
_FILLER, _ONE_SIDED, _SPELT = 1, 2, 5  # widths: of a dot that became a blank, " ." and " dot "
_SHORTEST_NAME = 3


@step
def _loose_dot(codes: Cells, cells: Cells, origin: Indices, at: int) -> int:
    """How many cells the loose dot takes that starts at `at`, just after a label. 0 for none."""
    width = 0
    if cells[at] == BLANK and cells[at + 1] == DOT:
        width = 2 + (cells[at + 2] == BLANK)
    elif spells(cells, at, b" dot "):
        width = _SPELT
    elif cells[at] == BLANK and cells[at + 1] != BLANK and codes[origin[at]] == _STOP:
        width = _FILLER
    return width if cells[at + width] & ALNUM and in_label(cells[at + width]) else 0


@step
def _next_label(codes: Cells, cells: Cells, origin: Indices, start: int, count: int) -> int:
    """From `start` on, the first label that a loose dot may follow, or else `count`."""
    for at in range(np.uint64(start), np.uint64(count)):
        after = cells[at + np.uint64(1)] & CODE
        may_be_dot = (after == _STOP) | (after == _D) | (codes[np.uint32(origin[at])] == _STOP)
        if (cells[at] == BLANK) & may_be_dot:
            label = np.int64(at)
            while label > start and in_label(cells[label - 1]):
                label -= 1
            return label  # type: ignore[return-value]
    return count


@step
def _label_end(cells: Cells, at: int) -> tuple[int, bool]:
    """Also whether it has a digit or a hyphen beside its letters, which few words have."""
    start, letters = at, 0
    while in_label(cells[at]):
        letters += cells[at] & LETTER != 0
        at += 1
    return at, 0 < letters < at - start


@step
def _ends_host(
    cells: Cells, lexicon: Lookup, name: int, dot: int, ending: int, end: int, is_likely: bool
) -> bool:
    """Whether the label at `ending` closes a host, and does not just go on with a sentence."""
    kind = kind_of_host(cells, ending, end, lexicon)
    if not kind:
        return False
    if is_code(cells[end], _SLASH) and cells[end + 1] & ALNUM:
        return True
    opens_sentence = cells[ending] & UPPER and not cells[ending + 1] & cells[dot - 1] & UPPER
    if opens_sentence or kind_of_host(cells, name, dot, lexicon) == hosts.BEFORE_DOT:
        return False
    is_common = kind & ~hosts.SECOND_LEVEL in (hosts.USUAL, hosts.CHEAP)
    is_spelt = ending - dot == _SPELT
    if end - ending == 2:  # most of these are words in some language
        return is_likely or (is_common and is_spelt)
    return is_likely or ((is_common or is_spelt) and dot - name >= _SHORTEST_NAME)


@step
def _join(cells: Cells, at: int, width: int) -> None:
    cells[at] = DOT
    for blank in range(at + 1, at + width):
        cells[blank] = INVISIBLE


@step
def join_spaced_dots(
    codes: Cells, lexicon: Lookup, cells: Cells, origin: Indices, count: int, every: bool
) -> int:
    """Join `every` loose dot, or only those that lead up to a host's likely ending."""
    at, first, in_host = 1, 0, False  # `first` is the first loose dot of this chain of labels
    joined_at = 0  # an ending that was just joined, and that a country's may follow
    has_joined = False
    while at < count:
        name = at
        at, is_odd = _label_end(cells, at)
        width = _loose_dot(codes, cells, origin, at) if at > name else 0
        if not width:
            at, first, in_host = _next_label(codes, cells, origin, at + 1, count), 0, False
            continue
        is_marked = follows_scheme(cells, name) or (at - name == 3 and spells(cells, name, b"www"))
        if is_marked or not (first or width == _FILLER):  # a filler's chain is the whole post
            first, in_host = at, is_marked
        end, _ = _label_end(cells, at + width)
        is_likely = in_host or is_odd or (name == joined_at and end - at - width == 2)  # co . uk
        if width == _ONE_SIDED and not look_up(lexicon, mix(JOINER, _STOP)):
            first = 0  # a slip as often as a disguise, so it is left to lexicons with joiners
        elif every or _ends_host(cells, lexicon, name, at, at + width, end, is_likely):
            for earlier in range(first or at, at):
                if cells[earlier] == BLANK:
                    _join(cells, earlier, _loose_dot(codes, cells, origin, earlier))
            _join(cells, at, width)
            has_joined = True
            is_second = kind_of_host(cells, at + width, end, lexicon) & hosts.SECOND_LEVEL
            first, in_host, joined_at = 0, False, at + width if is_second else 0
        at += width
    if not has_joined:
        return count
    kept = 1
    for at in range(1, count):
        cells[kept], origin[kept] = cells[at], origin[at]
        kept += cells[at] != INVISIBLE
    close(cells, kept)
    return kept
