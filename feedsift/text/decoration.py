"""Letters of other scripts that stand for Latin ones by their looks, as in "ƒяєє ρяιzє".

Russian or Greek must keep them, so they are replaced only in a post that mixes scripts inside
its words, and has next to no letter that resembles no Latin one.
"""

from feedsift.text.characters import CODE, DIGIT, HOMOGLYPH, LETTER, Cells
from feedsift.text.compiled import Indices, step
from feedsift.text.hashing import TWIN, Lookup, look_up, mix

_LETTERS_PER_NON_LATIN = 32
_FLAG_LETTERS = 0x1F1E6  # two of these 26 make a country's flag


@step
def _latin_lookalike(cell: int, spellings: Lookup) -> int:
    return look_up(spellings, mix(TWIN, cell & CODE)) if cell & CODE > 0x7F else 0


@step
def _is_flag_letter(cell: int) -> bool:
    return 0 <= (cell & CODE) - _FLAG_LETTERS < 26


@step
def _is_decorated(
    codes: Cells, spellings: Lookup, cells: Cells, origin: Indices, count: int
) -> bool:
    mixes = non_latin = flag_letters = 0
    for at in range(1, count):
        cell = cells[at]
        if cell & CODE < 0x80:
            continue
        if not _latin_lookalike(cell, spellings):
            non_latin += cell & LETTER != 0
            if non_latin * _LETTERS_PER_NON_LATIN > count:
                return False
        elif _is_flag_letter(cell):
            flag_letters += 1
            if not _is_flag_letter(cells[at + 1]):
                mixes, flag_letters = mixes + (flag_letters % 2 and flag_letters > 1), 0
        else:
            for beside in (at - 1, at + 1):
                if cells[beside] & LETTER:
                    mixes += codes[origin[beside]] >> 7 != codes[origin[at]] >> 7
    return mixes >= 3


@step
def replace_decorative(
    codes: Cells, spellings: Lookup, cells: Cells, origin: Indices, count: int
) -> None:
    if _is_decorated(codes, spellings, cells, origin, count):
        for at in range(1, count):
            latin = _latin_lookalike(cells[at], spellings)
            if not latin and cells[at] & HOMOGLYPH:  # η has been read as h, after its capital
                latin = _latin_lookalike(codes[origin[at]], spellings)
            if latin and (cells[at] & LETTER or not cells[at + 1] & DIGIT):  # ₱500 is an amount
                cells[at] = latin | LETTER | HOMOGLYPH
