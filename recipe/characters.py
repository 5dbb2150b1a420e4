"""Make the character table from Unicode's data: `python -m recipe.characters`.

Stored models read posts through this table too, so change only what disguises use.
"""

import re
import unicodedata

import numpy as np
import regex
from confusable_homoglyphs.confusables import confusables_data

from feedsift.text import characters as flags

_INVISIBLE = regex.compile(
    r"[[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Cc}\p{Cs}\p{Me}]--\s]"
    # Accents and optional vowel points. Thai and Indic marks are spelling, as is kana voicing.
    r"|[[\p{M}&&[\p{Inherited}\p{Cyrillic}\p{Arabic}\p{Hebrew}]]--[\u3099\u309a]]"
    r"|[\N{ARABIC TATWEEL}\p{Emoji_Modifier}]",
    regex.VERSION1,
)
_BLANK = regex.compile(r"[\s\N{BRAILLE PATTERN BLANK}\u115f\u1160\u3164\uffa0]")  # Hangul fillers
# Thai has no blanks between words, so it is cut before the letters that mostly open a syllable.
_STARTS_TOKEN = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Logical_Order_Exception}กขคจฉชซถทธปผฝพฟภสหฮ]"
)
# Scripts whose letters pass for Latin ones. Unicode also pairs Arabic alef with l, and so on,
# but nobody is fooled by that, and folding it would blur honest text.
_LATIN_LIKE = regex.compile(
    r"[\p{Latin}\p{Cyrillic}\p{Greek}\p{Armenian}\p{Cherokee}\p{Coptic}\p{Lisu}"
    r"\p{Canadian_Aboriginal}\p{Common}]"
)
_NAMED_LETTER = re.compile(
    r"(?:LATIN (?:LETTER SMALL CAPITAL|SMALL LETTER|CAPITAL LETTER)"
    r"|(?:NEGATIVE \w+|SQUARED|PARENTHESIZED) LATIN \w+ LETTER) ([A-Z])(?: WITH .*)?"
)
_VARIANTS = str.maketrans("‘’‚ʼ`“”„‐‑‒–—−。يىكهةۃ", "'''''\"\"\"------.ییکہہہ")
_SEPARATORS = " .-_*·•|/~+,"


def _plain(character: str) -> str:
    """Without width, style or accents."""
    if unicodedata.category(character) == "Sk" or character in "™\N{THAI CHARACTER SARA AM}":
        return character  # these would fall apart, or join the word before them
    bare = _INVISIBLE.sub("", unicodedata.normalize("NFKD", character))
    return unicodedata.normalize("NFC", bare)


def _latin_twin(character: str) -> str | None:
    if named := _NAMED_LETTER.fullmatch(unicodedata.name(character, "")):
        return named[1].lower()
    if not (character.isalpha() and _LATIN_LIKE.match(character)):
        return None
    for form in (character, character.swapcase()):
        twins = [twin["c"] for twin in confusables_data.get(form, ())]
        for twin in twins:
            if len(twin) == 1 and twin.isascii() and twin.isalpha():
                return "i" if twin == "l" and form.isupper() else twin.lower()
    return None


def _cell(character: str) -> int:
    if _BLANK.match(character):
        return ord(" ") | flags.SPACE | flags.SEPARATOR
    if character.isdigit():
        return ord(str(unicodedata.digit(character))) | flags.DIGIT
    case = flags.UPPER if character.isupper() else 0
    if not character.isascii() and (twin := _latin_twin(character)):
        return ord(twin) | flags.LETTER | flags.HOMOGLYPH | case
    character = character.lower()[0].translate(_VARIANTS)
    if unicodedata.category(character)[0] in "LM":
        starts = flags.BREAK if _STARTS_TOKEN.match(character) else 0
        return ord(character) | flags.LETTER | case | starts
    separator = flags.SEPARATOR if character in _SEPARATORS else 0
    bracket = flags.BRACKET if character in "[({" else 0
    return ord(character) | flags.BREAK | separator | bracket


def _cells(character: str) -> list[int]:
    plain = character if _BLANK.match(character) and not character.isspace() else _plain(character)
    if len(plain) > flags.LONGEST_LIGATURE or plain.startswith("("):
        plain = character
    accented = len(plain) < len(unicodedata.normalize("NFKD", character))
    return [_cell(part) | (flags.HOMOGLYPH if accented else 0) for part in plain]


def build_table() -> flags.Cells:
    table: list[int] = []
    ligatures: list[int] = []
    for code in range(flags.TABULATED):
        cells = _cells(chr(code))
        if len(cells) > 1:
            table.append(flags.LIGATURE | (flags.TABULATED + len(ligatures)))
            ligatures += cells + [flags.INVISIBLE] * (flags.LONGEST_LIGATURE - len(cells))
        else:
            table.append(cells[0] if cells else flags.INVISIBLE)
    return np.array(table + ligatures, dtype=np.int32)


if __name__ == "__main__":
    table = build_table()
    # Most characters fold to themselves, so the difference compresses to almost nothing.
    np.savez_compressed(flags.TABLE_FILE, changes=table ^ np.arange(len(table), dtype=np.int32))
