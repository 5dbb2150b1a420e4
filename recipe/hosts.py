"""Take lists of hosts from their public sources: `python -m recipe.hosts`."""

import textwrap
from collections.abc import Iterable
from pathlib import Path

import publicsuffixlist
from pymispwarninglists import WarningLists

from feedsift import text

TARGET = Path(text.__file__).with_name("public_hosts.toml")
_REDIRECTS = ("List of known URL Shorteners domains", "List of known link in Bio domains")


def _endings() -> set[str]:
    """IANA's top-level domains, and the names that RFC 2606 keeps for examples."""
    lines = Path(publicsuffixlist.PSLFILE).read_text(encoding="utf-8").splitlines()
    rules = (line.split()[0] for line in lines if line.strip() and not line.startswith("//"))
    return {rule.rpartition(".")[2] for rule in rules} | {"example", "invalid"}


def _listed(name: str, about: str, members: Iterable[str]) -> str:
    lines = textwrap.fill(" ".join(sorted(set(members))), 100, break_on_hyphens=False)
    return f'\n# {about}\n{name} = """\n{lines}\n"""\n'


def main() -> None:
    lists = WarningLists()
    redirects = (host.strip(".").lower() for name in _REDIRECTS for host in lists[name].list)
    TARGET.write_text(
        "# Made by `python -m recipe.hosts`.\n"
        + _listed("redirects", "From the MISP project's warning lists (CC0).", redirects)
        + _listed(
            "delegated", "Top-level domains, as the Public Suffix List has them.", _endings()
        ),
        encoding="utf-8",
    )


if __name__ == "__main__":
    main()
