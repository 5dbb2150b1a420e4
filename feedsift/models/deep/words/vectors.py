"""Word vectors: trained with Word2Vec, or read from the user's GloVe or word2vec file."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from gensim.utils import open as open_maybe_compressed
from numpy.typing import NDArray

from feedsift.errors import FeedsiftError

Vectors = dict[str, NDArray[np.float32]]

_SPREAD_KEPT = 0.25  # a power: 1 changes nothing, and 0 is whitening
_MOST_FROM_A_FILE = 400_000  # files list the commonest words first


def train_vectors(sentences: Sequence[Sequence[str]], dimensions: int, seed: int) -> Vectors:
    # One worker, because more make the result depend on their timing.
    model = Word2Vec(vector_size=dimensions, sg=1, min_count=2, workers=1, seed=seed)
    model.build_vocab(sentences)
    if not len(model.wv):
        return {}
    model.train(sentences, total_examples=len(sentences), epochs=model.epochs)
    # On little text all vectors lie along one line, and a network cannot tell the words apart.
    # Partial whitening restores their differences.
    left, spread, right = np.linalg.svd(model.wv.vectors - model.wv.vectors.mean(axis=0), False)
    evened = (left * spread**_SPREAD_KEPT) @ right
    return dict(zip(model.wv.index_to_key, evened, strict=True))


def read_vectors(path: Path) -> Vectors:
    """Text with or without word2vec's header line, or its `.bin`; either may be compressed."""
    try:
        if ".bin" not in path.suffixes:
            return _read_text(path)
        vectors = KeyedVectors.load_word2vec_format(
            str(path), binary=True, limit=_MOST_FROM_A_FILE, unicode_errors="replace"
        )
    except OSError as error:
        raise FeedsiftError(
            f'vectors: cannot read {path}: {error.strerror}; name a file, "word2vec" or "off"'
        ) from error
    except (ValueError, EOFError) as error:
        raise FeedsiftError(f"{path}: not a GloVe or word2vec file ({error})") from error
    return {word: vectors[word] for word in vectors.key_to_index}


def _read_text(path: Path) -> Vectors:
    """gensim's own reader fails on a blank line, and on the phrases in the largest GloVe file."""
    vectors: Vectors = {}
    dimensions = 0
    with open_maybe_compressed(str(path), encoding="utf-8-sig", errors="replace") as file:
        for fields in filter(None, map(str.split, islice(file, _MOST_FROM_A_FILE))):
            if not dimensions and len(fields) == 2 and fields[0].isdigit():
                continue  # word2vec's header
            dimensions = dimensions or len(fields) - 1
            if not dimensions or len(fields) < dimensions:
                raise ValueError("a line is not a word followed by as many numbers as the first")
            if len(fields) == dimensions + 1:
                vectors.setdefault(fields[0], np.array(fields[1:], np.float32))
    if not vectors:
        raise ValueError("it holds no vector")
    return vectors


def as_table(
    vectors: Vectors, terms: Sequence[str], dimensions: int, seed: int
) -> NDArray[np.float32]:
    """A row for each term, centred and on one scale whatever the source; noise for the rest."""
    table = np.random.default_rng(seed).normal(0, 0.1, (len(terms), dimensions))
    rows = [row for row, term in enumerate(terms) if term in vectors]
    if len(rows) > 1:
        known = np.array([vectors[terms[row]] for row in rows])
        known -= known.mean(axis=0)
        table[rows] = 0.2 * known / max(known.std(), 1e-9)
    return table.astype(np.float32)
