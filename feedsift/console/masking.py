"""Hides codes, passwords, cards and tokens, so that a post gives no reader another's account.

Each hidden character becomes one `MASK`, so a span's offsets stay right. No pattern scans an
unbounded stretch twice, so hostile text takes linear time.
"""

import re
from collections.abc import Iterator, Sequence

MASK = "•"

_CUES = re.compile(
    r"code|c[oó]di[gc]|\bko[do]d?|k[oó]d|otp|\bpin\b|\bm?tan\b|2fa|token|passw|verif|bestätig"
    r"|one.?time|log.?in|sign.?in|clave|senha|şifre|\bmã\b|κωδικ|код|парол|رمز|كود|کوڈ|\bکد\b|קוד"
    r"|कोड|ओटीपी|কোড|รหัส|[码碼]|コード|認証|パスワード|인증",
    re.IGNORECASE,
)
# Amounts, dates and telephone numbers stay: a moderator judges a post by them.
_BEFORE = r"(?<![\dA-Za-z$€£¥₹+/])(?<![$€£¥₹] )(?<!\d[-.,: )])(?<!\d\) )"
_AFTER = r"(?![\d%€]|[-.,:/]\d| \d{3}| €)"
_SIX_DIGITS = r"\d{3}[- ]?\d{3}"  # whatever language it is in
_UNCUED = re.compile(f"{_BEFORE}{_SIX_DIGITS}{_AFTER}")
_CUED = re.compile(
    rf"{_BEFORE}(?:\d{{4}}[- ]\d{{4}}|{_SIX_DIGITS}|\d{{4,8}}|\d(?:[- ]\d){{3,7}}){_AFTER}"
    r"|(?<![\d+/$€£¥₹])\d{6}(?!\d)"
    r"|(?<![\w./@$€£-])(?=[A-Za-z-]{0,9}\d)(?=[\d-]{0,9}[A-Za-z])"
    r"(?:[A-Za-z\d]{5,8}|[A-Z\d]{3,5}-[A-Z\d]{3,5})(?![\w@-]|\.\w)"
)

