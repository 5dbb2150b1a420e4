"""The classifiers that a user would build instead: one model for each detector.

They learn from the starter's own rows, with its weights and the context that it reads.
"""

import random
import tempfile
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from benchmarks.peers import tfidf
from feedsift.models.fast.tone import CONTEXT_READ
from feedsift.models.interface import CONTEXTUAL
from feedsift.schema import LabelledPost
from recipe.sources import Row

Scorer = Callable[[Sequence[LabelledPost]], NDArray[np.float64]]


def scikit_learn(rows: Sequence[Row], detector: str) -> Scorer:
    """TF-IDF of char 2-5 and word 1-2, then logistic regression."""
    features, posts = tfidf.features(), [row.post for row in rows]
    truth, weights = [post["labels"][detector] for post in posts], [row.weight for row in rows]
    matrix = features.fit_transform(_lines(posts, detector))
    model = tfidf.regression(detector).fit(matrix, truth, sample_weight=weights)
    return lambda posts: model.predict_proba(features.transform(_lines(posts, detector)))[:, 1]


def fast_text(rows: Sequence[Row], detector: str) -> Scorer:
    """Char 3-5, word 1-2, 16 dimensions. It takes no weights, so a weighty row is repeated."""
    import fasttext

    copies = [row.post for row in rows for _ in range(max(round(row.weight), 1))]
    random.Random(0).shuffle(copies)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as lines:
        for post, line in zip(copies, _lines(copies, detector), strict=True):
            print(f"__label__{int(post['labels'][detector])} {line}", file=lines)
        lines.flush()
        options = {"minn": 3, "maxn": 5, "wordNgrams": 2, "dim": 16, "lr": 0.5}
        epochs = 5 if detector == "sarcasm" else 10
        model = fasttext.train_supervised(lines.name, epoch=epochs, thread=1, verbose=0, **options)

    def score(posts: Sequence[LabelledPost]) -> NDArray[np.float64]:
        labels, chances = model.predict(_lines(posts, detector))
        top = np.array(chances, np.float64)[:, 0].clip(0, 1)
        return np.where(np.array(labels)[:, 0] == "__label__1", top, 1 - top)

    return score


def _lines(posts: Sequence[LabelledPost], detector: str) -> list[str]:
    """The last turn's words are marked, so that they are not taken for the post's own."""
    lines = []
    for post in posts:
        turn = (post.get("context") or [""])[-1][-CONTEXT_READ:] * (detector in CONTEXTUAL)
        lines.append(" ".join([*post["text"].split(), *(f"c_{w}" for w in turn.split())]).lower())
    return lines


PEERS = {"scikit-learn": scikit_learn, "fastText": fast_text}
