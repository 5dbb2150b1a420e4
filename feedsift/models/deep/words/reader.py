"""Text to word numbers, with what the tagger knows about each word."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

import msgspec
import numpy as np
from gensim.parsing.porter import PorterStemmer

from feedsift.models.deep.pieces import Frame, Tokens
from feedsift.models.deep.words import tagger
from feedsift.models.deep.words.options import WordOptions
from feedsift.models.deep.words.profiling import roles
from feedsift.models.deep.words.splitting import SENTENCE_ENDS, STOP_WORDS, plain, split
from feedsift.models.interface import Files

VOCABULARY = "vocabulary.json"
MARKS = ("<padding>", "<unknown>", "<start>", "<context>")  # `split` never gives such a word
PADDING, UNKNOWN, _START, _CONTEXT = range(len(MARKS))
WORD, KIND, ROLE, SENTENCE = range(4)  # a token's columns

_KINDS = {"NOUN": 1, "VERB": 2, "ADJ": 3, "ADV": 4}  # in the order of wordnet.KINDS; 0 is other
_DROPPED = -1


class Vocabulary(msgspec.Struct):
    terms: list[str]
    lemmas: dict[str, str]
    dimensions: int


class WordReader:
    frame = Frame([_START], [_CONTEXT], [], PADDING)

    def __init__(self, vocabulary: Vocabulary, options: WordOptions) -> None:
        self.vocabulary = vocabulary
        self.numbers = {term: number for number, term in enumerate(vocabulary.terms)}
        self._options = options
        self.term = lru_cache(maxsize=100_000)(self._term)

    def _term(self, word: str) -> str | None:
        """The word after method B's preprocessing, or None for a stop word."""
        term = plain(word)
        if self._options.stop_words and term in STOP_WORDS:
            return None
        term = self.vocabulary.lemmas.get(term, term)
        return PorterStemmer().stem(term) if self._options.stem and term.isascii() else term

    def terms(self, text: str) -> list[str]:
        return [term for term in map(self.term, split(text)) if term is not None]

    def bag(self, text: str) -> list[tuple[int, int]]:
        """The numbers of the text's known terms, each with its count."""
        known = (self.numbers[term] for term in self.terms(text) if term in self.numbers)
        return sorted(Counter(known).items())

    def new_terms(self, texts: Sequence[str], most: int) -> list[str]:
        """New terms seen twice or more. The rest stay unknown, which trains the unknown token."""
        counts = Counter(chain.from_iterable(map(self.terms, texts)))
        repeated = (term for term, count in counts.most_common() if count > 1)
        return [term for term in repeated if term not in self.numbers][:most]

    def read(self, texts: Sequence[str]) -> Tokens:
        sentences = [split(text) for text in texts]
        words = list(chain.from_iterable(sentences))
        values = np.zeros((len(words), 4), np.int64)
        values[:, WORD] = [
            _DROPPED if term is None else self.numbers.get(term, UNKNOWN)
            for term in map(self.term, words)
        ]
        if self._options.expansion or self._options.temporal:
            tags = tagger.tag(sentences, entities=self._options.temporal)
            values[:, KIND] = [_KINDS.get(tag.part_of_speech, 0) for tag in chain(*tags)]
            values[:, ROLE] = list(chain.from_iterable(map(roles, sentences, tags)))
        if self._options.segmentation == "sentences":
            ends = np.array([word in SENTENCE_ENDS for word in words], bool)
            values[1:, SENTENCE] = np.cumsum(ends[:-1] & ~ends[1:])
        kept = values[:, WORD] != _DROPPED
        owners = np.repeat(np.arange(len(texts)), [len(words) for words in sentences])
        return Tokens(values[kept], np.bincount(owners[kept], minlength=len(texts)))

    def files(self) -> Files:
        return {VOCABULARY: msgspec.json.encode(self.vocabulary)}
