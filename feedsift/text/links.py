"""Where a host starts and ends, and whether it is a link or only two words around a dot."""

from feedsift.text import hosts
from feedsift.text.cells import in_label, is_code, spells
from feedsift.text.characters import (
    ALNUM,
    BREAK,
    CODE,
    DIGIT,
    DOT,
    HOMOGLYPH,
    LETTER,
    SPACE,
    UPPER,
    Cells,
)
from feedsift.text.compiled import Indices, step
from feedsift.text.hashing import HOST, Lookup, look_up, mix

LONGEST_HOST = 253
_LONGER_THAN_A_WORD = 14
_HYPHEN, _SLASH, _AT, _COLON, _QUERY, _FRAGMENT, _BACKSLASH = b"-/@:?#\\"


@step
def host_around(cells: Cells, dot: int, literal: bool) -> tuple[int, int]:
    start, end = dot, dot
    while in_label(cells[start - 1]):
        start -= 1
    while is_code(cells[start], _HYPHEN):
        start += 1
    while cells[end] == DOT and cells[end + 1] & ALNUM and in_label(cells[end + 1]):
        end += 1
        while in_label(cells[end]):
            end += 1
    while end > dot and not cells[end - 1] & ALNUM:
        end -= 1
    last, _ = label_before(cells, start, end)
    starts_sentence = cells[last] & UPPER and not (cells[last + 1] | cells[last - 2]) & UPPER
    if last - 1 > dot and starts_sentence and not (literal or is_code(cells[end], _SLASH)):
        end = last - 1  # example.com.Reply now
    return max(start, end - LONGEST_HOST), end


@step
def opens_host(cells: Cells, at: int) -> bool:
    """Whether a label, a dot and another label start here."""
    start = at
    while in_label(cells[at]):
        at += 1
    return at > start and cells[at] == DOT and cells[at + 1] & ALNUM != 0


@step
def label_before(cells: Cells, start: int, end: int) -> tuple[int, int]:
    """Where the label that ends at `end` starts, and all its cells' flags together."""
    flags = 0
    while end > start and cells[end - 1] != DOT:
        end -= 1
        flags |= cells[end]
    return end, flags


@step
def kind_of_host(cells: Cells, start: int, end: int, lexicon: Lookup) -> int:
    key = HOST
    for at in range(end - 1, start - 1, -1):
        key = mix(key, cells[at] & CODE)
    return look_up(lexicon, key)


@step
def listed_parent(cells: Cells, start: int, end: int, lexicon: Lookup) -> tuple[int, int]:
    """The kind of the longest listed host that this one is or lies under, and where it starts."""
    found, found_at, key, flags = 0, start, HOST, 0
    for at in range(end - 1, start - 1, -1):
        key, flags = mix(key, cells[at] & CODE), flags | cells[at]
        if at == start or cells[at - 1] == DOT:
            kind = look_up(lexicon, key) & ~hosts.SECOND_LEVEL
            if 0 < kind <= hosts.RENTED and not (kind == hosts.FAMILIAR and flags & HOMOGLYPH):
                found, found_at = kind, at
    return found, found_at


@step
def owner_in(cells: Cells, start: int, end: int, lexicon: Lookup) -> tuple[int, int, int]:
    """A host's `listed_parent` kind, where its public ending starts, and where its owner does."""
    ending_at, _ = label_before(cells, start, end)
    kind, listed_at = listed_parent(cells, start, end, lexicon)
    name_at, _ = label_before(cells, start, max(ending_at - 1, start))
    is_country = end - ending_at == 2 and name_at > start
    if is_country and kind_of_host(cells, name_at, ending_at - 1, lexicon) & hosts.SECOND_LEVEL:
        ending_at = name_at
    if kind == hosts.RENTED:
        ending_at = listed_at
    return kind, ending_at, label_before(cells, start, max(ending_at - 1, start))[0]


