"""Entities: senders and contacts under one name each, such as `domain:example.top`.

An entity is in a post if one of its `forms` is among the post's names. So a domain covers its
subdomains, and a telephone number is found with or without its country's code.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from urllib.parse import unquote

import numpy as np

from feedsift.errors import FeedsiftError
from feedsift.text.contacts import Contact, Reading, canonical_host, read, read_both_ways
from feedsift.text.hosts import is_public_ending
from feedsift.text.keys import (
    CLUE,
    CLUE_DIGITS,
    ROLE,
    SENDER,
    WELL_KNOWN,
    Keys,
    contact_keys,
    name_keys,
)
from feedsift.text.phones import number_of, with_country
from feedsift.text.tables import plain_letters

ANY_SOURCE = "*"
LONGEST_ENTITY = 512
_CONTACT_KINDS = ("domain", "url", "phone", "handle", "email", "wallet")
_KIND_OF = {"email": "handle", "short_code": "phone", "number": "phone"}
_PLAIN_HOST = re.compile(
    r"(?:\*?\.)?((?:[a-z0-9_-]+\.)+[a-z][a-z0-9-]+|\d{1,3}(?:\.\d{1,3}){3})\.?"
)
_SHORT_CODE = re.compile(r"[0-9]{3,6}|\*[0-9*]+#")
_FEDIVERSE_HANDLE = re.compile(r"@[^@/]+@[^@/]+")
_ESCAPES = re.compile(r"%[0-9A-Fa-f]{2}(?:%[0-9A-Fa-f]{2})*")  # a literal start is found faster
_NOT_UTF8 = re.compile(r"[\udc80-\udcff]")
_PATH_PART = re.compile(r"[/?&]")
_UNREAD_PART = re.compile(r"[^:/]/[^!-~]")
_WITH_COUNTRY = range(11, 16)  # digits of a number that has no plus sign


def entity_named(spelling: str) -> str:
    """The entity that a person means, such as by `HTTPS://Example.top/` or `+44 7700 900123`."""
    name = spelling.strip()
    kind, colon, rest = name.partition(":")
    if len(name) > LONGEST_ENTITY:
        raise FeedsiftError(f"an entity has at most {LONGEST_ENTITY} characters")
    if colon and (kind := kind.lower()) == "sender":
        source, colon, author = rest.partition(":")
        if not (colon and author and name.isprintable()):
            raise FeedsiftError("name a sender as sender:SOURCE:NAME, with * for any source")
        return f"sender:{source}:{author}"
    name, kind = (rest.strip(), kind) if colon and kind in _CONTACT_KINDS else (name, "")
    found = _contact_named(f"@{name}" if kind == "handle" and "@" not in name else name)
    if found is None or not found.startswith({"url": "domain", "email": "handle"}.get(kind, kind)):
        wanted = kind or "domain, URL, phone number, handle, wallet or sender:SOURCE:NAME"
        raise FeedsiftError(f"not a {wanted}")
    return found


def _contact_named(name: str) -> str | None:
    if plain := _PLAIN_HOST.fullmatch(name.lower()):
        return f"domain:{canonical_host(plain[1])}"
    if _SHORT_CODE.fullmatch(name):
        return f"phone:{name}"
    if number := _number_in_text(name):
        digits, national = number
        lead = "+" if national else "0" * bool(re.match(r"\D*0", plain_letters(name)))
        return f"phone:{lead}{digits}"
    if len(name.replace(" dot ", ".").split()) != 1:
        return None
    name = re.sub(r"^(mailto|bitcoin|ethereum):|^\*\.|(?<=/)\*$", "", unquote(name))
    name = name.replace("[:]", ":")
    if _FEDIVERSE_HANDLE.fullmatch(name):  # read as an address, since @ann is any server's ann
        name = name.removeprefix("@")
    is_bare_host = "." in name and ":/" not in name and "@" not in name.partition("/")[0]
    contacts = read(f"http://{name}" if is_bare_host else name).contacts
    if "://" in name:  # not the user's name before an at sign
        contacts = [one for one in contacts if one.kind == "domain"]
    if not contacts or contacts[0].kind in ("phone", "short_code", "number"):
        return None
    first = contacts[0]
    if first.kind != "domain":
        return entity_of(first)
    if _UNREAD_PART.search(name):  # what is left of the link would cover all of its neighbours
        raise FeedsiftError("a link is read only as far as its path is ASCII; give that part alone")
    ending = first.host.rpartition(".")[2]
    is_host = "." in first.host and (not ending[0].isdigit() or _PLAIN_HOST.fullmatch(first.host))
    return f"domain:{first.host}{first.path}" if is_host else None


def entity_of(contact: Contact) -> str:
    """The contact's owner."""
    return f"{_KIND_OF.get(contact.kind, contact.kind)}:{contact.name}"


def sender_entity(source: str | None, author: object) -> str:
    escaped = (source or "").replace("%", "%25").replace(":", "%3A").replace(ANY_SOURCE, "%2A")
    return f"sender:{escaped}:{author}"


def forms(entity: str) -> list[str]:
    """The names under which it is found. `~` marks the national part of a longer number."""
    if not (number := _number_in(entity)):
        return [entity]
    digits, national = number
    kind, source = entity.split(":", 2)[:2]
    kind = f"sender:{source}:tel" if kind == "sender" else kind
    return [f"{kind}:{digits}", f"{kind}:~{national}"] if national else [f"{kind}:{digits}"]


