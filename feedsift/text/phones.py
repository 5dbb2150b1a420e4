"""Which of a post's numbers can be called, and when two spellings are one telephone number."""

import re
from collections.abc import Iterator
from typing import Literal

from feedsift.text.tables import plain_letters

_FEWEST_DIGITS = 7
_SHORT_CODE_DIGITS = 3
_LOOK_AROUND = 48

_DATE = re.compile(
    r"(?<!\d)(?<!\d[./-])"
    r"(?:(?:19|20)\d\d([./-])[01]?\d\1[0-3]?\d|[0-3]?\d([./-])[0-3]?\d\2(?:19|20)?\d\d"
    r"|[0-2]?\d:[0-5]\d)(?![./-]?\d)"
)
_CURRENCY_BEFORE = re.compile(
    r"(?:[$€£¥₹฿₦₱₩₽]|(?<![a-z])(?:usd|eur|gbp|inr|rs|rp|rm)\.?) ?[\d,]*\Z"
)
_CURRENCY_AFTER = re.compile(r"[\d,]* ?(?:[€₽元円원]|บาท|(?:usd|eur|gbp|kr|dollars|euros)\b)")
_AMOUNT = re.compile(r"\d+(?:\.\d+)*|\d{1,3}(?: \d{3})+")
_CALL = re.compile(
    r"(?:(?<![a-z])(?:call|dial|ring|phone|tel|te?xt|sms|whatsapp|llam[ae]r?|appelez|ligue"
    r"|chiama|hubungi)(?: us| me)?(?: now| free)?(?: on| at| al| le| para)?"
    r"|(?<![a-z])(?:te?xt|sms|send|reply|envi[ae]|envoyez|sende)\b[^.]{0,30} (?:to|al|au|an|para)"
    r"(?: no| number)?"
    r"|โทร|ติดต่อ|致电|拨打|电话|電話)\W{0,3}\Z"
)
_REFERENCE = re.compile(
    r"(?:#|(?<![a-z])(?:code|otp|pin|ref|reference|order|tracking|parcel|package|invoice|id)"
    r"(?: no| number)?(?: is)?\W{0,3}|(?:รหัส|พัสดุ|验证码|单号)\W{0,3}"
    r"|(?<![a-z])(?!on|at|to|ph|wa|no)[a-z]{1,2})\Z"
)
_SENDER = re.compile(r"(?:[a-z]{2,10}:)?[ (]*(\+|00)?(\d[\d ()./-]{5,24})")
# By ITU-T E.164, these country codes have one digit or two, and all others three.
_COUNTRY = re.compile(r"[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|\d{3}")
_NO_DIGIT = re.compile(r"\D")


def classify_number(
    plain: str, start: int, end: int
) -> Iterator[tuple[Literal["phone", "short_code", "number"], str]]:
    """The kind and digits of the number at `plain[start:end]`. A date or a time gives none."""
    if end - start < _SHORT_CODE_DIGITS:
        return
    before = plain[max(start - _LOOK_AROUND, 0) : start]
    with_minutes = end + 3 * (plain[end : end + 1] == ":" and plain[end + 1 : end + 3].isdigit())
    written = _DATE.sub("", plain[start:with_minutes]).strip()
    digits = _NO_DIGIT.sub("", written)
    if len(digits) < _SHORT_CODE_DIGITS:
        return
    after = plain[end : end + _LOOK_AROUND]
    if _AMOUNT.fullmatch(written) and (
        _CURRENCY_BEFORE.search(before[-20:]) or _CURRENCY_AFTER.match(after)
    ):
        yield "number", digits
    elif len(digits) >= _FEWEST_DIGITS:
        is_reference = written.isdigit() and _REFERENCE.search(before) and not _CALL.search(before)
        yield "number" if is_reference else "phone", digits
    else:
        yield "short_code" if _CALL.search(before) else "number", digits


def could_be_called(digits: str) -> bool:
    return len(digits) >= _FEWEST_DIGITS


def number_of(author: str) -> tuple[str, str] | None:
    """Its digits without a leading zero, and those after the country's code if it gives one."""
    found = _SENDER.fullmatch(plain_letters(author[:_LOOK_AROUND]).strip())
    if not found:
        return None
    digits = _NO_DIGIT.sub("", found[2].replace("(0)", "")).lstrip("0")
    country = _COUNTRY.match(digits) if found[1] else None
    national = digits[country.end() :].lstrip("0") if country else ""
    return (digits, national) if could_be_called(digits) else None


def with_country(digits: str, national: str) -> tuple[str, str]:
    """Without and with the zero that people often leave after the country's code."""
    country = _COUNTRY.match(digits)
    code = country[0] if country else ""
    return code + national, f"{code}0{national}"