@step
def registered_at(
    codes: Cells, cells: Cells, origin: Indices, start: int, end: int, suffixes: Lookup
) -> int:
    """Where the registered domain starts: `end` if no suffix is listed, and -1 if the host is
    itself a suffix."""
    found, key, labels = end, HOST, 0
    for at in range(end - 1, start - 1, -1):
        key = mix(key, codes[origin[at]] if cells[at] & HOMOGLYPH else cells[at] & CODE)
        if at == start or cells[at - 1] == DOT:
            found = at if labels else found
            labels = look_up(suffixes, key) or max(labels - 1, 0)
    return -1 if look_up(suffixes, key) else found


@step
def exact_key(codes: Cells, cells: Cells, origin: Indices, start: int, end: int) -> int:
    """A key that tells a host from its look-alikes."""
    key = HOST
    for at in range(start, end):
        key = mix(key, ~codes[origin[at]] if cells[at] & HOMOGLYPH else cells[at] & CODE)
    return key


@step
def follows_scheme(cells: Cells, start: int) -> bool:
    at = start - (cells[start - 1] & SPACE != 0)  # copied from a page, a link often has a blank
    return (
        at > 3
        and is_code(cells[at - 1], _SLASH)
        and (is_code(cells[at - 2], _COLON) or is_code(cells[at - 3], _COLON))
    )


@step
def has_www(cells: Cells, start: int, end: int) -> bool:
    return spells(cells, start, b"www.") and end - start > 4


@step
def is_link(cells: Cells, start: int, end: int, marked: bool, lexicon: Lookup) -> bool:
    """Whether a host is a link, and not "3.50" or "at home.Love you". A scheme marks it."""
    if listed_parent(cells, start, end, lexicon)[0]:
        return True
    ending_at, ending_flags = label_before(cells, start, end)
    name_at, name_flags = label_before(cells, start, ending_at - 1)
    if not ending_flags & LETTER:
        return marked and not name_flags & LETTER  # an IP address
    ending = kind_of_host(cells, ending_at, end, lexicon) & ~hosts.SECOND_LEVEL
    if marked or ending == hosts.USUAL or ending == hosts.CHEAP:
        return True
    if not name_flags & LETTER or ending_flags & DIGIT or end - ending_at < 2:
        return False
    has_path = is_code(cells[end], _SLASH) and cells[end + 1] & ALNUM != 0
    is_odd = name_flags & (DIGIT | BREAK) != 0 and ending_at - start > 5
    is_odd |= ending == hosts.DELEGATED and ending_at - name_at > _LONGER_THAN_A_WORD
    return (has_path or is_odd) and (ending != 0 or end - ending_at <= 3)


@step
def path_end(cells: Cells, host_end: int) -> int:
    end = host_end
    while is_code(cells[host_end], _SLASH) and not cells[end] & SPACE:
        if end - host_end == LONGEST_HOST:
            break
        end += 1
    return end


@step
def next_link(cells: Cells, start: int, end: int) -> int:
    """Where the path from `start` redirects to a whole link, or else its end."""
    for at in range(start, end):
        if is_code(cells[at], _COLON) and is_code(cells[at + 1], _SLASH):
            return at
    return end


@step
def odd_authority(cells: Cells, start: int) -> tuple[int, int]:
    """After a scheme, the host that a browser opens, if `host_around` would find another: one
    after a user's name, in another script, or with no dot. Else an empty range."""
    host, end, dots, is_odd, has_stranger = start, start, 0, False, False
    for at in range(start, start + 4 * LONGEST_HOST):
        cell, code = cells[at], cells[at] & CODE
        if cell & SPACE or code in (_SLASH, _QUERY, _FRAGMENT, _BACKSLASH):
            break
        if code == _AT:
            host, end, dots, is_odd = at + 1, at + 1, 0, True
        elif end == at and (cell & ALNUM or code == _HYPHEN or cell == DOT):
            end += 1
            has_stranger |= cell != DOT and not in_label(cell)
            if cell == DOT and cells[at + 1] & ALNUM:
                dots, is_odd = dots + 1, is_odd or has_stranger
    return (host, end) if is_odd or not dots else (start, start)
