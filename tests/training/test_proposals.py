"""Refit and gate together, as one round of the trainer runs them."""

import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.campaigns import MISSED, TWINS, WORDS, chatter, respelt, variants
from benchmarks.nudged import starter
from feedsift.registry.versions import Coverage
from feedsift.settings.policy import DEFAULT_THRESHOLDS, Policy
from feedsift.settings.trainer import Trainer
from feedsift.text.campaigns import campaigns_of
from feedsift.training import proposals
from feedsift.training.anchors import built_in, choose_anchors
from feedsift.training.examples import Example
from feedsift.training.gate import compare_answers, compare_flags, passes
from feedsift.training.proposals import RefitInputs, anchor_afresh, covered, keep_trusted, propose

LINES = DEFAULT_THRESHOLDS["scam"]
CAMPAIGN = MISSED[0]


def answered(texts, answer=True, first=0, by="ana", detector="scam"):
    return [
        Example(text, None, {detector: answer}, *campaigns_of([text]), offset, by)
        for offset, text in enumerate(texts, first)
    ]


def inputs(examples, sample=(), after=None, policy=None):
    base = starter().fast
    anchors = choose_anchors([Example(text, campaign=campaigns_of([text])[0]) for text in sample])
    live, learnt = (after.model, after.labels) if after else (base, Coverage())
    return RefitInputs(base, live, learnt, examples, anchors, policy or Policy(), Trainer())


def scores(model, texts, detector="scam"):
    return model.score(texts)[:, model.detectors.index(detector)]


def flagged(model, texts):
    return np.mean(scores(model, texts) >= LINES.flag)


