"""The index of posts' words, senders and contacts: all that differs between the databases."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, cast, func, literal_column, select
from sqlalchemy.dialects.postgresql import TSQUERY

from feedsift.review.tables import words
from feedsift.text.numbers import PHONE_DIGITS

_MERGED_PAGES = 300
_SHORTEST_START, _LONGEST_NAME = 3, 200  # bytes


def sender_term(concealed: str) -> str:
    """No word of a text begins with this sign."""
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


def with_all_words(db: Connection, starts: Sequence[str]) -> ColumnElement[bool]:
    """Each may be the start of a word, unless it is so short that half the index would be read."""
    is_start = {word: len(word.encode()) >= _SHORTEST_START for word in starts}
    if db.dialect.name == "sqlite":
        return _matching(db, " ".join(f'"{word}"{"*" * is_start[word]}' for word in starts))
    return _matching(db, " & ".join(f"'{word}'{':*' * is_start[word]}" for word in starts))


def with_any_term(db: Connection, terms: Iterable[str]) -> ColumnElement[bool]:
    if db.dialect.name == "sqlite":
        return _matching(db, " OR ".join(f'"{term}"' for term in terms))
    return _matching(db, " | ".join(f"'{term}'" for term in terms))


def posts_of_sender(db: Connection, concealed: str) -> Select[Any]:
    """The `seq` of each."""
    return select(words.c.rowid).where(with_any_term(db, [sender_term(concealed)]))


def _matching(db: Connection, query: str) -> ColumnElement[bool]:
    """Words and terms hold no quotes, so a query needs no escaping."""
    if db.dialect.name == "sqlite":
        return literal_column("words.words").bool_op("MATCH")(query)
    indexed = func.array_to_tsvector(func.string_to_array(words.c.terms, literal_column("' '")))
    return indexed.bool_op("@@")(cast(query, TSQUERY))


def merge_index(db: Connection, is_first: bool) -> bool:
    """One short step towards an SQLite index without deleted words. False once that is reached."""
    changes = select(func.total_changes())
    before = db.execute(changes).scalar_one()
    pages = -_MERGED_PAGES if is_first else _MERGED_PAGES
    db.exec_driver_sql(f"INSERT INTO words(words, rank) VALUES ('merge', {pages})")
    return bool(db.execute(changes).scalar_one() - before > 1)
