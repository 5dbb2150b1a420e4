import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from feedsift.models.bundle import load_bundle
from feedsift.models.fast.refit import Windows, refit

FEATURES = 12
NEVER_SEEN = np.zeros(FEATURES, np.uint8)


def drawn(seed, posts):
    draw = np.random.default_rng(seed)
    present = draw.random((posts, FEATURES)) < 0.3
    logits = draw.uniform(-5, 5, posts).astype(np.float32)
    return Windows(csr_array(present.astype(np.float32) / 3), logits), draw.random(posts) < 0.5


NO_ANCHORS = drawn(0, 0)[0]


@settings(max_examples=25)
@given(st.integers(0, 10_000))
def test_a_refit_suits_its_labels_better_and_moves_only_their_features(seed):
    labelled, answers = drawn(seed, 4)
    change = refit(labelled, answers, drawn(seed + 1, 30)[0], NEVER_SEEN)
    assert not change[labelled.matrix.sum(axis=0) == 0].any()
    moved = np.where(answers, 1, -1) * (labelled.matrix @ change)
    assert moved.max() > 0 or not labelled.matrix.nnz


@pytest.mark.parametrize("answer", [True, False])
def test_what_the_base_knows_well_hardly_moves(answer):
    sign = 1 if answer else -1
    post = Windows(csr_array(np.ones((1, FEATURES), np.float32)), np.float32([-5 * sign]))
    seen = 2 * np.arange(FEATURES, dtype=np.uint8)
    change = sign * refit(post, np.array([answer]), NO_ANCHORS, seen)
    assert change[0] > 100 * change[-1] > 0


def test_windows_give_the_models_own_scores():
    model = load_bundle().fast
    texts = ["", "see you at six", "lorem ipsum dolor " * 200 + "You won! Claim at prize.top"]
    expected = model.logits(texts)[:, model.detectors.index("scam")]
    assert Windows.of(model, "scam", texts, None).logits == pytest.approx(expected, abs=0.01)
