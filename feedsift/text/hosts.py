"""What is known of hosts: their kinds, their endings, and who owns what lies under them."""

import tomllib
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

# Stored models hold these numbers. `WORDLIKE` is in no list now, and counts as some ending.
FAMILIAR, SHORTENER, CHAT, RENTED, USUAL, CHEAP, WORDLIKE, DELEGATED, BEFORE_DOT = range(1, 10)
SECOND_LEVEL = 16  # added to the kind of an ending such as the co of co.uk

_KINDS = {  # a later list overrides an earlier one
    "before_dot": BEFORE_DOT,
    "familiar": FAMILIAR,
    "national": FAMILIAR,
    "official": FAMILIAR,
    "shortener": SHORTENER,
    "chat": CHAT,
    "rented": RENTED,
    "usual": USUAL,
    "cheap": CHEAP,
}


def read_lists(path: Path) -> dict[str, list[str]]:
    """A TOML file of blank-separated lists."""
    lists = tomllib.loads(path.read_text(encoding="utf-8"))
    return {name: members.split() for name, members in lists.items()}


@cache
def _lists() -> dict[str, list[str]]:
    folder = Path(__file__).parent
    return read_lists(folder / "public_hosts.toml") | read_lists(folder / "hosts.toml")


def kinds_of_hosts() -> dict[str, int]:
    lists = _lists()
    kinds = dict.fromkeys(lists["delegated"], DELEGATED)
    kinds |= dict.fromkeys(lists["redirects"], SHORTENER)
    for name, kind in _KINDS.items():
        kinds |= dict.fromkeys(lists[name], kind)
    return kinds | {name: kinds.get(name, 0) | SECOND_LEVEL for name in lists["second_level"]}


@cache
def endings() -> frozenset[str]:
    return frozenset(_lists()["delegated"])


@cache
def _tenants() -> dict[str, int]:
    """For each shared host, how many parts of a link's path name its tenant."""
    lists = _lists()
    by_path = ("redirects", "shortener", "chat", "first_segment")
    depths = {host: 1 for name in by_path for host in lists[name]}
    return dict.fromkeys(lists["rented"], 0) | depths | dict.fromkeys(lists["whole_path"], 4)


@cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


def public_suffixes() -> dict[str, int]:
    """The public suffixes that have a dot, each with the number of labels that a registered name
    adds: 1, or 2 under a wildcard."""
    from publicsuffixlist import PSLFILE

    lines = Path(PSLFILE).read_text(encoding="utf-8").splitlines()
    rules = (line for line in lines if "." in line and not line.startswith(("//", "!")))
    return {rule.removeprefix("*."): 1 + rule.startswith("*.") for rule in rules}


def is_public_ending(host: str) -> bool:
    return bool(_suffixes().is_public(host))


@lru_cache(maxsize=4096)
def owner_of(host: str) -> tuple[str, int]:
    """The name under which a host's owner got it, and how many parts of a path are still needed
    to tell its tenants apart."""
    labels, tenants = host.split("."), _tenants()
    if labels[-1].isdigit():
        return host, 0
    for at in range(len(labels) - 1):
        depth = tenants.get(".".join(labels[at:]))
        if depth is not None:
            return host, depth
    return (len(labels) > 2 and _suffixes().privatesuffix(host)) or host, 0
