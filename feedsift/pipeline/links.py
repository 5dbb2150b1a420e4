"""The links in a text, read as a browser would read them."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from itertools import filterfalse
from typing import Any, NamedTuple

# Letters of the scripts that can pass for Latin. Thai or Chinese may touch a link with no space.
_LETTER = r"a-z0-9_\-\u00c0-\u02af\u0300-\u058f\u13a0-\u13ff\u1d00-\u1fff\uab70-\uabbf"
_HOST = re.compile(rf"(?<![{_LETTER}])[{_LETTER}]++(?:\.[{_LETTER}]++)++")
_AUTHORITY = re.compile(r"://(?:[^\s/?#\\@]*+@)*+([^\s/?#\\:,;!)\]>\"']++)")
_PATH = re.compile(r"(?::\d++)?[/?#\\]\S*+")
_DEFANGED = re.compile(r"[\[({] ?(?:\.|dot) ?[\])}]|\u3002(?=[a-z])")
_ADDRESS = re.compile(r"(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)(?:\.|\Z)){4}")


class Link(NamedTuple):
    host: str
    explicit: bool  # has a scheme, `www.` or a path, and so is more than a name in a sentence


def link_domains(text: str) -> list[str]:
    """The hosts that a text links to or names, in order, without `www.`.

    Invisible marks and `example[.]com` hide nothing. A look-alike letter makes another host.
    """
    return list(dict.fromkeys(link.host for link in find_links(revealed(text))))


def revealed(text: str) -> str:
    """The text without what a browser or a reader would drop from a link."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
        if not text.isprintable():
            for char in filterfalse(str.isprintable, set(text)):
                if unicodedata.category(char) == "Cf":
                    text = text.replace(char, "")
    text = text.lower()
    if "[" in text or "(" in text or "{" in text or "\u3002" in text:  # sooner than a search
        return _DEFANGED.sub(".", text)
    return text


def find_links(text: str, inside_paths: bool = False) -> Iterator[Link]:
    """`inside_paths` also finds hosts within a link, such as the target of a redirect."""
    # No link spans a blank, and the patterns cost more for each character than splitting does.
    text = " ".join([word for word in text.lower().split() if "." in word or "://" in word])
    hosts = {match.start(1): match for match in _AUTHORITY.finditer(text)}
    path_end = 0
    for match in _HOST.finditer(text):
        start, end = match.span()
        if text.startswith("@", end) or (start < path_end and not inside_paths):
            hosts.pop(start, None)
            continue
        path = _PATH.match(text, end) if start >= path_end else None
        has_scheme = start in hosts
        if has_scheme and "." not in text[end : hosts[start].end()].rstrip("."):
            del hosts[start]  # else the host goes on in another script, and both readings count
        marked = has_scheme or match[0].startswith("www.")
        if marked or _is_host(match[0]):
            path_end = path.end() if path else path_end
            is_mail = text.endswith("@", 0, start) and not has_scheme
            yield Link(canonical(match[0]), (marked or bool(path)) and not is_mail)
    for match in hosts.values():  # in another script, or a number with no dots
        yield Link(canonical(match[1]), True)


@lru_cache(maxsize=4096)
def canonical(host: str) -> str:
    host = host.removeprefix("www.").strip("._-")[-255:]
    if "xn--" in host:
        with suppress(UnicodeError):
            return host.encode().decode("idna")
    return host


def _is_host(name: str) -> bool:
    suffix = name.rstrip("-_").rpartition(".")[2]
    return _is_suffix(suffix[:64]) or bool(_ADDRESS.fullmatch(name))


@lru_cache(maxsize=4096)
def _is_suffix(label: str) -> bool:
    return bool(_suffixes().publicsuffix(f"a.{label}"))


@cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(accept_unknown=False, only_icann=True)
