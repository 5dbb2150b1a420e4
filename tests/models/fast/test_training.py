import random

import numpy as np
import pytest

from feedsift.errors import FeedsiftError
from feedsift.models.bundle import load_bundle
from feedsift.models.calibration import expected_calibration_error
from feedsift.models.fast import train
from feedsift.models.interface import Training
from feedsift.settings.policy import DEFAULT_THRESHOLDS
from feedsift.training.anchors import built_in
from tests.models.fast.posts import HONEST, SCAMS, scam_scores, starter


def labelled(texts, **labels):
    return [{"text": text, "labels": labels} for text in texts]


def test_one_post_of_each_answer_is_enough():
    model = train(labelled(SCAMS[:1], scam=True) + labelled(HONEST[:1], scam=False), Training())
    yes, no = scam_scores([SCAMS[0], HONEST[0]], model)
    assert yes > 0.5 > no


@pytest.mark.parametrize("c", ["20", "10000"])
def test_a_small_first_step_does_not_end_the_fit(c):
    posts = labelled(SCAMS, sarcasm=True) + labelled([*HONEST, "สวัสดี " * 60], sarcasm=False)
    model = train(posts, Training(options={"c": c}))
    assert model.score(SCAMS).min() > 0.8 > 0.2 > model.score(HONEST).max()


def test_a_new_detector_with_one_answer_is_left_out_or_refused():
    posts = labelled(SCAMS, scam=True, sarcasm=False)
    with pytest.raises(FeedsiftError, match="both yes and no"):
        train(posts, Training())
    assert train(posts + labelled(HONEST, scam=False), Training()).detectors == ("scam",)


def test_going_on_with_only_scams_learns_them_and_flags_nothing_else():
    lures = [f"Jambo rafiki, tuma pesa {n}00 kwa wakala upokee zawadi yako leo" for n in range(40)]
    model = train(labelled(lures[1:], scam=True), Training(start=starter()))
    assert scam_scores(lures[:1], model)[0] >= DEFAULT_THRESHOLDS["scam"].flag
    assert scam_scores(HONEST, model).max() < DEFAULT_THRESHOLDS["scam"].review
    np.testing.assert_array_equal(model.score(SCAMS)[:, 1:], starter().score(SCAMS)[:, 1:])


def test_posts_that_are_all_long_can_be_learned():
    draw = random.Random(0)
    filler = ["river", "table", "green", "walks", "paper", "seven", "cloud", "music"]

    def essay(middle):
        return " ".join([*draw.choices(filler, k=150), middle, *draw.choices(filler, k=150)])

    posts = labelled([essay("wire the ransom tonight") for _ in range(15)], threat=True)
    posts += labelled([essay("bring the salad tonight") for _ in range(15)], threat=False)
    unseen = [essay("wire the ransom tonight"), essay("bring the salad tonight")]
    yes, no = train(posts, Training()).score(unseen)[:, 0]
    assert yes > 0.5 > no


def test_noisy_labels_give_calibrated_scores():
    draw = random.Random(0)
    words = ["".join(draw.choices("bcdfgaeou", k=6)) for _ in range(300)]

    def noisy(count):
        for _ in range(count):
            cue, chance = draw.choice((("sunny", 0.8), ("rainy", 0.2)))
            text = " ".join([cue, *draw.sample(words, 6)])
            yield {"text": text, "labels": {"dry": draw.random() < chance}}

    model, unseen = train(list(noisy(3000)), Training()), list(noisy(6000))
    scores = model.score([post["text"] for post in unseen])[:, 0]
    assert expected_calibration_error(scores, [post["labels"]["dry"] for post in unseen]) < 0.05


def test_dropout_teaches_the_weaker_cues_beside_a_telling_word():
    draw = random.Random(0)
    cues = [f"{word}{ending}" for word in ("cash", "fund", "loot") for ending in "aeiou"]
    plain = [f"{word}{ending}" for word in ("lamp", "dish", "yarn") for ending in "aeiou"]
    lures = [" ".join(["zzyzx", *draw.sample(cues, 1), *draw.sample(plain, 4)]) for _ in range(60)]
    chat = [" ".join(draw.sample(plain, 6)) for _ in range(60)]
    posts = labelled(lures, lure=True) + labelled(chat, lure=False)

    def share_of_the_cues(dropout):
        model = train(posts, Training(options={"c": "20", "dropout": dropout}))
        both, cue, none = model.logits(["zzyzx casha lampo", "dishe casha lampo", chat[0]])[:, 0]
        return (cue - none) / (both - none)

    assert share_of_the_cues("0.8") > share_of_the_cues("0") > 0


def test_going_on_with_some_wrong_labels_keeps_what_the_thresholds_mean():
    starter, draw = load_bundle().fast, np.random.default_rng(0)
    posts = [
        {"text": post.text, "labels": {"scam": post.labels["scam"] != (draw.random() < 0.1)}}
        for post in built_in()[::3]
    ]
    model = train(posts, Training(start=starter))
    for answer in (True, False):
        texts = [post.text for post in built_in()[1::3] if post.labels["scam"] is answer]
        before, after = (np.mean(one.score(texts)[:, 0] >= 0.85) for one in (starter, model))
        assert after == pytest.approx(before, abs=0.03)