_CARD_CUES = re.compile(r"(?i)card\b|\bcart[eaã]|kart[eu]?\b|tarjeta|visa|amex|карт|بطاق|卡|カード")
_CVV = r"(?:\b(?:cv[vcn]2?|csc|security code)|安全码)[^\d$€£]{0,12}"
_CARD = re.compile(  # IBANs, parcel and telephone numbers match first, and so are passed over
    r"(?i)\b[a-z]{2}\d\d [a-z\d]{4}(?: \d{4}){2,6}|\b9\d{3}(?: \d{4}){4}|\b(?!4[0-35-8])\d{13}\b"
    r"|\b(?:tracking|parcel|order|call|whatsapp)(?: number| no)?[ :#.]{1,3}\d[\d -]{12,30}"
    r"|(?<![\da-z+/$€£])(?![017-9])(\d{13,19}|\d{4}[-.\s]{1,3}(?:\d{6}|\d{4}[-.\s]{1,3}\d{4})"
    r"[-.\s]{1,3}\d{1,5})(?!\d)((?:(?:\D{1,25}[01]?\d ?[/|-] ?(?:20)?\d\d(?![/-]\d\d(?:\d\d)?\b)"
    rf"|[-\s,;|/]{{1,3}}\d{{3,4}}(?![-.,]\d)|\D{{1,9}}{_CVV}\d{{3,4}})(?!\d)){{0,3}})"
)
_PASSWORD = (
    r"(?:(?<![a-z/])(?:pass(?:word|wd|code|phrase)|(?<![\d.])pwd?|m?pin|mot de passe|contraseña"
    r"|clave|senha|hasło|[şs]ifre(?:m|n|niz)?|parola|sandi|mật khẩu)(?![a-z])|(?:pass|kenn)wort\b"
    r"|wachtwoord|пароль|كلمة (?:المرور|السر)|पासवर्ड|รหัสผ่าน|密[码碼]|パスワード|비밀번호는?)"
)
_NAMED = rf"{_PASSWORD}(?: (?:for|to|für|de|del|du|da|do|от)(?: [\w.-]{{1,20}}){{1,2}}?(?=[ :=]))?"
_IS = r"(?: (?:is|ist|lautet|est|c'est|es|[éè]|adalah|là|это|هي):?\s\s?|'s | ?[:=：是为は]\s{0,3})"
_VALUE = (  # not what follows the word in a phish: a link, an amount, a number to call, or prose
    r"(?!https?:|www\.|\S{0,40}\w\.[a-z]{2,6}\b|[$€£+]\d|[\d-]{10}|\d\d?[-/.:]\d|\d+-?(?:h|min|dig)"
    r"|(?:[a-z]{2,12}(?:ed|ing|ly)|(?:in)?(?:correct|valid)[aeo]?|wrong|weak|safe|secure|reset"
    r"|ready|here|below|please|click|your|this|thanks|sorry|okay|sure|what|never|nope|hello|falsch"
    r"|abgelaufen|expir[éea]{1,2}s?)\b(?![-@#&*]))([!-~À-ӿ]{4,64}(?<![.,;)]))"
)
_ODD = r"(?=[\w!#-&*+.@-]{0,30}(?:[a-z][\d@#$%&*_]|\d[a-z]|\d{4}))"  # so no word of any language
_ASKED = rf"{_PASSWORD}.{{0,30}}[?？؟]|(?:send|tell|give|what).{{0,30}}{_PASSWORD}"
_SEED = r"\bseed\b|mnemonic|(?:recovery|secret|backup|12|24)[ -](?:phrase|word)|semilla|фраз|助记词"
_SEED_WORD = r"(?!(?:the|and|for|your|with|from|are|our|not)\b)[a-z]{3,8}\b"
_SIGNS_IN = r"(?:token|code|key|auth|session|sess(?:ion)?_?id|sig|signature|otp|secret|jwt)"
_KEY = r"(?!0x[\da-f]{40}\b)(?=[\w-]{0,40}(?:\d|(?-i:[a-z][A-Z])))([\w+/=-]{16,}(?:\.[\w-]{7,})*)"
# A short link or a group's invitation is where the scam leads, so its path is passed over.
_LINK = re.compile(r"\b(?:bit\.ly|t\.me|whatsapp\.com)/|\w\.[A-Za-z]{2,24}([:/?#][!-~]+)")
_RANDOM = re.compile(  # a long part of a link, unless it is a wallet or words joined by dashes
    r"(?a)[/=#?.](?=[\da-f-]{32}|(?!0x|bc1|(?:\w{1,12}-){3})[\w-]{0,40}?"
    r"(?:\d[A-Za-z]{1,4}\d.{0,20}?[A-Za-z]\d|(?:[A-Z][a-z]?[A-Z\d][a-z].{0,9}?){2}))([\w%+-]{20,})"
)
_TABLE = [  # a cue that this turn or an earlier one must have; a pattern whose group is the secret
    # A CVV by its name; a social security number by its shape, or by its name.
    ("", rf"{_CVV}(\d{{3,4}})(?!\d)"),
    ("", r"(?<![\w+-])(\d{3}-\d\d-\d{4})(?![\w-])"),
    (r"\bssn\b|social security", r"(?<![\w+$-])(\d{3}[ .]?\d\d[ .]?\d{4})(?![\w-])"),
    # A password is quoted, or odd and near its name, or a plain word that ends the clause.
    ("", rf"{_NAMED}{_IS}[\"'“«]([^\"'”»\n]{{4,64}})[\"'”»]"),
    ("", rf"{_NAMED}(?: \w{{2,9}}(?= to |:| is ))?(?:{_IS}| to | - |\s?)[\"'(]?{_ODD}{_VALUE}"),
    ("", rf"{_NAMED}{_IS}{_VALUE}(?=[.,;，。]|\s{{0,9}}$| and\b| ?\n| \w{{2,12}}:)"),
    ("", rf"(?:wi-?fi|wlan)[ -]{_PASSWORD}(?:{_IS}| (?=\S{{8}})){_VALUE}"),
    # Or it is the bare answer to an earlier turn.
    (_PASSWORD, rf"\A\s{{0,9}}(?:\S{{1,9}} ){{0,2}}{_ODD}{_VALUE}\.?\s*\Z"),
    (_ASKED, rf"\A\s{{0,9}}(?:it'?s |it is )?(?!{_PASSWORD}){_VALUE}(?<!\?)\.?\s*\Z"),
    # Or it stands before a link's host. A domain and port there are a phish's disguise, and stay.
    ("", r"://(?![^\s:/@]{0,64}\.[a-z]{2,6}:\d{1,5}@)[^\s:/@]{0,64}:([^\s/]{1,128})@(?=\w)"),
    # A link's token may be short where its name or its path says what it is.
    ("", rf"[?&#;][\w-]{{0,20}}{_SIGNS_IN}=([\w%+/=~-]+(?:\.[\w-]{{7,}})*)"),
    ("", r"[/-](?:reset|magic|password)/(?=[a-z]{0,9}\d)([a-z\d]{8,})"),
    # A key needs its issuer's prefix or its name: a wallet's address looks as random, and stays.
    ("", rf"\b(?-i:[sr]k[-_]|gh[pousr]_|github_pat_|xox[abp]-|glpat-|hf_|AKIA|AIza|eyJ){_KEY}"),
    ("", rf"(?:bearer|(?:api|private|access)[ _-]?key|token|secret)(?: is)?[\s:=\"']{{1,4}}{_KEY}"),
    # A recovery phrase is twelve short words or more, without those that hold prose together.
    (_SEED, rf"\b({_SEED_WORD}(?:[\s,\d.)]{{1,7}}{_SEED_WORD}){{11,}})"),
]
_RULES = [(re.compile(cue, re.I), re.compile(secret, re.I)) for cue, secret in _TABLE]


