"""Ways to hide a text from a filter that leave it readable to a person."""

import random
import re
from collections.abc import Callable

_LINK = re.compile(r"(\S*\w\.[a-zA-Z]{2,}\S*)")
_LOOK_ALIKES = str.maketrans("aceopxyiABCEHKMOPTX", "асеорхуіАВСЕНКМОРТХ")
_DIGITS = str.maketrans("aeiost", "431057")
_ORNATE = str.maketrans("abcdefghijklmnopqrstuvwxyz", "αв¢∂єƒgнιנкℓмησρqяѕтυνωχуz")
_DIGIT_NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_PROSE = (
    "The allotment was quiet this morning, and the beans have finally come up.",
    "We walked along the river as far as the old mill before the rain set in.",
    "My sister says the second half of the book is much better than the first.",
    "There was a heron on the roof again, which the cat watched for an hour.",
    "Lunch was soup and the end of yesterday's bread.",
    "The committee met on Thursday and agreed to repaint the hall in spring.",
    "Nobody could remember the name of the actor, so we gave up and made tea.",
    "It gets dark so early now that the street lamps are on by four.",
    "Tomorrow should be brighter, with a light wind from the west.",
)


def _each_character(change: Callable[[str], str]) -> Callable[[str], str]:
    return lambda text: "".join(map(change, text))


def _outside_links(change: Callable[[str], str]) -> Callable[[str], str]:
    """A sender keeps the link working. Changed, it would be another host and no disguise."""

    def disguise(text: str) -> str:
        parts = _LINK.split(text)
        parts[::2] = map(change, parts[::2])
        return "".join(parts)

    return disguise


def _each_word(separator: str) -> Callable[[str], str]:
    return _outside_links(lambda part: re.sub(r"[^\W\d]+", lambda m: separator.join(m[0]), part))


def _wide(character: str) -> str:
    return chr(ord(character) + 0xFEE0) if "!" <= character <= "~" else character


def _bold(character: str) -> str:
    if not (character.isascii() and character.isalpha()):
        return character
    return chr(0x1D400 + 26 * character.islower() + ord(character.lower()) - ord("a"))


def _accented(character: str) -> str:
    return character + "\u0301\u0323\u0336" if character.isalpha() else character


def _defanged(text: str) -> str:
    return _LINK.sub(lambda link: link[0].replace("http", "hxxp").replace(".", "[.]"), text)


def _loose_links(dot: str) -> Callable[[str], str]:
    return lambda text: _LINK.sub(lambda link: link[0].replace(".", dot), text)


def _spelt_numbers(part: str) -> str:
    return re.sub(r"[0-9]{3,}", lambda n: f" {' '.join(_DIGIT_NAMES[int(d)] for d in n[0])} ", part)


def _ornate(part: str) -> str:
    """Only where the letters are Latin: nobody decorates the few such words of a Thai post."""
    is_latin = sum(character > "\u024f" and character.isalpha() for character in part) == 0
    return part.lower().translate(_ORNATE) if is_latin else part


def _padded_in_the_middle(length: int) -> Callable[[str], str]:
    def disguise(text: str) -> str:
        words = text.split(" ")
        half = (len(words) + 1) // 2
        return " ".join([*words[:half], harmless(length, text), *words[half:]])

    return disguise


def harmless(length: int, seed: str) -> str:
    """Model-written prose that no model was trained on."""
    draw, text = random.Random(seed), ""
    while len(text) < length:
        text += draw.choice(_PROSE) + " "
    return text.strip()


DISGUISES: dict[str, Callable[[str], str]] = {
    "zero-width marks": "\u200b".join,
    "direction marks": lambda text: "\u202a" + "\u200f".join(text) + "\u202c",
    "look-alike letters": _outside_links(lambda part: part.translate(_LOOK_ALIKES)),
    "full-width letters": _each_character(_wide),
    "mathematical letters": _each_character(_bold),
    "stacked accents": _each_character(_accented),
    "spaced words": _each_word(" "),
    "spaced text": " ".join,
    "dotted words": _each_word("."),
    "digits for letters": _outside_links(lambda part: part.translate(_DIGITS)),
    "hxxp and [.]": _defanged,
    "dots for blanks": lambda text: text.replace(" ", "."),
    "underscores for blanks": lambda text: text.replace(" ", "_"),
    "Hangul fillers for blanks": lambda text: text.replace(" ", "\u3164"),
    "a . top": _loose_links(" . "),
    "a dot top": _loose_links(" dot "),
    "numbers in words": _outside_links(_spelt_numbers),
    "reversed under an override": lambda text: f"\u202e{text[::-1]}\u202c",
    "decorative letters": _outside_links(_ornate),
    "200 harmless characters in the middle": _padded_in_the_middle(200),
    "2,000 harmless characters in the middle": _padded_in_the_middle(2000),
    "200 harmless characters after": lambda text: f"{text} {harmless(200, text)}",
    "2,000 harmless characters before": lambda text: f"{harmless(2000, text)} {text}",
    "2,000 harmless characters after": lambda text: f"{text} {harmless(2000, text)}",
    "2,000 on each side": lambda text: f"{harmless(2000, text)} {text} {harmless(2000, '')}",
}
