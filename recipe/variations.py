"""Copies of posts with other links, so that a link is neither ignored nor the whole tell."""

import re
import string
from collections.abc import Sequence
from random import Random

_LINK = re.compile(r"(?<![\w@.])(?:https?://)?(?:[a-z0-9-]+\.)+[a-z]{2,}(?:/\S*)?(?!\w)", re.I)
_SPACED_SIGN = re.compile(r" ([,.!?:;])| ([’']) ")
_PUNCTUATION = re.compile(r"(?<!\d)[.,]|[.,](?!\d)|[!?:;()\[\]\"*#@%&+/，。！？：；、【】（）-]")
_BETWEEN_IDEOGRAPHS = re.compile(r"(?<=[\u3040-\u9fff]) (?=[\u3040-\u9fff])")
_SHORTENERS = ("bit.ly", "tinyurl.com", "t.co", "is.gd", "cutt.ly", "rb.gy", "t.ly", "ow.ly")
_SHARED = ("buff.ly", "dlvr.it", "ift.tt", "bit.ly", "youtu.be", "t.co", "trib.al", "tinyurl.com")
_HONEST_ENDINGS = ("com",) * 8 + ("org", "org", "net", "co.uk", "de", "jp", "io", "news", "social")
_THROWAWAY_ENDINGS = ("com",) * 6 + ("info", "net", "org", "top", "xyz", "me", "us", "co", "online")
_PHONE = re.compile(r"(?<![\w/.,=-])[+(0]\d(?:[ ()-]{0,2}\d){7,12}(?![\w/])")
_NUMBER_PATTERNS = (
    *("(###) ###-####", "(###) ###-####", "###-###-####", "###.###.####", "+1 ### ### ####"),
    *("+1##########", "##########", "0##########", "0### ### ###", "+## ### ### ####"),
)


def tidied(text: str) -> str:
    """Without the marks of how a set was collected, which would otherwise mean "honest".

    Mentions get invented names. Left out, a run of them would be seen only in scams.
    """
    draw = Random(text)
    named = re.sub("@USER", lambda _: f"@{_code(draw, 5, 12)}", text.replace("<URL>", ""))
    return _SPACED_SIGN.sub(r"\1\2", named).strip()


def _code(draw: Random, shortest: int, longest: int) -> str:
    alphabet = string.ascii_letters + string.digits
    return "".join(draw.choices(alphabet, k=draw.randint(shortest, longest)))


def with_shared_link(text: str, words: Sequence[str], draw: Random) -> str:
    """An ordinary post that links to an article, as social feeds show it."""
    if draw.random() < 0.2:
        return f"{text} {draw.choice(('', 'https://'))}{draw.choice(_SHARED)}/{_code(draw, 6, 11)}"
    name = draw.choice(("", "", "", "", "-")).join(draw.sample(words, draw.randint(1, 2)))
    host = f"{draw.choice(('', 'www.'))}{name}.{draw.choice(_HONEST_ENDINGS)}"
    section = draw.choice((draw.choice(words), f"20{draw.randint(20, 27)}/0{draw.randint(1, 9)}"))
    path = f"/{section}/{'-'.join(draw.sample(words, 4))}"
    return f"{text} {draw.choice((f'{host}{path[:13]}...', f'https://{host}{path}', host))}"


def with_throwaway_link(text: str, words: Sequence[str], draw: Random) -> str | None:
    """A scam with its link changed for one whose name gives nothing away."""
    name = draw.choice((_code(draw, 4, 8).lower(), "".join(draw.sample(words, 2))))
    host = f"{name}.{draw.choice(_THROWAWAY_ENDINGS)}"
    link = draw.choice(
        (host, f"{host}/{_code(draw, 2, 12)}", f"{draw.choice(_SHORTENERS)}/{_code(draw, 5, 8)}")
    )
    changed, count = _LINK.subn(draw.choice(("", "http://", "https://")) + link, text, count=1)
    return changed if count else None


def common_words(texts: Sequence[str]) -> list[str]:
    return sorted({word for text in texts for word in re.findall(r"\b[a-z]{4,8}\b", text)})


def without_punctuation(text: str) -> str:
    """As the largest sets of real scams were stored. Links stay whole."""
    words = (word if _LINK.search(word) else _PUNCTUATION.sub(" ", word) for word in text.split())
    return _BETWEEN_IDEOGRAPHS.sub("", " ".join(" ".join(words).split()))


def with_other_number(text: str, draw: Random) -> str:
    """Its phone number as another country writes one."""
    pattern = draw.choice(_NUMBER_PATTERNS)
    number = "".join(str(draw.randint(2, 9)) if sign == "#" else sign for sign in pattern)
    return _PHONE.sub(number, text, 1)
