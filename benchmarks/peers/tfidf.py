"""The scikit-learn peer's model: TF-IDF of char 2-5 and word 1-2, then logistic regression."""

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_union


def features():
    """Without `min_df`, a sentence of Chinese is a word that no later post shares, and the few
    words that are left of such a post count far too much."""
    return make_union(
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, min_df=2),
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=2),
    )


def regression(detector):
    c = 1 if detector == "sarcasm" else 20
    return LogisticRegression(C=c, solver="liblinear", random_state=0)


def train(posts, detectors):
    """One set of features for all the detectors, since a stream spends most of its time on them."""
    shared = features()
    matrix = shared.fit_transform([post["text"] for post in posts]).tocsr()
    heads = {}
    for name in detectors:
        rows = [row for row, post in enumerate(posts) if name in post["labels"]]
        truth = [posts[row]["labels"][name] for row in rows]
        heads[name] = regression(name).fit(matrix[rows], truth)
    return shared, heads


def score(model, texts):
    shared, heads = model
    matrix = shared.transform(texts)
    columns = [head.predict_proba(matrix)[:, 1].tolist() for head in heads.values()]
    return [dict(zip(heads, row, strict=True)) for row in zip(*columns, strict=True)]
