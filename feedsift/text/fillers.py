"""Another character in place of every blank, as in "claim.your.prize.now"."""

from feedsift.text.cells import append, cell_of, close, is_code
from feedsift.text.characters import (
    ALNUM,
    BLANK,
    BREAK,
    CODE,
    DIGIT,
    DOT,
    INVISIBLE,
    LETTER,
    SPACE,
    Cells,
)
from feedsift.text.compiled import Indices, step

_FEWEST = 4
_LONGEST_WORDS = 16  # on average; a post with more blanks than that hides none
_SHORTEST_WORDS = 3  # and with more fillers than that, it is spelt out letter by letter
_DOTS_IN_A_HOST = 4
_SPACE, _SLASH, _W, _AT, _HASH = b" /w@#"
_IN_PATHS = tuple(b"-_+=&,%")
_FIRST_UNSPACED, _FIRST_HANGUL = 0xE00, 0xAC00


@step
def _is_spaced_letter(cell: int) -> bool:
    return cell & (LETTER | BREAK) == LETTER and not _FIRST_UNSPACED <= cell & CODE < _FIRST_HANGUL


@step
def _could_fill(code: int, cell: int) -> bool:
    if cell == INVISIBLE:
        return code >= 0x2000  # those before it are accents and vowel points
    return not (cell & (ALNUM | SPACE) or code in (_SLASH, _AT, _HASH))


@step
def find_filler(codes: Cells, table: Cells) -> int:
    """The code of the character that stands between most of the post's words, or -1."""
    blanks = unspaced = 0
    for at in range(len(codes)):
        blanks += codes[at] == _SPACE
        unspaced += (codes[at] >= _FIRST_UNSPACED) & (codes[at] < _FIRST_HANGUL)
    if blanks * _LONGEST_WORDS >= len(codes) or 2 * unspaced > len(codes):
        return -1
    # Boyer and Moore's majority vote, among the signs before a word that are no part of a link.
    leader, lead, host_dots, in_path = -1, 0, 0, False
    for at in range(1, len(codes) - 1):
        code, before = codes[at], codes[at - 1]
        cell = cell_of(code, table)
        if cell & ALNUM:
            continue
        if cell & SPACE or code == _SLASH:
            in_path, host_dots = code == _SLASH, _DOTS_IN_A_HOST * (before == code == _SLASH)
        elif cell == DOT and at > 2 and codes[at - 3] == codes[at - 2] == before == _W:
            host_dots = _DOTS_IN_A_HOST
        elif cell == DOT and host_dots:
            host_dots -= 1
        elif in_path and code in _IN_PATHS:
            continue
        elif _could_fill(code, cell) and _is_spaced_letter(cell_of(codes[at + 1], table)):
            leader = leader if lead else code
            lead += 1 if code == leader else -1
    is_filler = lead >= max(_FEWEST, 2 * blanks) and lead * _SHORTEST_WORDS < len(codes)
    return leader if is_filler and not _parts_letters(codes, leader) else -1


@step
def _parts_letters(codes: Cells, filler: int) -> bool:
    """Whether it mostly follows single letters, as in "p.r.i.z.e", and not words."""
    lead = 0
    for at in range(2, len(codes)):
        if codes[at] == filler:
            lead += 1 if codes[at - 2] == filler else -1
    return lead > 0


@step
def replace_filler(codes: Cells, filler: int, table: Cells, cells: Cells, origin: Indices) -> int:
    """Look the characters up again, with blanks for `filler`. It stays inside 6.99, and where
    it is doubled, as at the end of a sentence."""
    count = 1
    for at in range(len(codes)):
        cell = cell_of(codes[at], table)
        if codes[at] == filler:
            after = codes[at + 1] if at + 1 < len(codes) else filler
            in_number = cells[count - 1] & cell_of(after, table) & DIGIT
            stays = in_number or (after == filler and not is_code(cells[count - 1], filler))
            cell = cell if stays and cell != INVISIBLE else BLANK
        count = append(cell, at, table, cells, origin, count)
    close(cells, count)
    return count
