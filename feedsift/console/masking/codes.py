"""Finds one-time codes and PINs.

A code looks like an amount, a short code or a brand, so the words around it decide:

1. One that stands right beside its name ("code: 4829") is a code, unless it is in a host.
2. Else, what is certainly evidence stays.
3. Else, one that its sentence names ("your code for Acme is 4829") is a code.
4. Else, what is likely evidence stays.
5. Else, its shape decides. More shapes count if the conversation speaks of codes.
"""

import re
from collections.abc import Iterator, Sequence

from feedsift.console.masking.evidence import certain_evidence, likely_evidence, references
from feedsift.console.masking.turn import Span, Turn

_NAME = (
    r"(?:codes?(?![a-z])|c[oó]di(?:go|ce)|\bk[oó]d(?:e|u\w{0,3}|en|[ya])?\b|koodi|\bcod(?:ul)?\b"
    r"|otp|\b[mt]?pin(?![a-z])|\bm?ta[nc]\b|2fa|token\b|passw(?:or[dt])?|clave|senha|[şs]ifre\w{0,5}"
    r"|\bmã\b|κωδικ\w{0,3}|код\w{0,2}|парол\w|رمز|كود|کوڈ|\bکد\b|קוד|कोड|ओटीपी|কোড|ওটিপি|รหัส(?:ผ่าน)?"
    r"|(?<![号號扫掃维])[码碼]|コード|認証番号|パスワード|인증 ?번호)"
)
_ACT = (
    r"verif|confirm|konfirm|bestätig|authenti|authori[sz]|activat|unlock|one.?time|two.?factor"
    r"|log.?[io]n|sign.?in|(?:not|n't|never) share|doğrula|xác (?:minh|thực|nhận)|подтвер|تحقق"
    r"|تأكيد|ยืนยัน|验证|驗證|認証|인증"
)
_IS = r"(?:\b(?:is|be|as|ist|lautet|est|es|[éè]|ay|adalah|anda|là|это|هو)\b|[:=：是为為は는]|คือ)"
_MARKS = r"[\s:=：;#\"'`“”«»()\[\]【】「」*<>-]{0,6}"
_ENTER = r"\b(?:use|enter|type|input|usa|ingres[ae]|digite|saisissez|masukkan|gunakan|введите)"

_HAS_NAME = re.compile(_NAME, re.I)
_HAS_ACT = re.compile(_ACT, re.I)
_RIGHT_AFTER_NAME = re.compile(rf"{_NAME}(?: ?{_IS})?{_MARKS}", re.I)
_LATER_AFTER_NAME = re.compile(rf"(?=({_NAME}(?:[^.!?。\n]|\.\S){{0,80}}))", re.I)
_AFTER_IS = re.compile(rf"{_IS}{_MARKS}", re.I)
_AFTER_ENTER = re.compile(rf"{_ENTER}{_MARKS}", re.I)
_BARE_REPLY = re.compile(r"\s{0,9}(?=[\d -]{4,15}\W{0,9}\Z)")
_BEFORE_NAME = re.compile(
    rf"{_MARKS}(?:(?:is|be|as) (?:your|the|ur)|ist (?:dein|ihr)|est (?:votre|ton)|es? (?:tu|su|el)"
    rf"|é o|è il|adalah|ay ang|là|ваш|是|为|คือ|เป็น).{{0,40}}?{_NAME}",
    re.I,
)

