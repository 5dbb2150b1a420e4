"""Text that is stored backwards and shown forwards, under a bidirectional override."""

from feedsift.text.cells import is_code
from feedsift.text.characters import BLANK, CODE, LETTER, UPPER, Cells
from feedsift.text.compiled import Indices, step

_END, _LEFT_TO_RIGHT, _RIGHT_TO_LEFT = 0x202C, 0x202D, 0x202E
_LINE_FEED, _SLASH, _COLON = b"\n/:"
_STOPS = tuple(b".,!?:")


@step
def _reads_forwards(first: int, second: int, third: int) -> int:
    """1 for three cells that text has in this order only: "a, ", " Ab" or "://"."""
    closes = first & LETTER != 0 and second & CODE in _STOPS and third == BLANK
    opens = first == BLANK and second & UPPER != 0 and third & (LETTER | UPPER) == LETTER
    return int(closes or opens or (is_code(first, _COLON) and second & third & CODE == _SLASH))


@step
def _is_backwards(cells: Cells, start: int, end: int, override: int) -> bool:
    """Whether the text really is stored backwards. Some apps strip the override and show the stored
    order, so the override alone does not tell."""
    lead, right_to_left = 0, 0
    for at in range(start, end):
        before = cells[at - 1] if at > start else BLANK
        after = cells[at + 1] if at + 1 < end else BLANK
        lead += _reads_forwards(before, cells[at], after)
        lead -= _reads_forwards(after, cells[at], before)
        if cells[at] & LETTER:
            right_to_left += 1 if 0x590 <= cells[at] & CODE < 0x900 else -1
    return lead < 0 or (lead == 0 and (override == _RIGHT_TO_LEFT) != (right_to_left > 0))


@step
def apply_overrides(codes: Cells, cells: Cells, origin: Indices, count: int) -> bool:
    """An override lasts until it is ended, or to the end of its line. False if there is none."""
    overrides = 0
    for at in range(len(codes)):  # vectorised, unlike the loop below
        overrides += (codes[at] == _RIGHT_TO_LEFT) | (codes[at] == _LEFT_TO_RIGHT)
    at, end = 0, 1
    while overrides and at < len(codes):
        override, opened = codes[at], at
        at += 1
        if override != _RIGHT_TO_LEFT and override != _LEFT_TO_RIGHT:
            continue
        while at < len(codes) and not (_END <= codes[at] <= _RIGHT_TO_LEFT):
            if codes[at] == _LINE_FEED:
                break
            at += 1
        while end < count and origin[end] < opened:
            end += 1
        start = end
        while end < count and origin[end] < at:
            end += 1
        if _is_backwards(cells, start, end, override):
            for left in range(start, (start + end) // 2):
                right = start + end - 1 - left
                cells[left], cells[right] = cells[right], cells[left]
                origin[left], origin[right] = origin[right], origin[left]
    return overrides > 0
