"""Synonyms and hyponyms from Princeton's WordNet 3 database files."""

import os
from functools import cache
from pathlib import Path

from feedsift.downloads.conda import unpacked

KINDS = ("noun", "verb", "adj", "adv")
_ENDINGS = {
    "noun": "s: ses:s xes:x zes:z ches:ch shes:sh men:man ies:y",
    "verb": "s: ies:y es:e es: ed:e ed: ing:e ing:",
    "adj": "er: est: er:e est:e",
    "adv": "",
}
_HYPONYM = "~"


class WordNet:
    """One part of speech of the database."""

    def __init__(self, folder: Path, kind: str) -> None:
        self._endings = [pair.split(":") for pair in _ENDINGS[kind].split()]
        self._synsets = (folder / f"data.{kind}").read_bytes()
        self._index = _by_first_word(folder / f"index.{kind}")
        self._irregular = _by_first_word(folder / f"{kind}.exc")

    def lemma(self, word: str) -> str | None:
        forms = [*self._irregular.get(word, "").split(), word]
        for ending, replacement in self._endings:
            if word.endswith(ending):
                forms.append(word.removesuffix(ending) + replacement)
        return next((form for form in forms if form in self._index), None)

    def related(self, word: str) -> set[str]:
        """The synonyms and direct hyponyms of every sense of the word."""
        lemma = self.lemma(word)
        if lemma is None:
            return set()
        _, senses, *rest = self._index[lemma].split()
        found: set[str] = set()
        for offset in rest[-int(senses) :]:
            synonyms, hyponyms = self._synset(int(offset))
            found.update(synonyms, *(self._synset(below)[0] for below in hyponyms))
        return found - {word}

    def _synset(self, offset: int) -> tuple[list[str], list[int]]:
        """A line is: offset, file, type, word count in hex, word pairs, count, pointer fours."""
        fields = self._synsets[offset : self._synsets.index(b"|", offset)].decode().split()
        end = 4 + 2 * int(fields[3], 16)
        words = [word.partition("(")[0].lower() for word in fields[4:end:2]]
        pointers = range(end + 1, end + 1 + 4 * int(fields[end]), 4)
        return words, [int(fields[at + 1]) for at in pointers if fields[at] == _HYPONYM]


def _by_first_word(path: Path) -> dict[str, str]:
    lines = (line.partition(" ") for line in path.read_text(encoding="utf-8").splitlines())
    return {word: rest for word, _, rest in lines if word}  # the licence's lines are indented


def installed_folder() -> Path | None:
    """Where WordNet's own variable, or Debian's `wordnet-base`, puts the database."""
    folder = Path(os.environ.get("WNSEARCHDIR") or "/usr/share/wordnet")
    return folder if (folder / "data.noun").is_file() else None


@cache
def wordnet(kind: str) -> WordNet:
    folder = installed_folder() or unpacked(
        "nltk_data",
        "2022.05.27",
        "lib/nltk_data/corpora/wordnet",
        "WordNet (a 496 MB download; installing Debian's wordnet-base spares it)",
    )
    return WordNet(folder, kind)
