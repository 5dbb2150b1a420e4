"""Finds payment card numbers."""

import re
from collections.abc import Iterator

_CARD_CUES = re.compile(r"(?i)card\b|\bcart[eaã]|kart[eu]?\b|tarjeta|visa|amex|карт|بطاق|卡|カード")
CVV = r"(?:\b(?:cv[vcn]2?|csc|security code)|安全码)[^\d$€£]{0,12}"
_CARD = re.compile(  # IBANs, parcel and telephone numbers match first, so that they are skipped
    r"(?i)\b[a-z]{2}\d\d [a-z\d]{4}(?: \d{4}){2,6}|\b9\d{3}(?: \d{4}){4}|\b(?!4[0-35-8])\d{13}\b"
    r"|\b(?:tracking|parcel|order|call|whatsapp)(?: number| no)?[ :#.]{1,3}\d[\d -]{12,30}"
    r"|(?<![\da-z+/$€£])(?![017-9])(\d{13,19}|\d{4}[-.\s]{1,3}(?:\d{6}|\d{4}[-.\s]{1,3}\d{4})"
    r"[-.\s]{1,3}\d{1,5})(?!\d)((?:(?:\D{1,25}[01]?\d ?[/|-] ?(?:20)?\d\d(?![/-]\d\d(?:\d\d)?\b)"
    rf"|[-\s,;|/]{{1,3}}\d{{3,4}}(?![-.,]\d)|\D{{1,9}}{CVV}\d{{3,4}})(?!\d)){{0,3}})"
)


def _luhn(number: str) -> bool:
    digits = map(int, reversed(re.findall(r"\d", number)))
    return sum(sum(divmod(digit * (1 + at % 2), 10)) for at, digit in enumerate(digits)) % 10 == 0


def card_digits(text: str) -> Iterator[int]:
    """The positions of all but a card's last four digits, and of the expiry and CVV beside it."""
    for card in filter(lambda found: found[1], _CARD.finditer(text)):
        long = re.match(r"[- ]\d{3}\b", card[2])  # a CVV, or the end of a 19-digit number
        cued = _CARD_CUES.search(text, max(0, card.start() - 40), card.start())
        if cued or _luhn(card[1]) or (long and _luhn(card[1] + long[0])):
            yield from [at for at in range(*card.span(1)) if text[at].isdecimal()][:-4]
            yield from (at for at in range(*card.span(2)) if text[at].isdecimal())
