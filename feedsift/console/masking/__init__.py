"""Hides codes, passwords, cards and tokens, so that a moderator cannot take over an account.

Each hidden character becomes one `MASK`, so offsets into the text stay valid. Time is linear
in the length of the text: no pattern scans an unbounded stretch twice.
"""

import re
from collections.abc import Iterator, Sequence

from feedsift.console.masking.cards import card_digits
from feedsift.console.masking.codes import find_codes
from feedsift.console.masking.credentials import find_credentials
from feedsift.console.masking.turn import Turn

__all__ = ["MASK", "masked"]

MASK = "•"
_WORD = re.compile(r"[A-Za-z\d]{4,}")
_NUMBER = re.compile(r"\d{4,}")
_SEPARATOR = re.compile(r"[-. ]")


def masked(texts: Sequence[str]) -> list[str]:
    """Mask the turns of one conversation: one may ask for a secret, and a later one give it."""
    turns = list(map(Turn, texts))
    found = list(zip(turns, find_codes(turns), find_credentials(turns), strict=True))
    secrets = {
        _SEPARATOR.sub("", turn.text[start:end])
        for turn, codes, credentials in found
        for start, end in (*codes, *credentials)
    }
    shown = []
    for turn, codes, credentials in found:
        hidden = {at for span in codes for at in range(*span) if turn.text[at].isalnum()}
        hidden.update(at for span in credentials for at in range(*span))
        hidden.update(card_digits(turn.text), _repeats(turn, secrets))
        shown.append(turn.replaced(hidden, MASK))
    return shown


def _repeats(turn: Turn, secrets: set[str]) -> Iterator[int]:
    """Where a secret stands again with nothing to name it, as in a link that holds the code."""
    if secrets:
        for found in (*_WORD.finditer(turn.text), *_NUMBER.finditer(turn.text)):
            if found[0] in secrets and not (found[0].isalpha() or turn.in_host[found.start()]):
                yield from range(*found.span())
