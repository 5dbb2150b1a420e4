"""Numbers that a moderator judges a post by, and that must not be taken for a code."""

import re
from collections.abc import Iterator

from feedsift.console.masking.turn import Span, Turn

_NUMBER = r"\d{1,12}(?:[.,]\d{2,3}(?!\d)| \d{3}(?!\d)){0,5}"
_SIGN = r"[$¢-¥৳฿₠-₿￥]"
_CURRENCY = (
    r"usd[tc]?|eur|gbp|inr|aud|cad|nzd|sgd|hkd|chf|sek|nok|dkk|pln|czk|huf|ron|rub|uah|brl|mxn"
    r"|cop|ars|zar|ngn|ghs|kes|kshs?|ugx|tzs|tsh|mzn|f?cfa|aed|sar|qar|egp|pkr|bdt|lkr|php|idr|myr"
    r"|thb|vnd|jpy|cny|rmb|krw|btc|eth|rs|rp|rm|tk|tl|kr"
)
_UNIT = (
    r"dollars?|euros?|pounds?|pesos?|rupees?|rupiah|reais|naira|baht|taka|yuan|yen|lira|zł|mt|p"
    r"|ju?ta?|rb|ribu|million|billion|lakhs?|руб\w{0,4}|р|грн|тыс\w{0,3}|долл\w{0,5}"
)
_UNSPACED_UNIT = "[%元円원万萬块]|积分|บาท|টাকা|रुपये|ريال|درهم|جنيه|دولار|تومان|đồng"
_MONTH = (
    r"(?:jan|feb|mar|apr|may|ju[nl]|aug|sep|o[ck]t|nov|de[cz])(?:uary|ruary|ch|il|e|y|ust|t"
    r"|[teo]{0,2}m?ber)?"
)
_YEAR = r"(?:19|20)\d\d"
_DAY = r"(?:[0-2]?\d|3[01])"


def _any_of(*patterns: str) -> list[re.Pattern[str]]:
    return [re.compile(pattern, re.IGNORECASE) for pattern in patterns]


