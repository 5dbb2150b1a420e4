"""What is left of a post without its names, amounts, link paths and disguise."""

import re
from hashlib import blake2b
from typing import NamedTuple

from feedsift.text.contacts import read
from feedsift.text.strings import fold, with_capitals
from feedsift.text.tables import plain_letters, skeleton_of

SLOT = "*"
GENERIC_LETTERS = 12  # "ok, thanks" from two people is two posts
NAMED_LETTERS = 24  # in a shorter text, a name is most of the meaning
LINKED_LETTERS = 8  # with fewer beside a link, its path is all that the post says
MOST_NAMES = 4
MOST_NAME_WORDS = 3

# A scam can differ from its honest twin by one of these, so they are never taken for names.
PIVOTS = frozenset(
    skeleton_of(
        "no not never dont nobody always yes please only stop ignore share send reply call pay "
        "if when unless until none nothing "
        "nunca siempre jamais toujours pas nicht nie niemals immer non mai nao sempre"
    ).split()
)

_MARKER = " \u2042 "  # stands for a name through folding, which keeps it as it is
_MENTIONS = re.compile(r"\A\s*+(?:@[\w.@-]++[\s,:]++)++")
_GREETED = re.compile(
    r"\A(\W{0,3}(?:hi|hello|hey|dear|hola|estimad[oa]|bonjour|ch[eè]re?|hallo|liebe r?|ciao"
    r"|ol[aá]|hej|halo|привет|здравствуйте|مرحبا|عزيزي|प्रिय|नमस्ते)[, ]++)"
    r"(?:(?:[^\W\d_]{1,16}+\.? ){0,2}[^\s\d,.!:،]{1,16}+(?=[,!:،]))",
    re.IGNORECASE,
)
_TITLES = frozenset({"Mr.", "Mrs.", "Ms.", "Dr.", "Sr.", "Sra.", "M.", "Mme."})
_CODE = re.compile(r"(?<![\w/=?&.@-])(?=[A-Z0-9]{5,23}+(?![\w@]|\.\w))[A-Z]*+\d++[A-Z]*+\d\w*+")
_REFERENCE = re.compile(
    r"\b(ref[ :#.]++|(?:code|id)[ :#]++(?=[a-z]{0,16}+\d))[a-z\d]{4,16}+\b(?![.@]\w)", re.I
)
# What follows a name that opens an English sentence, and would not follow a verb.
_SAID_OF_A_PERSON = re.compile(
    r"(?:your (?:\w+ ){1,2}(?:is|has|was|will)|you (?:have|are|won)|sent|has|paid|wants|invited)\b"
)
_SCHEME = re.compile(r"https?://|www\.")
_JOINED = re.compile(r"[.,:;!?/@\[(]\S*?\w")
_NUMBER = re.compile(r"(?<![a-z])[a-z]{0,3}+0[a-z0]*+")
# Marks are kept where they are vowels: the scripts of India, Thailand and their neighbours.
_NO_WORD = re.compile(r"[^\w\u0900-\u0963\u0966-\u109f\u1780-\u17d3\u2042]++|_++")
_SLOTS = re.compile(r"\u2042++")
_ZEROS = re.compile(r"0++")
_WORD_SIGNS = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]")


class Template(NamedTuple):
    """`skeleton` holds only letters, 0 for each number and `SLOT` for each name."""

    skeleton: str
    contacts: tuple[str, ...]
    hides_names: bool = False  # it has no capitalised words, so its names are in the skeleton

    @property
    def generic(self) -> bool:
        """Too short to say anything about who sent it."""
        return not self.contacts and letters(self.skeleton) < GENERIC_LETTERS


def template_of(text: str) -> Template:
    text = _MENTIONS.sub("", text)
    reading = read(text)
    plain, found = reading.plain, tuple(reading.names())
    # Codes go before the disguise does, which would read the digits of "A1B3" as letters.
    uncoded = _CODE.sub(_mask_code, _GREETED.sub(_mask_greeted, text, count=1))
    uncoded = _REFERENCE.sub(_mask_reference, uncoded)
    words = (uncoded if uncoded.lower() == plain else with_capitals(uncoded)).split()
    hides_names = not any(word.istitle() and len(word) > 2 for word in words[1:])
    skeleton = _skeleton(" ".join(_without_names(words)))
    if SLOT in skeleton and letters(skeleton) < (GENERIC_LETTERS if found else NAMED_LETTERS):
        skeleton = _skeleton(plain)
    if letters(skeleton) - sum(map(str.isalpha, "".join(reading.hosts()))) < LINKED_LETTERS:
        found += tuple(reading.paths)
    return Template(skeleton, found, hides_names)


def digest(*parts: str) -> str:
    return blake2b("\0".join(parts).encode(errors="replace"), digest_size=8).hexdigest()


def letters(skeleton: str) -> int:
    """A Chinese, Japanese or Korean sign says about as much as three letters."""
    count = len(skeleton) - skeleton.count("0") - skeleton.count(SLOT)
    return count if skeleton.isascii() else count + 2 * len(_WORD_SIGNS.findall(skeleton))


def _skeleton(plain: str) -> str:
    folded = fold(_SCHEME.sub("", read(plain).prose if "/" in plain or "?" in plain else plain))
    if "0" in folded:
        folded = _NUMBER.sub("0", folded)
    return _SLOTS.sub(SLOT, _ZEROS.sub("0", _NO_WORD.sub("", folded)))


def _without_names(words: list[str]) -> list[str]:
    runs = _name_runs(words)
    if len(runs) > MOST_NAMES:  # so many capitals are a style, or German
        return words
    names = {at for run in runs if len(run) <= MOST_NAME_WORDS for at in run}
    return [_MARKER if at in names else word for at, word in enumerate(words)]


def _mask_code(match: re.Match[str]) -> str:
    return match[0] if match[0].isdigit() else " 0 "


def _mask_reference(match: re.Match[str]) -> str:
    return f"{match[1]} 0"


def _mask_greeted(match: re.Match[str]) -> str:
    return match[1] + _MARKER if PIVOTS.isdisjoint(fold(match[0]).split()) else match[0]


def _name_runs(words: list[str]) -> list[list[int]]:
    runs: list[list[int]] = []
    for at, word in enumerate(words):
        if word[0].isupper() and _is_name(word) and not _opens_sentence(words, at):
            if runs and runs[-1][-1] == at - 1 and words[at - 1][-1] != ",":
                runs[-1].append(at)
            else:
                runs.append([at])
    return runs


def _is_name(word: str) -> bool:
    if word.isupper() or len(word) > 24 or _JOINED.search(word):
        return False
    return _NO_WORD.sub("", skeleton_of(plain_letters(word))) not in PIVOTS


def _opens_sentence(words: list[str], at: int) -> bool:
    """Its capital then says nothing, unless what follows shows that it is a name."""
    if at and (words[at - 1][-1] not in ".,!?:]" or words[at - 1] in _TITLES):
        return False
    endings = (",", ".", "!") if at and words[at - 1].endswith(",") else (",", ":")
    if words[at].endswith(endings) or _SAID_OF_A_PERSON.match(" ".join(words[at + 1 : at + 5])):
        return False
    following = words[at + 1] if at + 1 < len(words) else ""
    return not (following.istitle() and following.endswith(endings))
