"""Where a number ends, and what its shape says that it is."""

from feedsift.text.cells import is_code
from feedsift.text.characters import CODE, DIGIT, SPACE, Cells
from feedsift.text.compiled import step
from feedsift.text.hashing import JOINER, Lookup, look_up, mix

PLAIN, SHORT, PHONE, LONG, MASKED, CLOCK = range(6)
PHONE_DIGITS = 9  # the last ones, which are the same with or without a country's code

_MOST_DIGITS = 16
_WIDEST_GAP = 2
_HYPHEN, _SLASH, _COLON, _OPENING, _CLOSING, _X, _STAR, _PLUS, _ZERO = b"-/:()x*+0"


@step
def _gap(cells: Cells, start: int, lexicon: Lookup) -> int:
    """The width of what parts two groups of one number at `start`, or 0 where the number ends.

    That is a blank, hyphen or bracket or two, or else one of the lexicon's joiners.
    """
    for at in range(start, start + _WIDEST_GAP):
        code = cells[at] & CODE
        if not (cells[at] & SPACE or code in (_HYPHEN, _OPENING, _CLOSING)):
            break
        if cells[at + 1] & DIGIT:
            return at + 1 - start
    sign = start + is_code(cells[start], _CLOSING)
    is_padded = cells[sign] & SPACE != 0 and cells[sign + 2] & SPACE != 0
    sign += is_padded
    end = sign + 1 + is_padded
    end += is_code(cells[end], _OPENING)
    is_joined = cells[end] & DIGIT and look_up(lexicon, mix(JOINER, cells[sign] & CODE))
    return end - start if is_joined else 0


@step
def read_number(cells: Cells, start: int, lexicon: Lookup) -> tuple[int, int]:
    """At a digit: the number's shape, and where it ends."""
    digits, end, has_slash = 0, start, False
    while digits < _MOST_DIGITS:
        if not cells[end] & DIGIT:
            gap = _gap(cells, end, lexicon)
            if not gap:
                break
            has_slash |= is_code(cells[end], _SLASH)
            end += gap
        digits, end = digits + 1, end + 1
    before = cells[start - 1]
    goes_on = cells[end] & CODE in (_COLON, _SLASH) and cells[end + 1] & DIGIT
    if goes_on or (has_slash and digits < PHONE_DIGITS):
        return CLOCK, end
    if digits >= 3 and before & CODE in (_X, _STAR):
        return MASKED, end
    if digits < PHONE_DIGITS:
        return SHORT if digits >= 4 and digits == end - start else PLAIN, end
    is_dialled = is_code(before, _PLUS) or is_code(cells[start], _ZERO) or digits < end - start
    return PHONE if 10 <= digits <= 11 or (is_dialled and digits <= 14) else LONG, end
