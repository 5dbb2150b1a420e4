"""The compiled pass's reading of posts, as Python strings and lists."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from feedsift.text import scan
from feedsift.text.cells import cell_of, cells_for
from feedsift.text.characters import CODE, HOMOGLYPH, JOINED, LETTER, LIGATURE, Cells
from feedsift.text.compiled import kernel, packed, unpacked
from feedsift.text.scan import DETAIL, END, KIND, KINDS, START, Buffers, Marks, buffers_for
from feedsift.text.tables import Tables, skeleton_of, standard_tables


class Folded(NamedTuple):
    plain: str  # after a blank, so that marks index it
    marks: list[list[int]]  # a kind, a start and an end; then the start and end in the post
    is_spelt_out: bool  # "l i k e  t h i s"


@kernel
def _write(
    codes: Cells,
    lengths: NDArray[np.int64],
    tables: Tables,
    text: Buffers,
    literal: bool,
    exact: bool,
    plain: Cells,
    marks: Marks,
    facts: NDArray[np.int64],
) -> None:
    """Each post's `facts` are where its text and its marks end, and whether it is spelt out."""
    start = written = marked = 0
    for post in range(len(lengths)):
        own, start = codes[start : start + lengths[post]], start + lengths[post]
        found = scan.scan(own, tables, text, literal)
        for at in range(found.cells):
            plain[written + at] = text.cells[at] & CODE
        for mark in text.marks[: found.marks if exact else 0]:
            for at in range(mark[START], mark[DETAIL] if mark[KIND] & KINDS != scan.NUMBER else 0):
                cell, code = text.cells[at], own[text.origin[at]]
                alone = cell_of(code, tables.characters)
                if cell & HOMOGLYPH:
                    plain[written + at] = code if alone & (HOMOGLYPH | LIGATURE) else alone & CODE
                elif at >= mark[END] and cell & LETTER and code < 0x80:
                    plain[written + at] = code
            marks[marked, 0], marks[marked, 1], marks[marked, 2] = (
                mark[KIND],
                mark[START],
                mark[END],
            )
            marks[marked, 3] = text.origin[mark[START]]
            marks[marked, 4] = text.origin[mark[END] - 1] + 1
            marked += 1
        written += found.cells
        facts[post, 0], facts[post, 1], facts[post, 2] = written, marked, found.flags & JOINED


def fold_all(texts: Sequence[str], literal: bool = False, exact: bool = True) -> list[Folded]:
    """If `exact`, contacts are marked, and keep their look-alikes and their paths' capitals."""
    codes, lengths, longest = packed(texts)
    size = cells_for(len(codes)) + len(texts)
    plain, marks = np.empty(size, np.int32), np.empty((size, 5), np.int32)
    facts, tables = np.empty((len(texts), 3), np.int64), standard_tables()
    _write(codes, lengths, tables, buffers_for(longest), literal, exact, plain, marks, facts)
    bounds = [0, *facts[:, 1].tolist()]
    rows = marks[: bounds[-1]].tolist()
    each = [rows[start:end] for start, end in pairwise(bounds)]
    return list(map(Folded, unpacked(plain, facts[:, 0]), each, map(bool, facts[:, 2].tolist())))


def fold(text: str) -> str:
    """A skeleton for comparing texts: no disguises or case, every digit 0, and l the same as i."""
    return skeleton_of(fold_all([text], exact=False)[0].plain[1:])


def undisguise(text: str) -> str:
    """The text in lower case without disguises, but with its numbers and its true contacts:
    `paypa1.com` is not `paypal.com`."""
    return fold_all([text])[0].plain[1:].lower()
