"""Parts of speech, lemmas and named entities of English words, from spaCy's small model."""

import threading
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar

from feedsift.downloads.conda import unpacked
from feedsift.extras import needs_extra

_RELEASE = "3.8.0"
_LONGEST = 400  # words tagged at once: spaCy's memory grows with the batch's words
_TURN = threading.Lock()  # the live model and the one that is warming up share one tagger

_Fact = TypeVar("_Fact")


class Tag(NamedTuple):
    part_of_speech: str = ""  # universal, such as NOUN
    entity: str = ""  # such as DATE
    opens_entity: bool = False


@cache
def english() -> Any:
    with needs_extra("english", "the tagger of `expansion`, `temporal` and `lemmatise`"):
        import spacy
    folder = unpacked(
        "spacy-model-en_core_web_sm",
        _RELEASE,
        f"site-packages/en_core_web_sm/en_core_web_sm-{_RELEASE}",
        "spaCy's English tagger (13 MB)",
    )
    return spacy.load(folder, exclude=["parser", "senter"])


def tag(texts: Sequence[Sequence[str]], entities: bool) -> list[list[Tag]]:
    """A tag for each word. Stretches that are mostly in another script get empty tags."""
    tags = [[Tag()] * len(words) for words in texts]
    stretches = [
        (row, start, words[start : start + _LONGEST])
        for row, words in enumerate(texts)
        for start in range(0, len(words), _LONGEST)
        if _mostly_latin(words[start : start + _LONGEST])
    ]
    skipped = ["lemmatizer"] if entities else ["lemmatizer", "ner"]
    tagged = _analysed(
        (words for _, _, words in stretches),
        skipped,
        lambda word: Tag(word.pos_, word.ent_type_, word.ent_iob_ == "B"),
    )
    for found, (row, start, words) in zip(tagged, stretches, strict=True):
        tags[row][start : start + len(words)] = found
    return tags


def lemmas(words: Iterable[str]) -> dict[str, str]:
    """The words that differ from their lemma. Each is judged alone, so a table can be saved."""
    candidates = [word for word in words if word.isascii() and word.isalpha()]
    found = _analysed(([word] for word in candidates), ["ner"], lambda word: word.lemma_.lower())
    return {word: lemma for word, (lemma,) in zip(candidates, found, strict=True) if lemma != word}


def _mostly_latin(words: Sequence[str]) -> bool:
    return 2 * sum(word.isascii() for word in words) > len(words)


def _analysed(
    texts: Iterable[Sequence[str]], skipped: list[str], fact: Callable[[Any], _Fact]
) -> list[list[_Fact]]:
    pipeline = english()
    from spacy.tokens import Doc

    with _TURN, pipeline.memory_zone():  # else its vocabulary keeps every word of the stream
        documents = (Doc(pipeline.vocab, words=list(words)) for words in texts)
        analysed = pipeline.pipe(documents, disable=skipped, batch_size=128)
        return [[fact(word) for word in document] for document in analysed]
