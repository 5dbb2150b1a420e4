"""The compiled pass's reading of one post, as Python strings and lists."""

from typing import NamedTuple

import numpy as np

from feedsift.text import scan
from feedsift.text.cells import cell_of
from feedsift.text.characters import CODE, JOINED, LETTER, LIGATURE, STAND_IN, UPPER, Cells
from feedsift.text.compiled import code_points, kernel
from feedsift.text.scan import DETAIL, END, KIND, KINDS, START, Buffers, Scanned, buffers_for
from feedsift.text.tables import Tables, skeleton_of, standard_tables


class Folded(NamedTuple):
    plain: str  # after a blank, so that marks index it
    buffers: Buffers  # with only the marks that were made
    is_spelt_out: bool  # "l i k e  t h i s"


@kernel
def _write(codes: Cells, tables: Tables, text: Buffers, literal: bool, exact: bool) -> Scanned:
    """Leave the folded text in `text.letters`."""
    found = scan.scan(codes, tables, text, literal)
    for at in range(found.cells):
        text.letters[at] = text.cells[at] & CODE
    for mark in text.marks[: found.marks if exact else 0]:
        for at in range(mark[START], mark[DETAIL] if mark[KIND] & KINDS != scan.NUMBER else 0):
            cell, code = text.cells[at], codes[text.origin[at]]
            alone = cell_of(code, tables.characters)
            if cell & STAND_IN:
                text.letters[at] = code if alone & (STAND_IN | LIGATURE) else alone & CODE
            elif at >= mark[END] and cell & LETTER and code < 0x80:
                text.letters[at] = code
    return found


def scanned(text: str, literal: bool = False, exact: bool = True) -> Folded:
    """If `exact`, contacts keep their look-alikes, and paths their capitals."""
    buffers = buffers_for(len(text))
    found = _write(code_points(text), standard_tables(), buffers, literal, exact)
    plain = buffers.letters[: found.cells].tobytes().decode("utf-32-le")
    marked = buffers._replace(marks=buffers.marks[: found.marks])
    return Folded(plain, marked, bool(found.flags & JOINED))


def fold(text: str) -> str:
    """A skeleton for comparing texts: no disguises or case, every digit 0, and l the same as i."""
    return skeleton_of(scanned(text, exact=False).plain[1:])


def undisguise(text: str) -> str:
    """The text in lower case without disguises, but with its numbers and its true contacts:
    `paypa1.com` is not `paypal.com`."""
    return scanned(text).plain[1:].lower()


def with_capitals(text: str) -> str:
    """As `undisguise`, but with the capitals that the text had, if its words are still apart."""
    plain, buffers, is_spelt_out = scanned(text)
    if is_spelt_out:
        return plain[1:]
    characters = list(plain)
    for at in np.flatnonzero(buffers.cells[: len(plain)] & UPPER).tolist():
        characters[at] = characters[at].upper()
    return "".join(characters[1:])