# Groups must be all of their number: "555-010" is no code in "555-010-4477".
_DIGITS = re.compile(
    r"(?<!\d)(?:\d{6,8}|(?<!\d\d[-. ])(?:\d{4}[- ]\d{4}|\d{3}(?:[-. ]| - )\d{3}|\d{4,5}"
    r"|\d\d([-. ])\d\d(?:\1\d\d){0,2}|\d([-., ])\d(?:\2\d){2,6})(?![-. ]\d{3})"
    r"|\d{4,5}(?![-. ]\d{3}))(?!\d)"
)
_MIXED = re.compile(
    r"(?a)(?<![\w/@-])(?=[A-Za-z-]{0,9}\d)(?=[\d-]{0,9}[A-Za-z])"
    r"(?:[A-Z\d]{3,5}-[A-Z\d]{3,5}|[A-Za-z\d]{5,10})(?![\w@-])"
)
# Letters and digits take turns, unlike in "bet365", "24hrs" or "Amaz0n".
_RANDOM = re.compile(r"\d[A-Za-z-]+\d|[A-Za-z]-?\d[\d-]+[A-Za-z]|[A-Z]\d[A-Z]{1,2}\Z")
_SIX_DIGITS = re.compile(r"\d{3}[- ]?\d{3}")  # the usual code, in whatever language
_RANGE = re.compile(r"\d\d[-. ]\d\d")  # or a time
_NUMBER_BEFORE = re.compile(r"(?<=\d[-.,:/])|(?<=[/+])")
_NUMBER_AFTER = re.compile(r"[-:/]\d")
_LETTER = re.compile("[A-Za-z]")


def find_codes(turns: Sequence[Turn]) -> list[list[Span]]:
    if not any(_DIGITS.search(turn.text) or _MIXED.search(turn.text) for turn in turns):
        return [[] for _ in turns]
    has_name = any(_HAS_NAME.search(turn.text) for turn in turns)
    has_cue = has_name or any(_HAS_ACT.search(turn.text) for turn in turns)
    return [list(_codes(turn, has_name, has_cue)) for turn in turns]


def _codes(turn: Turn, has_name: bool, has_cue: bool) -> Iterator[Span]:
    text = turn.text
    candidates = [*_DIGITS.finditer(text), *(_MIXED.finditer(text) if has_name else ())]
    if not has_cue:  # the usual case, in which only a code's shape can give it away
        candidates = [found for found in candidates if _SIX_DIGITS.fullmatch(found[0])]
    candidates = [found for found in candidates if not turn.in_host[found.start()]]
    if not candidates:
        return
    certain = turn.marks(certain_evidence(turn))
    names = _RIGHT_AFTER_NAME.finditer(text)
    beside_name = {name.end() for name in names if not certain[name.start()]}  # "promo code"
    after_is = _after_is(turn)
    asked_for = _asked_for(text) if has_cue else set()

    def is_named(found: re.Match[str]) -> bool:
        start = found.start()
        if start in beside_name or _BEFORE_NAME.match(text, found.end()):
            return True
        is_asked_for = found.re is _DIGITS and start in asked_for
        return not certain[start] and (start in after_is or is_asked_for)

    named = [found.span() for found in candidates if is_named(found)]
    yield from named
    # In "OTP for your account 482913", the number may be the code, since nothing else is.
    is_code_missing = has_name and not named
    likely = turn.marks([*likely_evidence(turn), *(() if is_code_missing else references(turn))])
    for found in candidates:
        is_evidence = certain[found.end() - 1] or certain[found.start()] or likely[found.start()]
        if not is_evidence and _has_shape(found, has_name):
            yield found.span()


def _after_is(turn: Turn) -> set[int]:
    """The positions after an "is" or a colon, in a sentence that has named a code."""
    after_name = turn.marks(found.span(1) for found in _LATER_AFTER_NAME.finditer(turn.text))
    return {found.end() for found in _AFTER_IS.finditer(turn.text) if after_name[found.start()]}


def _asked_for(text: str) -> set[int]:
    """The positions after a word such as "enter", and the start of a reply that is a number."""
    found = (*_AFTER_ENTER.finditer(text), _BARE_REPLY.match(text))
    return {one.end() for one in found if one}


def _has_shape(found: re.Match[str], has_name: bool) -> bool:
    if found.re is _MIXED:
        return len(found[0]) <= 9 and bool(_RANDOM.search(found[0]))
    text, (start, end) = found.string, found.span()
    digits = sum(map(str.isdigit, found[0]))
    if _NUMBER_BEFORE.match(text, start) or _NUMBER_AFTER.match(text, end):
        return False
    if _LETTER.search(text, max(start - 1, 0), end + 1):
        return has_name and digits == 6
    return not _RANGE.fullmatch(found[0])
