import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

from feedsift.errors import FeedsiftError
from feedsift.models.fast import load
from feedsift.models.fast.features import ROWS, WORDS_AT
from harness.disguises import harmless
from tests.models.fast.hostile import PIECES, hostile_texts
from tests.models.fast.posts import HONEST, SCAMS, starter

TEXTS = [*SCAMS, *HONEST, f"{harmless(900, 'a')} {SCAMS[0]}", *hostile_texts(60)]


@settings(max_examples=30)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=200).map("".join), max_size=4))
def test_a_logit_is_the_highest_window_of_the_design(texts):
    model, contexts = starter(), [[text[::-1]] for text in texts]
    for column, name in enumerate(model.detectors):
        matrix, owners = model.design(texts, contexts, name)
        highest = np.full(len(texts), -np.inf)
        np.maximum.at(highest, owners, matrix @ model.weights[:, column] + model.bias[column])
        np.testing.assert_allclose(highest, model.logits(texts, contexts)[:, column], atol=2e-3)


@pytest.mark.parametrize("padding", ["Lovely day for a walk", harmless(900, "a")], ids=len)
def test_a_part_scores_about_as_high_among_others_as_alone(padding):
    alone = starter().logits(SCAMS)[:, 0]
    for layout in ("{0}\n¶ {1}", "{1}\n¶ {0}", "{1}\n¶ {0}\n¶ {1}"):
        texts = [layout.format(scam, padding) for scam in SCAMS]
        assert (starter().logits(texts)[:, 0] > alone - 0.5).all()


def test_no_text_reads_or_writes_out_of_bounds(tmp_path):
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "0", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "tests.models.fast.hostile"]
    subprocess.run(command, env=os.environ | checked, check=True)


def test_serving_imports_neither_torch_nor_scikit_learn():
    script = (
        "import sys; from feedsift.models.bundle import load_bundle;"
        "model = load_bundle().fast; model.score(['a']); model.spans(['a'], [0]);"
        "assert not {'torch', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_threads_and_batch_sizes_change_no_score():
    alone = np.vstack([starter().score([text]) for text in TEXTS])
    with ThreadPoolExecutor(4) as threads:
        for scores in threads.map(starter().score, [TEXTS * 5] * 8):
            np.testing.assert_allclose(scores, np.tile(alone, (5, 1)), rtol=1e-6)


def test_reasons_are_spans_of_the_original_text():
    text = f"😀 {harmless(600, 'b')} Your ра\u200brcel is held. Pay the fee: usps-fee.top/x"
    (spans,) = starter().spans([text], [0])
    assert all(text[span.start : span.end] == span.text for span in spans)
    assert "usps-fee.top/x" in spans[0].text
    assert spans[0].weight > 1


def test_reasons_follow_the_weights():
    model, text = starter(), "we met the aardvark near the station after lunch"
    word, any_word = model.design(["aardvark", "zebu"])[0].toarray()
    own = (word * (any_word == 0))[:, None]
    for direction in (1, -1):
        changed = model.shifted(direction * 30 * own, [0], ["spam"])
        (spans,) = changed.spans([text], [1])
        strongest = max(spans, key=lambda span: direction * span.weight)
        moved = (changed.logits([text]) - model.logits([text]))[0, 1]
        assert (strongest.detector, strongest.text) == ("spam", "aardvark")
        assert strongest.weight == pytest.approx(moved, rel=0.2)


def test_posts_of_one_layout_share_features_whatever_their_words():
    def shared(one, other):
        first, second = starter().design([one, other])[0].toarray()[:, WORDS_AT:] != 0
        return np.count_nonzero(first & second)

    assert shared("red fox ran far", "ONE big cat sat") == 3  # the last two shapes are alike
    assert shared("red fox ran far", "12 : 3456 ?") == 0


@pytest.mark.parametrize("text", [*SCAMS, "พัสดุของคุณตกค้าง กรุณาโอนค่าธรรมเนียมด่วนวันนี้"])
def test_harmless_text_before_or_after_takes_next_to_nothing_off_a_scam(text):
    text, padding = text + ("" if text[-1] > "z" else " now."), harmless(2000, text)
    alone, *padded = starter().logits([text, f"{padding} {text}", f"{text} {padding}"])[:, 0]
    assert min(padded) > alone - 0.5


def test_shifting_adds_detectors_and_leaves_the_others_alone():
    model, names = starter(), ["a", "b", "c"]
    delta = np.random.default_rng(0).normal(size=(ROWS, 3))
    wider = load(model.shifted(delta, [1, 2, 3], names).files(), "cpu")
    assert wider.detectors == (*model.detectors, *names)
    np.testing.assert_array_equal(wider.logits(SCAMS)[:, :3], model.logits(SCAMS))
    expected = model.design(SCAMS)[0] @ delta + [1, 2, 3]
    np.testing.assert_allclose(wider.logits(SCAMS)[:, 3:], expected, atol=0.01)


def test_a_model_of_other_features_is_refused():
    files = dict(starter().files())
    files["config.json"] = json.dumps(json.loads(files["config.json"]) | {"features": 99}).encode()
    with pytest.raises(FeedsiftError, match="features 99"):
        load(files, "cpu")


@pytest.mark.parametrize("name", ["steps", "bias", "lexicon"])
def test_a_tensor_of_the_wrong_shape_is_refused(name):
    files = dict(starter().files())
    tensors = safetensors.numpy.load(files["weights.safetensors"])
    files["weights.safetensors"] = safetensors.numpy.save(tensors | {name: tensors[name][:-1]})
    with pytest.raises(FeedsiftError, match=f"damaged: its {name}"):
        load(files, "cpu")
