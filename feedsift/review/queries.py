"""What a search or a look-up asks for, as terms of the search index. No I/O."""

import re
from typing import NamedTuple

from feedsift.labels.erased import conceal
from feedsift.review.search import Word, contact_term, sender_term
from feedsift.text import read
from feedsift.text.phones import number_of
from feedsift.text.search import search_words

_MOST_WORDS = 40
_CONTACT_KINDS = ("domain", "phone", "handle", "wallet", "email")
_QUOTES = " \t\r\n\"'“”‘’«»„「」"
_PART = re.compile(r"[+(]*\d[\d ()./-]{5,24}\d(?![^\W_])|\S+")  # a phone number may hold blanks
_LAST_WORD = re.compile(r"(?<![^\W_])(?=\w*[a-z])(?=\w*[0-9])[a-z0-9]+\Z")  # letters with digits
_AS_LETTERS = str.maketrans("013457", "oieast")

Spelling = list[Word]  # all of them must match
Part = list[Spelling]  # one of them must


class Names(NamedTuple):
    senders: list[str]  # concealed
    terms: list[str]  # of posts from those senders, or with the contact


def unquoted(query: str) -> str:
    return query.strip(_QUOTES)


def parts_of(query: str) -> list[Part]:
    """A post must match each part. They are folded one by one, since folding drops the blanks in
    a script that needs none."""
    parts, room = [], _MOST_WORDS
    for written in _PART.findall(query)[:_MOST_WORDS]:
        if room > 0 and (spellings := _spellings(written, room)):
            parts.append(spellings)
            room -= len(spellings[0])
    return parts


def names_of(query: str, prefix: str, in_sentences: bool = True) -> Names:
    """Takes the query as a sender and as a contact, unless `kind:` before it settles which.
    Without `in_sentences`, a contact counts only if no word stands beside it."""
    kind, _, name = query.partition(":")
    if kind == "sender":
        author = name.partition(":")[2]
        senders, contacts = [name, author], _number_terms(author or name)
    elif kind in _CONTACT_KINDS:
        senders, contacts = [], _contact_terms(name, f"http://{name}" if kind == "domain" else name)
    else:
        name = unquoted(query)
        is_skipped = not in_sentences and len(read(name).prose.split()) > 1
        contacts = _number_terms(name) if is_skipped else _contact_terms(name, name)
        senders = [query, name]
    concealed = [conceal(prefix, sender) for sender in dict.fromkeys(senders) if sender]
    return Names(concealed, [*map(sender_term, concealed), *contacts])


def _contact_terms(name: str, written: str) -> list[str]:
    names = dict.fromkeys([*read(written).names(), name.lower()] if name else [])
    return _number_terms(name) or list(map(contact_term, names))


def _number_terms(written: str) -> list[str]:
    """A sender's number is indexed without its leading zero, and one in a text with it."""
    if not (number := number_of(written)):
        return []
    return list(dict.fromkeys(map(contact_term, (number[0], _digits(written)))))


def _spellings(written: str, room: int) -> list[Spelling]:
    seen = search_words([written])[0].split()[:room]
    if not seen:
        return []
    *whole, last = seen
    starts = [last]
    # Folding reads a digit as a letter or not by the rest of its word, which may be left out here.
    if cut := _LAST_WORD.search(written.lower().strip(_QUOTES)):
        starts += [cut[0], cut[0].translate(_AS_LETTERS)]
    found = [[*map(Word, whole), Word(start, is_start=True)] for start in dict.fromkeys(starts)]
    if terms := _number_terms(written):
        found += [[Word(term)] for term in (*terms, _digits(written))]
    return found


def _digits(written: str) -> str:
    return "".join(str(int(sign)) for sign in written if sign.isdecimal())
