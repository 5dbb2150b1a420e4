import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit

from feedsift.models import cascade
from feedsift.models.bundle import Bundle
from feedsift.models.cascade import second_opinion
from feedsift.text.campaigns import campaigns_of
from tests.models.deep import tiny
from tests.models.deep.tiny import CHAT, SCAM, posts_about

TEXTS = [SCAM, CHAT, "claim dinner prize late", "bank bus"]


class Clocked:
    """The real network, on a clock that its work alone moves."""

    def __init__(self, seconds_for_a_post):
        self.architecture, self.detectors = "cnn", tiny.trained("cnn").detectors
        self.seconds_for_a_post, self.now = seconds_for_a_post, 0.0

    def score(self, texts, contexts=None):
        self.now += self.seconds_for_a_post * len(texts)
        return tiny.trained("cnn").score(texts, contexts)

    def perf_counter(self):
        return self.now


@pytest.fixture(scope="module")
def bundle():
    campaigns_of([SCAM])  # compiled before any budget runs
    return Bundle.of(tiny.trained("fast"), tiny.trained("cnn"))


def ask(bundle, texts, rows, budget_s=None):
    return second_opinion(bundle, texts, None, bundle.fast.score(texts), rows, budget_s)


@given(rows=st.lists(st.integers(0, 3), unique=True))
def test_asked_rows_lie_between_both_models_and_the_rest_keep_their_fast_score(bundle, rows):
    scores, rescored = ask(bundle, TEXTS, rows)
    assert rescored.tolist() == rows
    expected = bundle.fast.score(TEXTS)
    fast, deep = (np.clip(of[rows], 1e-6, 1 - 1e-6) for of in (expected, bundle.deep.score(TEXTS)))
    share = cascade.DEEP_SHARE
    expected[rows] = 1 / (1 + np.exp(-share * logit(deep) - (1 - share) * logit(fast)))
    np.testing.assert_allclose(scores, expected, atol=1e-3)


def test_detector_that_the_deep_model_lacks_keeps_its_fast_score(bundle):
    posts = posts_about("irony", 20, sarcasm=True) + posts_about("chat", 20, sarcasm=False)
    scores, _ = ask(Bundle.of(bundle.fast, tiny.train("cnn", posts)), TEXTS, range(4))
    unchanged = scores == bundle.fast.score(TEXTS)
    assert unchanged.all(axis=0).tolist() == [name == "scam" for name in bundle.detectors]


@pytest.mark.parametrize(
    "disguised",
    [
        SCAM.replace("a", "а").replace("e", "е"),
        "\u200b".join(SCAM),
        SCAM.replace("e", "3").replace("i", "1"),
    ],
)
def test_disguise_does_not_fool_the_deep_model(bundle, disguised):
    scores, _ = ask(bundle, [disguised, SCAM], [0, 1])
    deep_share = logit(scores[:, 0]) - 0.5 * logit(bundle.fast.score([disguised, SCAM])[:, 0])
    assert deep_share[0] == pytest.approx(deep_share[1], abs=0.05)


def test_moderators_correction_counts_in_full_where_the_deep_model_decides(bundle):
    weights = np.zeros((bundle.fast.design(TEXTS)[0].shape[1], 2), np.float32)
    corrected = bundle.fast.shifted(weights, np.array([2.0, 1.0]), ["scam", "pets"])
    before, _ = ask(bundle, TEXTS[2:], [0, 1])
    after, _ = ask(Bundle.of(corrected, bundle.deep, bundle.fast), TEXTS[2:], [0, 1])
    np.testing.assert_allclose(logit(after[:, :2]) - logit(before), [[2, 0]] * 2, atol=0.02)
    np.testing.assert_array_equal(after[:, 2], corrected.score(TEXTS[2:])[:, 2])


@pytest.mark.parametrize("seconds_for_a_post", [0.0005, 0.004, 0.02])
def test_budget_is_used_for_the_most_unsure_and_not_overrun(
    bundle, monkeypatch, seconds_for_a_post
):
    deep = Clocked(seconds_for_a_post)
    monkeypatch.setattr(cascade, "time", deep)
    rows = list(range(299, -1, -1))
    for turn in range(5):
        deep.now = 0.0
        texts = [f"{SCAM} at site{turn}{row:03}.com" for row in rows]
        _, rescored = ask(replace(bundle, deep=deep), texts, rows, budget_s=0.1)
        assert deep.now < 0.13
    assert deep.now > 0.07
    assert rescored.tolist() == rows[: len(rescored)]


def test_post_too_long_for_the_budget_is_skipped_and_starves_no_other(bundle):
    texts = [f"{CHAT} " * 200_000, SCAM]
    fast = bundle.fast.score([CHAT, SCAM])
    scores, rescored = second_opinion(bundle, texts, None, fast, [0, 1], 1.0)
    assert rescored.tolist() == [1]
    np.testing.assert_array_equal(scores[0], fast[0])


def test_deep_model_is_asked_again_after_a_busy_spell(bundle, monkeypatch):
    deep = Clocked(seconds_for_a_post=5.0)
    monkeypatch.setattr(cascade, "time", deep)
    busy = replace(bundle, deep=deep)
    assert not min(len(ask(busy, [f"{SCAM} a{n}.com"], [0], 0.1)[1]) for n in range(20))
    deep.seconds_for_a_post = 0.001
    assert [len(ask(busy, TEXTS, range(4), 0.1)[1]) for _ in range(20)][-1] == 4


def test_no_budget_at_all_leaves_every_fast_score(bundle):
    scores, rescored = ask(replace(bundle, deep=Clocked(1)), TEXTS, range(4), budget_s=0)
    assert not len(rescored)
    np.testing.assert_array_equal(scores, bundle.fast.score(TEXTS))


def test_importing_the_cascade_imports_no_torch():
    program = "import sys, feedsift.models.cascade; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
