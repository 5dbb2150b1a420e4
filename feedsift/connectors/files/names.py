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
        "message body sms tweet content contents comment post msg response selftext sentence",
        "messages tweets texts comments",
        "headline title v2",
    ),
    "id": ("id", "idstr postid messageid msgid smsid tweetid commentid"),
    "context": ("context", "parentcomment parenttext"),
    "author": ("author", "sender from", "username screenname user", "phone phonenumber address"),
    "recipient": ("recipient",),
    "conversation": ("conversation",),
    "source": ("source",),
    "created_at": ("createdat", "timestamp datetime", "date"),
    "revision": ("revision",),
}
# What is scored together with the text, where a table has a title.
_PART_NAMES = {"title": ("title", "headline", "subject"), "description": ("description",)}
LISTED_COLUMNS = 30
_LONGEST_NAME = 256  # a first row may be a post, and NFKC is quadratic in combining marks


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """`Message ID`, `message_id` and `messageId` are one name."""
    return re.sub(r"[\W_]+", "", normalize("NFKC", name[:_LONGEST_NAME])).casefold()


_TEXT_NAMES = frozenset(" ".join(USUAL_NAMES["text"]).split())
_ALL_NAMES = frozenset(" ".join(sum(USUAL_NAMES.values(), ())).split())


def names_text(cell: str, wanted: Collection[str]) -> bool:
    return len(cell) < 200 and plain(cell) in (map(plain, wanted) if wanted else _TEXT_NAMES)


def names_field(cell: str) -> bool:
    return plain(cell) in _ALL_NAMES


def usual_columns(field: str, columns: Collection[str]) -> list[str]:
    """The columns with the surest names for a field."""
    if field in columns:
        return [field]
    for group in USUAL_NAMES.get(field) or _PART_NAMES[field]:
        if found := [column for column in columns if plain(column) in group.split()]:
            return found
    return []


def text_columns(columns: Collection[str]) -> list[str]:
    """The text's column, after the title and the description if there is a title."""
    title = usual_columns("title", columns)[:1]
    body = usual_columns("text", [column for column in columns if column not in title])
    if len(body) > 1:
        raise NoColumn(f"the text may be any of {listed(body)}; name one with --text, or each")
    found = title + (usual_columns("description", columns)[:1] if title else []) + body
    if not found:
        raise NoColumn(f"no text column among {listed(columns)}; name one with --text")
    return found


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
    """Fatal for a table. For JSON it rejects only one object, so it is a ValueError too."""

    def for_keywords(self) -> str:
        """As it reads in Python, which has `text=` for `--text`."""
        return re.sub(r"--([a-z-]+)", lambda flag: f"{flag[1].replace('-', '_')}=", str(self))
