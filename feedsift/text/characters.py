"""What each character folds to. `python -m recipe.characters` makes the table.

It is stored, not computed, because each Python has its own version of Unicode, and a model
must see the same features under all of them.
"""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

# Each is a folded code point in the low bits, with flags above it. They are signed because numba
# turns a mix of signed and unsigned integers into a float.
Cells = NDArray[np.int32]

CODE = (1 << 21) - 1
LETTER = 1 << 21
DIGIT = 1 << 22
SPACE = 1 << 23
UPPER = 1 << 24
BREAK = 1 << 25  # starts a token even straight after a letter: signs, ideographs, Thai syllables
HOMOGLYPH = 1 << 26  # only looks like what it folds to, so in a link it names another host
SEPARATOR = 1 << 27  # can stand between the letters of a s-p-a-c-e-d word
BRACKET = 1 << 28
INVISIBLE = 1 << 29
LIGATURE = 1 << 30  # the code is then the place in the table of the cells that it stands for
JOINED = INVISIBLE  # reused after folding, for a letter of a s p a c e d word
ALNUM = LETTER | DIGIT

BLANK = ord(" ") | SPACE | SEPARATOR
DOT = ord(".") | BREAK | SEPARATOR
MARGIN = 8  # blanks after the last cell, so that a step may look ahead without a check

TABULATED = 0x20000  # above this lie only ideographs, tags and unassigned code points
FIRST_TAG = 0xE0000
LONGEST_LIGATURE = 3
TABLE_FILE = Path(__file__).with_name("characters.npz")


@cache
def character_table() -> Cells:
    with np.load(TABLE_FILE) as stored:
        changes: Cells = stored["changes"]
    return changes ^ np.arange(len(changes), dtype=np.int32)