_CERTAIN = _any_of(
    # Amounts.
    rf"(?:{_SIGN}|(?<![a-z])(?:{_CURRENCY})[.:]?|रु\.?|\b(?-i:[PRN])(?=\d)) ?{_NUMBER}[a-z]{{0,4}}",
    rf"(?<![\d.,]){_NUMBER}\]? ?(?:(?:{_SIGN}|(?:{_CURRENCY})\b)(?![. ]{{0,2}}\d)"
    rf"|(?:{_UNIT})\b|{_UNSPACED_UNIT}|/-)",
    r"(?<!\d)(?:\d{1,3}(?:[.,]\d{3}){1,5}|\d{1,12}[.,]\d\d(?! ?(?:min|分)))(?!\d)",
    r"(?<!\d)\d{1,3}(?: \d{3}){2,4}(?!\d)",
    # Dates.
    rf"(?<!\d)(?:{_YEAR}([-./]){_DAY}\1{_DAY}|{_DAY}([-./]){_DAY}\2{_YEAR})(?!\d)",
    rf"(?:\b{_MONTH}[-., ]{{0,2}}(?:\d\d?(?:st|nd|rd|th)?,? )?|©\s?){_YEAR}(?!\d)|{_YEAR}[年년]",
    # Numbers to call or to text, service codes, handles and addresses.
    r"\b(?:call|dial|ring|tel|hotline|llam[ae]r?|appelez|ligue|hubungi|hub|tekan|звоните)"
    r"(?: us| me)?(?: now| free)?(?: on| at| al| le| para)?[ :.]{1,3}\d[\d -]{2,14}"
    r"|(?:โทร|ติดต่อ|致电|拨打|电话|電話|कॉल)\W{0,3}\d{3,8}",
    r"\b(?:te?xt|sms|send|reply|forward|stop|envi[ae]r?|envoyez|sende|kirim|ketik|отправ\w{1,4})\b"
    r"[^.\n]{0,40}? (?:to|al|au|an|para|ke|на номер|на)(?: no\.?| number)?:? ?\d{4,8}"
    r"|(?:发送?|回复)[^。，,\n]{0,12}?[到至]\d{4,8}|\b(?:yaz[ıi][pn]|stop) \d{4,8}",
    r"\*\d[\d*]{1,30}#",
    r"@\w{1,64}|(?<![\w.+-])[\w.+-]{1,64}@\w",
    # Codes that open no account.
    r"(?:promo(?:tion(?:al)?)?|coupon|bonus|discount|referral|invit(?:e|ation)|zip|post(?:al)?"
    r"|area|sort|error|tracking|kampanya|промо)[ -]?(?:code|kodu?|код)(?: is)?\W{1,3}[a-z\d-]{3,16}"
    r"|\b(?:c[oó]digo|[ck]ode) (?:promo\w{0,6}|postal|pos)\W{1,3}[a-z\d-]{3,16}",
)
_LIKELY = _any_of(
    r"\b(?:w[io]n|prize|bonus|reward|jackpot|salary|earn|worth|up ?to|over|balance|amount|pay"
    rf"|claim|total|fee|money)(?: of| is| your| a)?[ :]{{1,2}}{_NUMBER}",
    rf"(?<![\d.,]){_NUMBER} ?(?:coins?|tokens|points?|pts|poin|puntos|pontos|puan|credits|spins"
    r"|bonus|cash(?:back)?|[kmg]b)\b",
    r"(?<!\d)(?:[1-9]\d{0,4} ?000|[1-9]00-\d00)(?!\d)",
    rf"\b(?:in|since|until|of|year|de|en|em|desde|tahun) {_YEAR}(?!\d)|{_YEAR}-{_YEAR}",
    rf"\b\d\d? \w{{3,10}} {_YEAR}(?!\d)|(?<!\d){_DAY}([-.]){_DAY}\1\d\d(?!\d)",
)
_REFERENCE = re.compile(
    r"(?:\b(?:ref(?:erence)?|order|invoice|parcel|package|tracking|ticket|case|booking|flight|txn"
    r"|transaction|account|acct?|a/c|card|ending(?: in| with)?|id|no)(?:[ .]{1,2}(?:no|number|id))?"
    r"[ .:#]{1,4}|(?<!<)#|[x*]{2})[a-z]{0,4}\d[a-z\d-]{3,15}",
    re.IGNORECASE,
)
# A group of six digits needs a prefix before it, or else it may be a code beside another number.
_PHONE = re.compile(
    r"(?<!\d)(?:(?:\+|\(?0(?!\d{5}\b))\d{1,12}(?:[ ().-]{1,2}\d{1,8}){0,6}"
    r"|\(?\d{1,5}(?:[ ().-]{1,2}\d{2,5})"
    r"{1,6}|\d{2,4}[ -]\d{7,8})(?!\d)"
)
_PHONE_DIGITS = 9
_PATH = re.compile(r"[:/?#][!-~]*")


def certain_evidence(turn: Turn) -> Iterator[Span]:
    """Amounts, dates, telephone numbers, short codes, handles and links."""
    for pattern in _CERTAIN:
        yield from (found.span() for found in pattern.finditer(turn.text))
    for found in _PHONE.finditer(turn.text):
        if sum(map(str.isdigit, found[0])) >= _PHONE_DIGITS:
            yield found.span()
    link_end = 0
    for _, start, end in turn.hosts:
        if end > link_end:
            link_end = path.end() if (path := _PATH.match(turn.text, end)) else end
            yield start, link_end


def likely_evidence(turn: Turn) -> Iterator[Span]:
    """Amounts without a currency, years, dates with a short year, and hosts like 88888.cc."""
    yield from (found.span() for pattern in _LIKELY for found in pattern.finditer(turn.text))
    for start, certain_from, end in turn.hosts:
        if not turn.text[certain_from:end].istitle():  # that would start a sentence
            yield start, end


def references(turn: Turn) -> Iterator[Span]:
    """The numbers of orders, parcels and accounts."""
    return (found.span() for found in _REFERENCE.finditer(turn.text))