def contact_names(contact: Contact, depth: int | None = None) -> Iterator[str]:
    """The forms of every entity that covers this contact, and has at most that `path_depth`."""
    host, path = contact.host, contact.path
    if contact.kind == "domain" and path:
        yield f"domain:{host}{path}"
        for cut in islice(_PATH_PART.finditer(path, 1), depth):
            yield f"domain:{host}{path[: cut.start()]}"
    while host:
        yield f"domain:{host}"
        host = host.partition(".")[2]
    if contact.kind in ("phone", "number") and (number := _number_in_text(contact.name)):
        yield from _number_names("phone", number)
    elif contact.kind not in ("domain", "number"):  # an amount is no short code
        yield entity_of(contact)


def path_depth(entity: str) -> int:
    """How many parts a link's path and query have."""
    return len(_PATH_PART.findall(entity))


def sender_names(source: str | None, author: object) -> Iterator[str]:
    name = str(author)
    number = number_of(name)
    for sender in (sender_entity(source, ""), f"sender:{ANY_SOURCE}:"):
        yield from _number_names(f"{sender}tel", number) if number else [sender + name]
    # A bare number of another length is more likely an account's id.
    if number and (name[0] == "0" or not name.isdigit() or len(name) in _WITH_COUNTRY):
        yield from _number_names("phone", _number_in_text(name) or number)


def readings(texts: Sequence[str]) -> Iterator[tuple[Reading, Reading]]:
    """People and apps differ in what they take for a link, so both readings count."""
    return read_both_ways(list(map(percent_decoded, texts)))


def percent_decoded(text: str) -> str:
    """An escape that is not UTF-8 becomes U+FFFD and its digits, so that "50%deals.top" still
    names deals.top."""
    return _ESCAPES.sub(_unescaped, text) if "%" in text else text


def _unescaped(escapes: re.Match[str]) -> str:
    decoded = bytes.fromhex(escapes[0].replace("%", "")).decode(errors="surrogateescape")
    return _NOT_UTF8.sub(lambda byte: f"\ufffd{ord(byte[0]) & 0xFF:x}", decoded)


def clues_of(entities: Sequence[str]) -> Keys:
    """A post that names one of them has one of these keys, unless it has an odd contact."""
    spelt, names = [], []
    for entity in entities:
        if number := _number_in(entity):
            digits, national = number
            names.append(digits[-max(len(national or digits), CLUE_DIGITS) :])
        elif entity.startswith("sender:"):
            names.append(entity.split(":", 2)[-1])
        else:
            spelt.append(_as_written(entity))
    clues = [name_keys(names)[1]]
    is_ending = np.array([text.startswith("http://*") for text in spelt], np.bool_)
    for literal in (False, True):
        found = contact_keys([text.replace("*.", "a.") for text in spelt], literal)
        rows, keys = found.where(found.keys & ROLE == CLUE)
        is_first, is_last = np.diff(rows, prepend=-1) > 0, np.diff(rows, append=len(spelt)) > 0
        clues.append(keys[np.where(is_ending[rows], is_last, is_first)])
    return np.concatenate(clues)


def counted_key(entity: str) -> int:
    """The key under which its owner's posts are counted, or 0 if they are not."""
    if entity.startswith("sender:"):
        source, author = entity.split(":", 2)[1:]
        return int(sender_keys([unquote(source)], name_keys([author])[0])[0])
    text = _as_written(entity) if not entity.startswith("handle:") else entity[len("handle:") :]
    text = f"+{text.lstrip('+')}" if entity.startswith("phone:") else text
    return next((key for key in contact_keys([text]).keys.tolist() if key & ROLE > SENDER), 0)


def is_shared(entity: str) -> bool:
    """Whether many owners' posts have it: a whole familiar or shared host, or a public ending."""
    kind, _, name = entity.partition(":")
    if kind == "domain" and "/" not in name:
        return is_public_ending(name) or counted_key(entity) & ROLE == WELL_KNOWN
    return entity.startswith(f"sender:{ANY_SOURCE}:")


def sender_keys(sources: Sequence[str | None], authors: Keys) -> Keys:
    """From the `name_keys` of the authors."""
    distinct = list(set(sources))
    keys = name_keys([source or "" for source in distinct])[0] >> 1
    if len(distinct) > 1:
        key_of = dict(zip(distinct, keys.tolist(), strict=True))
        keys = np.fromiter(map(key_of.__getitem__, sources), np.int64, len(sources))
    return (authors ^ keys) & ~ROLE | SENDER


def _as_written(entity: str) -> str:
    kind, _, name = entity.partition(":")
    if kind == "domain":
        return f"http://{name}" if "." in name else f"http://*.{name}"
    return f"http://{name.rpartition('@')[2]}" if kind == "handle" and "." in name else name


def _number_in(entity: str) -> tuple[str, str] | None:
    kind, _, name = entity.partition(":")
    if kind == "sender":
        return number_of(name.partition(":")[2])
    return _number_in_text(name) if kind == "phone" else None


def _number_in_text(written: str) -> tuple[str, str] | None:
    has_country = written.isdecimal() and int(written[0]) and len(written) in _WITH_COUNTRY
    return number_of(f"+{written}" if has_country else written)


def _number_names(kind: str, number: tuple[str, str]) -> list[str]:
    digits, national = number
    others = (national, *with_country(*number)) if national else ()
    return [f"{kind}:{one}" for one in dict.fromkeys((digits, f"~{digits}", *others))]