def _luhn(number: str) -> bool:
    digits = map(int, reversed(re.findall(r"\d", number)))
    return sum(sum(divmod(digit * (1 + at % 2), 10)) for at, digit in enumerate(digits)) % 10 == 0


def _card_digits(turn: str) -> Iterator[int]:
    """All but a number's last four, and the expiry and CVV beside it."""
    for card in filter(lambda found: found[1], _CARD.finditer(turn)):
        long = re.match(r"[- ]\d{3}\b", card[2])  # a CVV, or the end of a 19-digit number
        cued = _CARD_CUES.search(turn, max(0, card.start() - 40), card.start())
        if cued or _luhn(card[1]) or (long and _luhn(card[1] + long[0])):
            yield from [at for at in range(*card.span(1)) if turn[at].isdecimal()][:-4]
            yield from (at for at in range(*card.span(2)) if turn[at].isdecimal())


def masked(turns: Sequence[str]) -> list[str]:
    """The turns of one conversation: one may ask for a secret, and a later one give it bare."""
    codes = _CUED if any(map(_CUES.search, turns)) else _UNCUED
    cued: set[re.Pattern[str]] = set()
    shown = []
    for turn in turns:
        cued.update(secret for cue, secret in _RULES if secret not in cued and cue.search(turn))
        secrets = [found for secret in cued for found in secret.finditer(turn)]
        for link in _LINK.finditer(turn):
            secrets += _RANDOM.finditer(turn, *link.span(1))
        hidden = {at for found in secrets for at in range(*found.span(1))}
        hidden.update(_card_digits(turn))
        for code in codes.finditer(turn):
            hidden.update(at for at in range(*code.span()) if turn[at].isalnum())
        characters = list(turn)
        for at in hidden:
            characters[at] = MASK
        shown.append("".join(characters))
    return shown
