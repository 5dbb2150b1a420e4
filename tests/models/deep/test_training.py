import json
import random
from pathlib import Path

import numpy as np
import pytest

from feedsift.errors import FeedsiftError
from feedsift.models.architectures import architecture
from feedsift.models.deep.card import CARD
from feedsift.models.deep.examples import split_examples
from feedsift.models.deep.weights import WEIGHTS
from feedsift.models.interface import Training
from tests.models.deep import tiny
from tests.models.deep.tiny import CHAT, SCAM, posts_about, score


def test_training_stops_once_held_out_posts_stop_improving():
    draw = random.Random(0)
    noise = [post | {"labels": {"scam": draw.random() < 0.5}} for post in posts_about("chat", 400)]
    model = tiny.train("cnn", noise, epochs=40, options={"patience": "1"})
    assert 100 / 13 < len(model.card.history) < 20  # an epoch has 13 steps
    assert abs(score(model, "scam", CHAT)[0] - 0.5) < 0.2


def test_progress_bar_goes_to_stderr(capsys):
    tiny.train("cnn", tiny.labelled_posts(8), epochs=1, progress=True)
    printed = capsys.readouterr()
    assert "Epoch 1" in printed.err
    assert not printed.out


def test_long_posts_are_learnt_from_their_highest_window():
    filler = f"{CHAT} " * 12
    posts = [
        post | {"text": f"{filler}{post['text']} {filler}"}
        for post in posts_about("scam", 30, scam=True) + posts_about("chat", 30, scam=False)
    ]
    scam, chat = score(tiny.train("cnn", posts), "scam", f"{CHAT} {SCAM}", CHAT)
    assert scam > 0.5 > chat


@pytest.mark.parametrize("name", ["conv-bilstm", "transformer"])
def test_sarcasm_is_learnt_from_the_context(name):
    posts = [
        {"text": CHAT, "context": [turn["text"]], "labels": turn["labels"]}
        for turn in posts_about("irony", 40, sarcasm=True) + posts_about("pets", 40, sarcasm=False)
    ]
    turns = [["wow great genius wow totally"], ["kitten puppy parrot kitten hamster"]]
    yes, no = score(tiny.train(name, posts), "sarcasm", CHAT, CHAT, contexts=turns)
    assert yes > 0.5 > no


def test_model_that_never_saw_a_context_ignores_it():
    model = tiny.trained("cnn")
    np.testing.assert_array_equal(model.score([CHAT], [["wow genius"]]), model.score([CHAT]))


def test_one_sided_labels_do_not_make_a_scam_of_everything():
    labels, anchors = posts_about("casino", 40, scam=True), posts_about("chat", 40, seed=4)
    model = tiny.train("cnn", labels, start=tiny.trained("cnn"), unlabelled=anchors)
    casino, chat = score(model, "scam", labels[0]["text"], CHAT)
    assert casino > 0.5 > 5 * chat


def test_held_out_posts_are_never_fitted():
    _, fitted, held_out = split_examples(tiny.labelled_posts(200), Training(), padded=0.08)
    assert 30 < len(held_out.texts) < 160
    assert not set(held_out.texts) & set(fitted.texts)


@pytest.mark.parametrize(
    ("posts", "options", "message"),
    [
        ([], {}, "no post has a label"),
        (posts_about("scam", 5, scam=True), {}, '"scam" needs posts labelled true and'),
        (tiny.labelled_posts(3), {"colour": "red"}, 'no option "colour"; choose among'),
        (tiny.labelled_posts(3), {"window": "3"}, "window"),
        (tiny.labelled_posts(3), {"vectors": "missing.txt"}, "cannot read missing.txt"),
    ],
)
def test_training_that_cannot_work_says_why(posts, options, message):
    with pytest.raises(FeedsiftError, match=message):
        tiny.train("cnn", posts, options=options)


def test_retraining_cannot_change_the_network():
    posts, start = tiny.labelled_posts(3), tiny.trained("cnn")
    with pytest.raises(FeedsiftError, match='"stem" is fixed'):
        tiny.train("cnn", posts, start=start, options={"stem": "on"})
    with pytest.raises(FeedsiftError, match="cannot go on from a cnn model"):
        tiny.train("lstm", posts, start=start)


@pytest.mark.parametrize("version", ["format", "features"])
def test_model_of_a_later_release_asks_for_an_upgrade(version):
    files = dict(tiny.trained("cnn").files())
    files[CARD] = json.dumps(json.loads(files[CARD]) | {version: 99}).encode()
    with pytest.raises(FeedsiftError, match=f"{version} version 99.*upgrade"):
        architecture("cnn").load(files, "cpu")


def test_model_saved_in_the_first_format_still_gives_its_scores():
    folder = Path(__file__).with_name("format-1")
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    expected = json.loads(files.pop("scores.json"))
    scores = architecture("conv-bilstm").load(files, "cpu").score(list(expected))
    np.testing.assert_allclose(scores, list(expected.values()), atol=1e-4)


def test_damaged_weights_are_named():
    files = dict(tiny.trained("cnn").files()) | {WEIGHTS: b"none"}
    with pytest.raises(FeedsiftError, match="cnn model is damaged"):
        architecture("cnn").load(files, "cpu")


def test_batch_larger_than_one_reading_keeps_its_order():
    scores = score(tiny.trained("cnn"), "scam", *[SCAM, CHAT, CHAT] * 1500)
    np.testing.assert_array_equal(scores > 0.5, [True, False, False] * 1500)
