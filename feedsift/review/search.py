"""The index of posts' words, senders and contacts: all that differs between the databases."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, cast, func, literal_column, select
from sqlalchemy.dialects.postgresql import TSQUERY

from feedsift.review.tables import words
from feedsift.text.numbers import PHONE_DIGITS

_MERGED_PAGES = 300
_SHORTEST_START = 3  # bytes; a shorter prefix would read half of the index
_LONGEST_NAME = 200  # bytes


class Word(NamedTuple):
    text: str
    is_start: bool = False  # it also matches longer words


def sender_term(concealed: str) -> str:
    """No word of a text begins with §, so the term is found by no search for words."""
    return f"§s{concealed}"


def contact_term(name: str) -> str:
    name = name[-PHONE_DIGITS:] if name.isdecimal() else name
    return f"§c{name.encode()[-_LONGEST_NAME:].hex()}"


def create_index(db: Connection) -> None:
    statements = [
        "CREATE VIRTUAL TABLE words USING fts5(terms, tokenize=ascii, detail=none, columnsize=0)"
    ]
    if db.dialect.name != "sqlite":
        statements = [
            "CREATE TABLE words (rowid bigint PRIMARY KEY, terms text)",
            "CREATE INDEX ON words USING gin (array_to_tsvector(string_to_array(terms, ' ')))",
        ]
    for statement in ("DROP TABLE IF EXISTS words", *statements):
        db.exec_driver_sql(statement)


def with_all_parts(
    db: Connection, parts: Iterable[Iterable[Iterable[Word]]]
) -> ColumnElement[bool]:
    """Posts that have, for each part, all the words of one of its spellings."""
    is_sqlite = db.dialect.name == "sqlite"
    quote, star, both, either = ('"', "*", " AND ", " OR ") if is_sqlite else ("'", ":*", "&", "|")

    def written(word: Word) -> str:
        """Words and terms hold no quotes, so they need no escaping."""
        is_start = word.is_start and len(word.text.encode()) >= _SHORTEST_START
        return f"{quote}{word.text}{quote}{star * is_start}"

    query = both.join(
        f"({either.join(both.join(map(written, spelling)) for spelling in part)})" for part in parts
    )
    if is_sqlite:
        return literal_column("words.words").bool_op("MATCH")(query)
    indexed = func.array_to_tsvector(func.string_to_array(words.c.terms, literal_column("' '")))
    return indexed.bool_op("@@")(cast(query, TSQUERY))


def with_any_term(db: Connection, terms: Iterable[str]) -> ColumnElement[bool]:
    return with_all_parts(db, [[[Word(term)] for term in terms]])


def posts_of_sender(db: Connection, concealed: str) -> Select[Any]:
    """Selects the `seq` of each."""
    return select(words.c.rowid).where(with_any_term(db, [sender_term(concealed)]))


def merge_index(db: Connection, is_first: bool) -> bool:
    """One short step of the merge that purges deleted words in SQLite. False once it is done."""
    changes = select(func.total_changes())
    before = db.execute(changes).scalar_one()
    pages = -_MERGED_PAGES if is_first else _MERGED_PAGES
    db.exec_driver_sql(f"INSERT INTO words(words, rank) VALUES ('merge', {pages})")
    return bool(db.execute(changes).scalar_one() - before > 1)
