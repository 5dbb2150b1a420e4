import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from feedsift.errors import FeedsiftError
from feedsift.training.examples import Example
from feedsift.training.strategies import STRATEGIES, strategy
from feedsift.training.strategies.interface import Query, ScoredPosts
from harness.nudged import starter


def seen(texts):
    return ScoredPosts(
        starter().fast, ["scam", "not_learnt_yet"], [Example(text) for text in texts]
    )


def placed(scores, directions=None):
    """Posts with given scores and embeddings, for checking a strategy's own rule."""
    view = seen([""] * len(scores))
    view.__dict__.update(scores=np.array(scores), directions=np.array(directions or []))
    return view


def order(name, candidates, labelled=None, count=None):
    chance = np.random.default_rng(0)
    query = Query(candidates, labelled or seen([]), count or len(candidates), chance)
    return strategy(name)(query).tolist()


@pytest.mark.parametrize("name", STRATEGIES)
@settings(max_examples=20)
@given(st.lists(st.text(), min_size=1, max_size=12), st.lists(st.text(), max_size=12), st.data())
def test_every_strategy_picks_as_many_different_candidates_as_asked(name, texts, known, data):
    count = data.draw(st.integers(1, len(texts)))
    chosen = order(name, seen(texts), seen(known), count)
    assert len(set(chosen)) == len(chosen) == count
    assert set(chosen) <= set(range(len(texts)))
    assert chosen == order(name, seen(texts), seen(known), count)


def test_entropy_and_least_confidence_differ_only_across_detectors():
    one = placed([[0.99], [0.45], [0.2]])
    assert order("entropy", one) == order("least confidence", one) == [1, 2, 0]
    two = placed([[0.5, 0.001], [0.8, 0.2]])
    assert (order("entropy", two), order("Least_Confidence", two)) == ([1, 0], [0, 1])


def test_contrastive_asks_about_a_post_that_is_scored_unlike_its_neighbours():
    labelled = placed([[0.95]] * 10 + [[0.05]] * 10, [[1, 0]] * 10 + [[0, 1]] * 10)
    candidates = placed([[0.05], [0.5], [0.05]], [[0, 1], [0, 1], [1, 0]])
    assert order("contrastive", candidates, labelled) == [2, 1, 0]


def test_core_set_spreads_out_from_what_is_labelled():
    candidates = placed([[0.5]] * 4, [[1, 0], [-1, 0], [-0.96, 0.28], [0, -1]])
    assert order("core-set", candidates, placed([[0.5]], [[1, 0]])) == [1, 3, 2, 0]


def test_an_unknown_strategy_is_refused_with_the_choices():
    with pytest.raises(FeedsiftError, match=r"entrophy.*core-set"):
        strategy("entrophy")
