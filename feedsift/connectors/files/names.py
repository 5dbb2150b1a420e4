"""The names that people give their columns."""

import re
from collections.abc import Collection
from functools import lru_cache
from unicodedata import normalize

from feedsift.errors import FeedsiftError

# For each field of a post, groups of names from the surest to the least sure.
USUAL_NAMES = {
    "text": (
        "text",
        "fulltext messagetext smstext tweettext posttext commenttext textmessage messagebody",
        "message body sms tweet content comment post msg response selftext sentence",
        "messages tweets texts comments",
        "headline title v2",
    ),
    "id": ("id", "idstr postid messageid msgid smsid tweetid commentid"),
    "context": ("context", "parentcomment parenttext"),
    "author": ("author", "sender from", "username screenname user", "phone phonenumber address"),
    "source": ("source",),
    "created_at": ("createdat", "timestamp datetime", "date"),
    "revision": ("revision",),
}
LISTED_COLUMNS = 30
_LONGEST_NAME = 256  # a first row may be a post, over whose marks NFKC takes quadratic time


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """`Message ID`, `message_id` and `messageId` are one name."""
    return re.sub(r"[\W_]+", "", normalize("NFKC", name[:_LONGEST_NAME])).casefold()


_TEXT_NAMES = frozenset(" ".join(USUAL_NAMES["text"]).split())
_ALL_NAMES = frozenset(" ".join(sum(USUAL_NAMES.values(), ())).split())


def names_text(cell: str, wanted: str | None) -> bool:
    return len(cell) < 200 and (
        plain(cell) == plain(wanted) if wanted else plain(cell) in _TEXT_NAMES
    )


def names_field(cell: str) -> bool:
    return plain(cell) in _ALL_NAMES


def usual_columns(field: str, columns: Collection[str]) -> list[str]:
    """The columns with the surest names for a field."""
    if field in columns:
        return [field]
    for group in USUAL_NAMES[field]:
        if found := [column for column in columns if plain(column) in group.split()]:
            return found
    return []


def named_column(wanted: str, columns: Collection[str], flag: str) -> str:
    if wanted in columns:
        return wanted
    for column in columns:
        if plain(column) == plain(wanted):
            return column
    raise NoColumn(f'{flag}: no column "{wanted}" among {listed(columns)}')


def listed(columns: Collection[str]) -> str:
    quoted = [f'"{column[:40]}"' for column in columns if column]
    shown = ", ".join(quoted[:LISTED_COLUMNS]) or "none"
    more = len(quoted) - LISTED_COLUMNS
    return f"{shown} and {more} more" if more > 0 else shown


class NoColumn(FeedsiftError, ValueError):
    """Ends the reading of a table. Among JSON objects, it is the fault of only one."""
