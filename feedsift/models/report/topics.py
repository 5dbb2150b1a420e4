"""The report's LDA topics of the evaluated posts, and how often each model errs in each."""

from collections.abc import Iterator, Sequence

import numpy as np
from gensim.corpora import Dictionary
from gensim.parsing.preprocessing import STOPWORDS

from feedsift.models.deep.words.splitting import plain, split
from feedsift.models.deep.words.topics import fit_topics
from feedsift.models.report.contender import Contender, sample_rows
from feedsift.models.report.markup import Content, table, tag
from feedsift.schema import LabelledPost

_TOPICS = 8
_WORDS = 8  # shown for a topic
_MOST_POSTS = 4000
_READ = 2000  # characters of a post


def topics_section(
    contenders: Sequence[Contender], posts: Sequence[LabelledPost], threshold: float
) -> Iterator[Content]:
    rows = sample_rows(len(posts), _MOST_POSTS)
    sample = [posts[row] for row in rows]
    texts = [_content_words(post["text"]) for post in sample]
    dictionary = Dictionary(texts)
    dictionary.filter_extremes(no_below=3, no_above=0.5)
    if len(dictionary) < _TOPICS:
        yield tag("p", "The posts share too few words to find topics in.")
        return
    bags = [dictionary.doc2bow(words) for words in texts]
    lda = fit_topics(bags, len(dictionary), _TOPICS, seed=0)
    topics = np.where([bool(bag) for bag in bags], lda.inference(bags)[0].argmax(axis=1), -1)
    listing = []
    for topic in np.unique(topics[topics >= 0]):
        members = rows[topics == topic].tolist()
        errors = [_error_rate(contender, posts, members, threshold) for contender in contenders]
        words = ", ".join(dictionary[term] for term, _ in lda.get_topic_terms(topic, _WORDS))
        listing.append([f"{len(members):,}", *errors, tag("bdi", words)])
    yield tag("p", f"LDA of {len(rows):,} posts, and each model's share of wrong answers.")
    yield table(["Posts", *(each.name for each in contenders), "Words"], listing, "texts")


def _content_words(text: str) -> list[str]:
    words = map(plain, split(text[:_READ]))
    return [word for word in words if len(word) > 2 and word[0].isalpha() and word not in STOPWORDS]


def _error_rate(
    contender: Contender, posts: Sequence[LabelledPost], rows: Sequence[int], threshold: float
) -> str:
    wrong = [
        (contender.scores(detector)[row] >= threshold) != answer
        for row in rows
        for detector, answer in posts[row]["labels"].items()
        if detector in contender.scored.detectors
    ]
    return f"{np.mean(wrong):.1%}" if wrong else "–"
