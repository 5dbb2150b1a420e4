"""A contact's features: its signs, and keys for exactly who is to be contacted."""

from feedsift.models.fast import signs
from feedsift.text import hosts, numbers, scan
from feedsift.text.characters import ALNUM, CODE, DIGIT, DOT, HOMOGLYPH, LETTER, Cells
from feedsift.text.compiled import Indices, step
from feedsift.text.hashing import CONTACT, HOST_PART, NUMBER, Lookup, look_up, mix, skeleton
from feedsift.text.links import exact_key, kind_of_host, label_before, owner_in

BRAND, LURE = 8, 9  # in a lexicon, the kinds of word that a host's name may hold

_ZERO = ord("0")
_LONG = 15  # characters, of a host's name or of a path
_LONGEST_PART = 13
_NUMBER_SIGNS = (  # by shape
    0,
    signs.SHORT_NUMBER,
    signs.PHONE_NUMBER,
    signs.LONG_NUMBER,
    signs.MASKED_NUMBER,
    signs.CLOCK,
)


@step
def _words_inside(cells: Cells, start: int, end: int, lexicon: Lookup) -> int:
    found = 0
    for first in range(start, end - 2):
        opens = not cells[first - 1] & LETTER
        key = mix(mix(HOST_PART, skeleton(cells[first])), skeleton(cells[first + 1]))
        for last in range(first + 2, min(end, first + _LONGEST_PART)):
            key = mix(key, skeleton(cells[last]))
            kind = look_up(lexicon, key)
            # Short words turn up by chance, so they count only against the edges of a part.
            if kind and last - first + opens + (not cells[last + 1] & LETTER) >= 4:
                found |= signs.BRAND_IN_HOST if kind == BRAND else signs.LURE_IN_HOST
    return found


@step
def _name_signs(
    codes: Cells, cells: Cells, origin: Indices, start: int, end: int, lexicon: Lookup
) -> int:
    """The signs of an unknown host's name: all of it but `www` and the ending."""
    found = _words_inside(cells, start, end, lexicon)
    for at in range(start, end):
        if cells[at] & DIGIT or (cells[at] & HOMOGLYPH and 0 <= codes[origin[at]] - _ZERO <= 9):
            found |= signs.DIGIT_IN_HOST
        elif not cells[at] & ALNUM:
            found |= signs.SUBDOMAIN if cells[at] == DOT else signs.HYPHEN_IN_HOST
    return found | (signs.LONG_HOST if end - start >= _LONG else 0)


@step
def _describe_host(
    codes: Cells, cells: Cells, origin: Indices, mark: Indices, lexicon: Lookup
) -> tuple[int, int, int]:
    start, end, path_end = mark[scan.START], mark[scan.END], mark[scan.DETAIL]
    ending_at, _ = label_before(cells, start, end)
    ending = kind_of_host(cells, ending_at, end, lexicon) & ~hosts.SECOND_LEVEL
    kind, ending_at, owner_at = owner_in(cells, start, end, lexicon)
    owner = exact_key(codes, cells, origin, owner_at, end)
    if mark[scan.KIND] & scan.KINDS == scan.EMAIL:
        return signs.ADDRESS, owner, mix(owner, 1)
    is_shared = kind == hosts.SHORTENER or kind == hosts.CHAT
    exact = mix(exact_key(codes, cells, origin, start, path_end if is_shared else end), 2)
    if kind == hosts.FAMILIAR:
        return signs.FAMILIAR_LINK, owner, exact
    if is_shared:
        found = signs.SHORTENED_LINK if kind == hosts.SHORTENER else signs.CHAT_LINK
        owner = mix(exact, 3)
    else:
        found = signs.USUAL_ENDING if ending == hosts.USUAL else signs.RARE_ENDING
        found = signs.RENTED_HOST if kind == hosts.RENTED else found
        found |= _name_signs(codes, cells, origin, start, ending_at - 1, lexicon)
        found |= signs.LONG_PATH if path_end - end >= _LONG else 0
    return found | signs.UNKNOWN_LINK, owner, exact


@step
def _phone_key(cells: Cells, start: int, end: int) -> int:
    value = 0
    for at in range(start, end):
        if cells[at] & DIGIT:
            value = value * 10 + (cells[at] & CODE) - _ZERO
    return mix(mix(NUMBER, value % 10**numbers.PHONE_DIGITS), 1)


@step
def describe_contact(
    codes: Cells, cells: Cells, origin: Indices, mark: Indices, lexicon: Lookup
) -> tuple[int, int, int]:
    """Its signs, and keys for its owner and for itself, or 0 if it has none."""
    kind, detail = mark[scan.KIND] & scan.KINDS, mark[scan.DETAIL]
    if mark[scan.KIND] & scan.INSIDE:
        return 0, 0, 0
    if kind <= scan.EMAIL:
        return _describe_host(codes, cells, origin, mark, lexicon)
    if kind != scan.NUMBER:
        return signs.listed_sign(lexicon, mix(CONTACT, kind)), 0, 0
    owner = _phone_key(cells, mark[scan.START], mark[scan.END]) if detail == numbers.PHONE else 0
    return _NUMBER_SIGNS[detail], owner, mix(owner, 2)
