"""The samples of the starter's rows that the deep starter learns from."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from random import Random

from feedsift.models.labelled import validation_folds
from recipe.sources import CONVERSATIONS, ORDINARY, SUPPLEMENT, Row, varied_rows

# The first pass has no real post in these sets' languages, and no post at all in Russian or Thai.
LATE_SETS = {
    "sms_bangladesh": "Bengali",
    "sms_china": "Chinese",
    "sms_mozambique": "Portuguese",
    "telegram_brazil": "Portuguese",
    "sms_turkey": "Turkish",
    "telegram_russian": "Russian",
    "telegram_russian_2": "Russian",
    "sms_thailand": "Thai",
}
_NO_POSTS = re.compile(r"[\u0400-\u04ff\u0e00-\u0e7f]")
_NO_REAL_POSTS = re.compile(
    r"[\u0980-\u09ff\u4e00-\u9fff]|(?-i:[ğışã])|\b(voc[eê]|nao|seu|sua conta|acesse|icin|için)\b",
    re.IGNORECASE,
)

_THREADS = f"{SUPPLEMENT.name}/{CONVERSATIONS.name}/"  # too long for the first pass

_FOLDS = 8  # one waits for the second pass, so that the blend can be chosen on it
# Of n real posts with one source and answer, so many times the root of n are drawn.
_SCAMS, _HONEST = 36, 22
_WRITTEN = 0.3  # the share of the model-written posts that is drawn


def is_written(row: Row) -> bool:
    return row.source.startswith(SUPPLEMENT.name)


def split(rows: Sequence[Row]) -> tuple[list[Row], list[Row]]:
    """The `scam` and `spam` rows of the first pass, and those that only the second sees."""
    early: list[Row] = []
    late: list[Row] = []
    answered = (row for row in rows if "sarcasm" not in row.post["labels"])
    for _, same in groupby(sorted(answered, key=_group), _group):
        own = list(same)
        folds = validation_folds([row.post["text"] for row in own], _FOLDS)
        for row, fold in zip(own, folds, strict=True):
            is_late = _is_late(row) or (fold == 0 and not is_written(row))
            (late if is_late else early).append(row)
    return early, late


def _group(row: Row) -> str:
    return ORDINARY if row.source.startswith(ORDINARY) else row.source


def _is_late(row: Row) -> bool:
    text = row.post["text"]
    if row.source in LATE_SETS or row.source.startswith(_THREADS) or _NO_POSTS.search(text):
        return True
    return not is_written(row) and bool(_NO_REAL_POSTS.search(text))


def sample(rows: list[Row], seed: int, scale: float = 1.0) -> Iterator[Row]:
    """Large sources give a smaller share, so that no language or answer drowns out the rest."""
    groups = defaultdict(list)
    for row in [*rows, *varied_rows(rows)]:
        groups[_group(row), row.post["labels"].get("scam", True)].append(row)
    draw = Random(seed)
    for (_, is_scam), own in groups.items():
        if is_written(own[0]):
            count = _WRITTEN * len(own)
        else:
            count = (_SCAMS if is_scam else _HONEST) * len(own) ** 0.5
        yield from draw.sample(own, min(round(scale * count), len(own)))