@pytest.mark.parametrize("sampled", [0, 600])
def test_five_labels_catch_a_campaign_and_spare_other_posts(sampled):
    sample = chatter(sampled) + variants(CAMPAIGN, sampled // 10, seed=1)
    accepted, refused = propose(inputs(answered(variants(CAMPAIGN, 5)), sample))
    assert refused is None
    assert flagged(accepted.model, variants(CAMPAIGN, 100, seed=2)) >= 0.9
    others = chatter(500, seed=3)
    assert flagged(accepted.model, others) <= flagged(starter().fast, others) + 0.002


@pytest.mark.parametrize(("template", "real", "fake"), TWINS, ids=[twin[2] for twin in TWINS])
def test_a_phish_and_its_notice_both_come_out_right_with_one_label_each(template, real, fake):
    notices, phish = variants(template, 40, domain=real), variants(template, 40, domain=fake)
    labels = answered(phish[:1]) + answered(notices[:1], False, first=1)
    model = propose(inputs(labels, notices + phish))[0].model
    assert scores(model, notices[:1]) < LINES.review < LINES.flag < scores(model, phish[:1])
    assert np.mean(scores(model, notices) < LINES.review) >= 0.9
    assert flagged(model, phish) >= 0.9


def test_a_label_on_a_phish_does_not_flag_the_notice_that_the_sample_shows():
    template, real, fake = TWINS[2]
    notices, phish = variants(template, 40, domain=real), variants(template, 40, domain=fake)
    model = propose(inputs(answered(phish[:1]), notices))[0].model
    assert flagged(model, phish) == 1
    assert flagged(model, notices) <= flagged(starter().fast, notices) + 0.05


def test_a_label_clears_whatever_threshold_the_policy_has():
    text = variants(CAMPAIGN, 1)
    policy = Policy(sources={"sms": {"thresholds": {"scam": {"flag": 0.999}}}})
    assert scores(propose(inputs(answered(text), policy=policy))[0].model, text) >= 0.999


def test_the_newest_answer_on_a_text_counts():
    text = variants(CAMPAIGN, 1)
    labels = answered(text * 3) + answered(text, False, first=3)
    assert scores(propose(inputs(labels))[0].model, text) < LINES.review


def test_removing_labels_removes_their_effect():
    kept, undone = answered(variants(CAMPAIGN, 2)), answered(variants(MISSED[1], 2), first=2)
    alone, both = propose(inputs(kept))[0], propose(inputs(kept + undone))[0]
    assert keep_trusted(inputs(kept, after=both)).model.files() == alone.model.files()
    assert keep_trusted(inputs([], after=both)).model is starter().fast


def test_a_detector_that_the_base_lacks_is_learnt_and_leaves_the_others_alone():
    labels = answered(variants(MISSED[1], 3), detector="choir")
    model = propose(inputs(labels, chatter(300)))[0].model
    others = chatter(100, seed=1)
    assert scores(model, variants(MISSED[1], 20, seed=1), "choir").min() > 0.5
    assert scores(model, others, "choir").max() < 0.5
    assert scores(model, others) == pytest.approx(scores(starter().fast, others), abs=1e-3)


def test_a_label_for_one_detector_keeps_what_the_others_have_learnt():
    choir, plots = variants(MISSED[1], 3), variants(CAMPAIGN, 3)
    earlier = answered(choir, detector="choir") + answered(choir, first=3, detector="spam")
    live = propose(inputs(earlier))[0]
    model = propose(inputs(earlier + answered(plots, first=6), after=live))[0].model
    assert flagged(model, plots) == 1
    for name in ("choir", "spam"):
        assert scores(model, choir, name) == pytest.approx(
            scores(live.model, choir, name), abs=1e-3
        )


def test_a_hostile_batch_is_set_aside_and_stops_no_other_learning():
    honest = [post.text for post in built_in() if post.labels["scam"] is False]
    hostile = answered(random.Random(0).sample(honest, 500), by="mallory")
    good = answered(variants(CAMPAIGN, 5), first=500)
    accepted, refused = propose(inputs(hostile + good))
    assert "500 by mallory" in refused.findings[-1].detail
    assert not passes(refused.findings[:-1])
    assert accepted.labels == Coverage(5, 504, ((0, 499),))
    assert flagged(accepted.model, honest) <= flagged(starter().fast, honest) + 0.005
    assert flagged(accepted.model, variants(CAMPAIGN, 50, seed=1)) >= 0.9

    later = inputs(hostile + good + answered(variants(MISSED[1], 5), first=505), after=accepted)
    again, refused = propose(later)
    assert (again.labels, refused) == (Coverage(10, 509, ((0, 499),)), None)
    assert propose(replace(later, learnt=again.labels, live=again.model), retry=True)[1]


def test_ordinary_posts_labelled_scam_wait_until_a_sample_can_judge_them():
    texts = [post.text for post in built_in() if post.labels["scam"] is False]
    hostile = answered(random.Random(1).sample(texts, 120), by="mallory")
    accepted, refused = propose(inputs(hostile))
    assert accepted.labels.count == 0
    assert "unlikely labels" in {one.check for one in refused.findings if not one.passed}
    accepted, refused = propose(inputs(hostile, chatter(1000)))
    assert "unlikely labels" not in {one.check for one in (refused or accepted).findings}


def test_many_labels_on_missed_campaigns_need_no_sample():
    missed = [text for template in MISSED for text in variants(template, 60)]
    assert propose(inputs(answered(missed)))[1] is None


def test_one_bad_label_among_many_costs_only_itself(monkeypatch):
    labels = answered(variants(CAMPAIGN, 40))
    check = proposals.Gate.check

    def refuse_the_seventh(gate, chosen):
        fault = proposals.Finding("ordinary traffic", not chosen[7], "")
        return (*check(gate, chosen), fault)

    monkeypatch.setattr(proposals.Gate, "check", refuse_the_seventh)
    assert propose(inputs(labels))[0].labels == Coverage(39, 39, ((7, 7),))


def test_labels_that_undo_what_earlier_ones_taught_are_refused():
    texts = [f"{text} zorblat quenny" for text in chatter(400)]
    earlier = answered(texts[:200], detector="slang")
    earlier += answered(chatter(200, seed=1), False, 200, detector="slang")
    live = propose(inputs(earlier))[0]
    flipped = answered(
        [f"{text} zorblat quenny" for text in chatter(1200, 2)], False, 400, "bo", "slang"
    )
    refused = propose(inputs(earlier + flipped, after=live))[1]
    assert "held-out labels" in {one.check for one in refused.findings if not one.passed}


def test_a_fit_on_no_sample_is_redone_once_the_sample_shows_its_false_flags():
    footer = " - via Zorblat"
    labels = answered([f"{word} {word[::-1]}{footer}" for word in WORDS])
    ordinary = [post.text + footer for post in built_in() if post.labels["scam"] is False]
    blind = propose(inputs(labels))[0]
    informed = anchor_afresh(inputs(labels, ordinary[:1500], after=blind))
    assert flagged(informed.model, ordinary[1500:]) < flagged(blind.model, ordinary[1500:]) / 2
    assert anchor_afresh(inputs(labels, ordinary[:1500], after=informed)) is None


@pytest.mark.parametrize("sampled", [0, 150])
def test_twenty_labels_teach_scams_in_a_script_that_the_base_never_saw(sampled):
    scams = [respelt(text) for text in chatter(300, seed=1)]
    sample = chatter(1000) + scams[20 : 20 + sampled]
    accepted, refused = propose(inputs(answered(scams[:20]), sample))
    assert refused is None
    assert np.mean(scores(accepted.model, scams[200:]) >= LINES.review) >= 0.7
    assert flagged(accepted.model, chatter(300, seed=2)) == 0


def test_of_very_many_labels_an_old_one_that_the_fit_would_break_still_counts(monkeypatch):
    monkeypatch.setattr(proposals, "FIT_ALL", 50)
    monkeypatch.setattr(proposals, "NEWEST", 20)
    template, real, fake = TWINS[0]
    notice, phish = variants(template, 1, domain=real), variants(template, 1, domain=fake)
    labels = answered(notice + chatter(200), False) + answered(phish, first=201)
    accepted, _ = propose(inputs(labels))
    assert accepted.labels == Coverage(202, 201)
    assert scores(accepted.model, notice) < LINES.review < scores(accepted.model, phish)


@given(st.dictionaries(st.integers(0, 60), st.booleans()))
def test_a_coverage_names_exactly_the_labels_that_were_taken(taken):
    offsets = np.array(sorted(taken), np.int64)
    mask = np.array([taken[offset] for offset in offsets], np.bool_)
    coverage = proposals._coverage(offsets, mask, 60)
    assert covered(coverage, offsets).tolist() == mask.tolist()
    assert coverage.count == mask.sum()


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=6))
def test_a_handful_of_labels_never_refuses_a_candidate(pairs):
    assert compare_answers("scam", *np.array(pairs).T).passed


@pytest.mark.parametrize(
    ("now", "live", "base", "passed"),
    [(25, 10, 10, True), (40, 10, 10, False), (70, 60, 10, False), (62, 60, 10, True)],
)
def test_flags_are_compared_with_the_live_model_and_with_the_base(now, live, base, passed):
    flags = [np.arange(1000) < count for count in (now, live, base)]
    assert compare_flags("scam", "sampled", flags, Trainer()).passed is passed
