"""Finds a table's header, which may stand below a title or be missing."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from feedsift.connectors.files.label_words import COLUMN_NAMES, detector_of, is_class_word
from feedsift.connectors.files.layout import Layout
from feedsift.connectors.files.names import NoColumn, listed, names_field, names_text, plain

SEARCHED_ROWS = 30
Cells = Sequence[str]


class Header(NamedTuple):
    names: list[str]  # distinct, and never empty
    row: int  # among the rows searched; -1 in a table that has none
    named: int  # how many columns there are up to the last that has a name of its own


def filled(cells: Cells) -> int:
    return sum(1 for cell in cells if cell.strip())


def usual_names(cells: Cells) -> int:
    """How many of the cells name a post's field or its label."""
    short = [cell for cell in cells if len(cell) < 200]
    return sum(
        1 for cell in short if names_field(cell) or detector_of(cell) or plain(cell) in COLUMN_NAMES
    )


def find_header(rows: Sequence[Cells], layout: Layout) -> Header | None:
    """The fullest row that names a text column: a title such as "Messages" has fewer cells."""
    wanted = layout.texts()
    candidates = [
        index
        for index, cells in enumerate(rows)
        if any(names_text(cell, wanted) for cell in cells) and _may_be_header(rows, index)
    ]
    full = [cells for cells in rows if filled(cells)]
    if full and not wanted and all(_is_labelled_text(cells) for cells in full):
        return Header(["label", "text"], -1, 2)  # as the SMS Spam Collection is published
    if candidates:
        row = max(candidates, key=lambda index: filled(rows[index]))
        return _header(rows[row], row)
    if full and wanted and all(map(str.isdecimal, wanted)):
        width = max(map(len, full))
        return Header([str(number + 1) for number in range(width)], -1, width)
    return None


def _may_be_header(rows: Sequence[Cells], index: int) -> bool:
    """A post whose text is "SMS" is not a header: the row above it has as many cells."""
    cells = rows[index]
    if index == 0 or filled(rows[index - 1]) < filled(cells):
        return True
    return usual_names(cells) > 1 or (index == 1 and filled(cells) == 1)


def _is_labelled_text(cells: Cells) -> bool:
    return len(cells) == 2 and is_class_word(cells[0]) and not names_text(cells[1], ())


def _header(cells: Cells, row: int) -> Header:
    uses = Counter(map(str.strip, cells))
    names: dict[str, None] = {}
    for number, name in enumerate(map(str.strip, cells), 1):
        while not name or uses[name] > 1 or name in names:
            name = f"{name or 'column'}_{number}"
        names[name] = None
    named = max(number for number, cell in enumerate(cells, 1) if cell.strip())
    return Header(list(names), row, named)


def no_header(rows: Sequence[Cells], layout: Layout) -> NoColumn:
    widest = max(map(filled, rows))
    columns = listed(next(cells for cells in rows if filled(cells) * 2 > widest))
    if wanted := layout.texts():
        return NoColumn(f"--text: no column {listed(wanted)} among {columns}")
    return NoColumn(
        f"no text column among {columns}; name one with --text, "
        "or give its number if the table has no header"
    )


def title_notes(rows: Sequence[Cells], header: Header) -> list[str]:
    above = sum(1 for cells in rows[: max(header.row, 0)] if filled(cells))
    return [f"rows above the header, not read as posts: {above}"] if above else []
