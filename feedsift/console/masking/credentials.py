"""Finds passwords, tokens, keys, recovery phrases, CVVs and social security numbers."""

import re
from collections.abc import Iterator, Sequence

from feedsift.console.masking.cards import CVV
from feedsift.console.masking.turn import Span, Turn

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
_UNUSUAL = r"(?=[\w!#-&*+.@-]{0,30}(?:[a-z][\d@#$%&*_]|\d[a-z]|\d{4}))"  # not a word
_ASKED = rf"{_PASSWORD}.{{0,30}}[?？؟]|(?:send|tell|give|what).{{0,30}}{_PASSWORD}"
_SEED = r"\bseed\b|mnemonic|(?:recovery|secret|backup|12|24)[ -](?:phrase|word)|semilla|фраз|助记词"
_SEED_WORD = r"(?!(?:the|and|for|your|with|from|are|our|not)\b)[a-z]{3,8}\b"
_SIGNS_IN = r"(?:token|code|key|auth|session|sess(?:ion)?_?id|sig|signature|otp|secret|jwt)"
_KEY = r"(?!0x[\da-f]{40}\b)(?=[\w-]{0,40}(?:\d|(?-i:[a-z][A-Z])))([\w+/=-]{16,}(?:\.[\w-]{7,})*)"
# A short link or a group's invitation is where the scam leads, so its path stays.
_LINK = re.compile(r"\b(?:bit\.ly|t\.me|whatsapp\.com)/|\w\.[A-Za-z]{2,24}([:/?#][!-~]+)")
_RANDOM = re.compile(  # a long part of a link, unless it is a wallet or words joined by dashes
    r"(?a)[/=#?.](?=[\da-f-]{32}|(?!0x|bc1|(?:\w{1,12}-){3})[\w-]{0,40}?"
    r"(?:\d[A-Za-z]{1,4}\d.{0,20}?[A-Za-z]\d|(?:[A-Z][a-z]?[A-Z\d][a-z].{0,9}?){2}))([\w%+-]{20,})"
)
_TABLE = [  # (a cue that this turn or an earlier one must have, a pattern that captures a secret)
    # A CVV by its name; a social security number by its shape, or by its name.
    ("", rf"{CVV}(\d{{3,4}})(?!\d)"),
    ("", r"(?<![\w+-])(\d{3}-\d\d-\d{4})(?![\w-])"),
    (r"\bssn\b|social security", r"(?<![\w+$-])(\d{3}[ .]?\d\d[ .]?\d{4})(?![\w-])"),
    # After its name, a password is quoted, or has digits or signs, or ends the clause.
    ("", rf"{_NAMED}{_IS}[\"'“«]([^\"'”»\n]{{4,64}})[\"'”»]"),
    ("", rf"{_NAMED}(?: \w{{2,9}}(?= to |:| is ))?(?:{_IS}| to | - |\s?)[\"'(]?{_UNUSUAL}{_VALUE}"),
    ("", rf"{_NAMED}{_IS}{_VALUE}(?=[.,;，。]|\s{{0,9}}$| and\b| ?\n| \w{{2,12}}:)"),
    ("", rf"(?:wi-?fi|wlan)[ -]{_PASSWORD}(?:{_IS}| (?=\S{{8}})){_VALUE}"),
    # Or it is the bare answer to an earlier turn.
    (_PASSWORD, rf"\A\s{{0,9}}(?:\S{{1,9}} ){{0,2}}{_UNUSUAL}{_VALUE}\.?\s*\Z"),
    (_ASKED, rf"\A\s{{0,9}}(?:it'?s |it is )?(?!{_PASSWORD}){_VALUE}(?<!\?)\.?\s*\Z"),
    # Or it is in user:password@host. But bank.com:443@host is a phish's disguise, and stays.
    ("", r"://(?![^\s:/@]{0,64}\.[a-z]{2,6}:\d{1,5}@)[^\s:/@]{0,64}:([^\s/]{1,128})@(?=\w)"),
    # A link's token may be short where its name or its path says what it is.
    ("", rf"[?&#;][\w-]{{0,20}}{_SIGNS_IN}=([\w%+/=~-]+(?:\.[\w-]{{7,}})*)"),
    ("", r"[/-](?:reset|magic|password)/(?=[a-z]{0,9}\d)([a-z\d]{8,})"),
    ("", r"(?:\bv\.whatsapp\.com|/(?:v|verify|otp|code|confirm|login))/(\d{4,8})(?![\w-])"),
    # A key needs its issuer's prefix or its name: a wallet's address looks as random, and stays.
    ("", rf"\b(?-i:[sr]k[-_]|gh[pousr]_|github_pat_|xox[abp]-|glpat-|hf_|AKIA|AIza|eyJ){_KEY}"),
    ("", rf"(?:bearer|(?:api|private|access)[ _-]?key|token|secret)(?: is)?[\s:=\"']{{1,4}}{_KEY}"),
    # A recovery phrase is twelve short words or more, with no "the", "and" or the like.
    (_SEED, rf"\b({_SEED_WORD}(?:[\s,\d.)]{{1,7}}{_SEED_WORD}){{11,}})"),
]
_RULES = [(re.compile(cue, re.I), re.compile(secret, re.I)) for cue, secret in _TABLE]


def find_credentials(turns: Sequence[Turn]) -> Iterator[list[Span]]:
    active: set[re.Pattern[str]] = set()
    for text in (turn.text for turn in turns):
        active.update(rule for cue, rule in _RULES if rule not in active and cue.search(text))
        secrets = [found for rule in active for found in rule.finditer(text)]
        for link in _LINK.finditer(text):
            secrets += _RANDOM.finditer(text, *link.span(1))
        yield [found.span(1) for found in secrets]
