"""The classifiers that a user would build instead: one model for each detector."""

import random
import tempfile
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import make_pipeline

from benchmarks.peers import tfidf

Scorer = Callable[[Sequence[str]], NDArray[np.float64]]


def scikit_learn(texts: Sequence[str], truth: Sequence[bool], detector: str) -> Scorer:
    """TF-IDF of char 2-5 and word 1-2, then logistic regression."""
    model = make_pipeline(tfidf.features(), tfidf.regression(detector)).fit(texts, truth)
    return lambda texts: model.predict_proba(texts)[:, 1]


def fast_text(texts: Sequence[str], truth: Sequence[bool], detector: str) -> Scorer:
    """Char 3-5, word 1-2, 16 dimensions."""
    import fasttext

    rows = [f"__label__{int(yes)} {_line(text)}\n" for text, yes in zip(texts, truth, strict=True)]
    random.Random(0).shuffle(rows)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as lines:
        lines.writelines(rows)
        lines.flush()
        options = {"minn": 3, "maxn": 5, "wordNgrams": 2, "dim": 16, "lr": 0.5}
        epochs = 5 if detector == "sarcasm" else 25
        model = fasttext.train_supervised(lines.name, epoch=epochs, thread=1, verbose=0, **options)

    def score(texts: Sequence[str]) -> NDArray[np.float64]:
        labels, chances = model.predict(list(map(_line, texts)))
        top = np.array(chances, np.float64)[:, 0].clip(0, 1)
        return np.where(np.array(labels)[:, 0] == "__label__1", top, 1 - top)

    return score


def _line(text: str) -> str:
    return " ".join(text.lower().split())


PEERS = {"scikit-learn": scikit_learn, "fastText": fast_text}
