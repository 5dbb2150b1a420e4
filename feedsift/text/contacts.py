"""Parses a post's contacts: the domains, numbers, handles and wallets that it sends readers to.

A number counts as a contact unless it is plainly something else. Splitting a campaign costs a
moderator one more answer; merging a phish with the notice that it copies costs far more.
"""

import re
import socket
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from string import ascii_lowercase, digits
from typing import Literal

from msgspec import Struct

from feedsift.text import scan
from feedsift.text.hosts import endings, owner_of
from feedsift.text.phones import classify_number
from feedsift.text.strings import Folded, fold_all

Kind = Literal["domain", "email", "phone", "short_code", "number", "handle", "wallet"]

_IN_LOCAL_PART, _LONGEST_LOCAL_PART = f"{ascii_lowercase}{digits}_.+-", 64
_PATH = re.compile(r"(?::\d{1,5})?[/?#][!-~]{0,253}")
_AUTHORITY = re.compile(r"://([\w.-]*)([^\s/?#]*)")
_MORE_LABELS = re.compile(r"\.\w")
_NOT_OF_A_LINK = ".,;:!?)]}>\"'"
_NAMED: dict[int, Kind] = {
    scan.HANDLE: "handle",
    scan.WALLET: "wallet",
    scan.SERVICE_CODE: "short_code",
}


class Contact(Struct, frozen=True, gc=False):
    """`name` is the owner: the registered domain, or the tenant on a shortener or shared host.

    A "number" is an amount, a code or a reference: no contact, unless a rule must be sure.
    """

    kind: Kind
    name: str
    host: str = ""  # the whole host of a domain or an e-mail address, without `www.`
    is_link: bool = False  # it has a scheme, `www.` or a path, and is written with no disguise
    path: str = ""  # of a link, with its query


class Reading(Struct, gc=False):
    prose: str  # as `undisguise` gives it, with each link cut down to its host
    contacts: list[Contact]
    paths: list[str]
    is_spelt_out: bool

    def names(self) -> list[str]:
        return sorted({contact.name for contact in self.contacts if contact.kind != "number"})

    def hosts(self) -> list[str]:
        return list(dict.fromkeys(contact.host for contact in self.contacts if contact.host))


def read(text: str, literal: bool = False) -> Reading:
    """What a person sees, or with `literal` what an app that looks for links does."""
    return read_all([text], literal)[0]


def read_all(texts: Sequence[str], literal: bool = False) -> list[Reading]:
    return list(map(_reading, texts, fold_all(texts, literal)))


def read_both_ways(texts: Sequence[str]) -> Iterator[tuple[Reading, Reading]]:
    """Without and with `literal`, which seldom differ."""
    for text, seen, literal in zip(texts, fold_all(texts), fold_all(texts, True), strict=True):
        reading = _reading(text, seen)
        yield reading, reading if seen == literal else _reading(text, literal)


def hides_a_host(prose: str) -> bool:
    """Whether a browser may open a host that is not among the contacts: one after a user's name,
    with an emoji, or in brackets."""
    return any(
        "@" in rest or (rest and not host) or _MORE_LABELS.search(rest)
        for host, rest in _AUTHORITY.findall(prose)
    )


def _reading(text: str, folded: Folded) -> Reading:
    plain, marks, is_spelt_out = folded
    if not marks:
        return Reading(plain[1:], [], [], is_spelt_out)
    hosts_at = {start for kind, start, _, _, _ in marks if kind & scan.KINDS <= scan.EMAIL}
    contacts, paths, prose, copied, named_to = [], [], [], 1, 0
    for flags, start, end, first, last in marks:
        kind, name = flags & scan.KINDS, plain[start:end]
        if kind >= scan.NUMBER and start < named_to:
            continue
        if kind == scan.NUMBER:
            contacts += [Contact(*found) for found in classify_number(plain, start, end)]
        elif kind > scan.NUMBER:
            if start not in hosts_at:
                contacts.append(Contact(_NAMED[kind], _handle(plain, start) + name.lower()))
                named_to = end
        else:
            path = match[0] if (match := _PATH.match(plain, end)) else ""
            if plain.startswith("@", end):  # it may be only a user's name, so it is no sure link
                flags &= ~scan.MARKED
            found = list(_at_host(flags, name, text[first:last], path, _handle(plain, start)))
            contacts += found
            if found and path and start >= copied:
                paths.append(path.lower())
                prose.append(plain[copied:end] + " ")
                copied = end + len(path)
    prose.append(plain[copied:])
    return Reading("".join(prose).lower(), contacts, paths, is_spelt_out)


def _handle(plain: str, start: int) -> str:
    """What stands before an at sign, with that sign, if there is one just before `start`."""
    if plain[start - 1] != "@":
        return ""
    before = plain[max(start - 1 - _LONGEST_LOCAL_PART, 0) : start - 1]
    return before[len(before.rstrip(_IN_LOCAL_PART)) :] + "@"


def _at_host(flags: int, name: str, written: str, path: str, local: str) -> Iterator[Contact]:
    kind, marked = flags & scan.KINDS, bool(flags & scan.MARKED)
    if flags & scan.ACCENTED and len(written) <= 2 * len(name):
        name = unicodedata.normalize("NFKC", written)
    host = canonical_host(name)
    real = _without_prose(host)
    if kind == scan.EMAIL:
        yield Contact("email", local + host, host)
    elif host and (kind != scan.NAME or real == host):
        is_link = (marked or bool(path)) and written.lower() == name.lower()
        yield Contact("domain", _owner(host, path), host, is_link, _bare(path))
    if real and real != host:
        yield Contact("domain", _owner(real, ""), real)


def _bare(path: str) -> str:
    """Without a port, a fragment, or the punctuation after it."""
    return path.lstrip(":" + digits).partition("#")[0].rstrip(_NOT_OF_A_LINK + "/")


def _owner(host: str, path: str) -> str:
    owner, depth = owner_of(host)
    if not depth:
        return owner
    tenant = "/".join(path.rstrip(_NOT_OF_A_LINK).strip("/").split("/")[:depth])
    return f"{owner}/{tenant.partition('?')[0] if depth == 1 else tenant}".rstrip("/")


@lru_cache(maxsize=4096)
def canonical_host(name: str) -> str:
    """One spelling for each host that a browser tells apart."""
    host = name.lower().removeprefix("www.").strip(".-")[-255:]
    if "xn--" in host:
        with suppress(UnicodeError):
            return host.encode().decode("idna")
    if host[:1].isdigit() and (host.count(".") in (0, 3) or "x" in host):
        with suppress(OSError, ValueError):
            return socket.inet_ntoa(socket.inet_aton(host))
    return host


@lru_cache(maxsize=4096)
def _without_prose(host: str) -> str:
    """Cut back to its last real ending, as in "example.org-enjoy". Empty if it has none."""
    labels = host.split(".")
    if len(labels) == 4 and all(label.isdecimal() and int(label) < 256 for label in labels):
        return host
    while len(labels) > 1:
        if (ending := labels.pop().partition("-")[0]) in endings():
            return ".".join([*labels, ending])
    return ""
