"""The sample of the starter's rows that the deep starter learns from."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from random import Random

from feedsift.models.labelled import validation_folds
from recipe.sources import ORDINARY, SUPPLEMENT, Row, varied_rows

# These stay out, so that the model that ships can be measured on languages that are new to it.
NO_REAL_POSTS = {
    "Bengali": re.compile(r"[\u0980-\u09ff]"),
    "Russian": re.compile(r"[\u0400-\u04ff]"),
}
NO_POSTS = {"Thai": re.compile(r"[\u0e00-\u0e7f]")}
LEFT_OUT_SETS = {
    "sms_bangladesh": "Bengali",
    "telegram_russian": "Russian",
    "telegram_russian_2": "Russian",
    "sms_thailand": "Thai",
}

_FOLDS = 8  # one is kept for choosing how the two models are weighed
# Of n real posts with one source and answer, so many times the root of n are drawn.
_SCAMS, _HONEST = 38, 19
_WRITTEN = 0.3  # the share of the model-written posts that is drawn


def is_written(row: Row) -> bool:
    return row.source.startswith(SUPPLEMENT.name)


def split(rows: Sequence[Row]) -> tuple[list[Row], list[Row]]:
    """The rows with a `scam` or `spam` answer that may be trained on, and the rest."""
    kept: list[Row] = []
    held: list[Row] = []
    answered = (row for row in rows if "sarcasm" not in row.post["labels"])
    for _, same in groupby(sorted(answered, key=_group), _group):
        own = list(same)
        folds = validation_folds([row.post["text"] for row in own], _FOLDS)
        for row, fold in zip(own, folds, strict=True):
            is_held = _is_left_out(row) or (fold == 0 and not is_written(row))
            (held if is_held else kept).append(row)
    return kept, held


def _group(row: Row) -> str:
    return ORDINARY if row.source.startswith(ORDINARY) else row.source


def _is_left_out(row: Row) -> bool:
    scripts = NO_POSTS if is_written(row) else NO_POSTS | NO_REAL_POSTS
    text = row.post["text"]
    return row.source in LEFT_OUT_SETS or any(script.search(text) for script in scripts.values())


def sample(kept: list[Row]) -> Iterator[Row]:
    """Large sources give a smaller share, so that no language or answer drowns out the rest."""
    groups = defaultdict(list)
    for row in [*kept, *varied_rows(kept)]:
        groups[_group(row), row.post["labels"].get("scam", True)].append(row)
    draw = Random(0)
    for (_, is_scam), rows in groups.items():
        if is_written(rows[0]):
            count = _WRITTEN * len(rows)
        else:
            count = (_SCAMS if is_scam else _HONEST) * len(rows) ** 0.5
        yield from draw.sample(rows, min(round(count), len(rows)))
