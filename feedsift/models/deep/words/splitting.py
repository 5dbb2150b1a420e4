"""Text to words, in any script."""

import re
from unicodedata import normalize

# Thai, Lao, Burmese, Khmer, Japanese and Chinese have no spaces: each character is a word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0591-\u05c7\u0610-\u061a\u064b-\u065f\u0670\u0900-\u0963\u0966-\u0dff"
_PIECE = re.compile(r"\S{1,256}")  # NFKC takes quadratic time over a run of combining marks
_WORD = re.compile(rf"(?:[^\W{_UNSPACED}]|[{_MARKS}]){{1,40}}(?:'[a-zA-Z]{{1,2}}\b)?|\S")
_DIGIT = re.compile(r"\d")

SENTENCE_ENDS = frozenset(".!?\u061f\u06d4\u0964\u3002")

# Shorter than the usual lists, which drop the negations and pronouns that carry sarcasm.
STOP_WORDS = frozenset(
    {"a", "an", "the", "and", "or", "as", "at", "by", "for", "from", "in", "into", "of", "on"}
    | {"to", "with", "am", "is", "are", "was", "were", "be", "been", "it", "its", "that", "then"}
)


def split(text: str) -> list[str]:
    """Words and single signs, in their own case."""
    plain = text if text.isascii() else _PIECE.sub(lambda m: normalize("NFKC", m[0]), text)
    return _WORD.findall(plain.replace("\u2019", "'"))


def plain(word: str) -> str:
    """Lower case with every digit 0: one phone number or price says as much as another."""
    return _DIGIT.sub("0", word.lower())
