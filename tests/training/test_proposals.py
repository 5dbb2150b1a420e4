"""Refit and gate together, as one round of the trainer runs them."""

import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from feedsift.registry.versions import Coverage
from feedsift.settings import Settings
from feedsift.settings.policy import DEFAULT_THRESHOLDS, Policy
from feedsift.settings.trainer import Trainer
from feedsift.text.campaigns import campaigns_of
from feedsift.training import proposals
from feedsift.training.anchors import built_in, choose_anchors
from feedsift.training.correction import Correction, FitCache
from feedsift.training.examples import Example
from feedsift.training.gate import compare_answers, compare_flags, passes
from feedsift.training.proposals import RefitInputs, keep_trusted, propose
from feedsift.training.ranking import in_order
from feedsift.training.second_opinions import contradicted
from harness.campaigns import MISSED, TWINS, chatter, respelt, reworded, variants
from harness.nudged import starter

LINES = DEFAULT_THRESHOLDS["scam"]
CAMPAIGN = MISSED[0]


def answered(texts, answer=True, first=0, by="ana", detector="scam", from_pool=False):
    return [
        Example(text, None, {detector: answer}, *campaigns_of([text]), offset, by, "", from_pool)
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


def test_five_labels_catch_a_campaign_that_rewords_itself():
    sample = chatter(600) + reworded(CAMPAIGN, 60, seed=1)
    model = propose(inputs(answered(reworded(CAMPAIGN, 5)), sample))[0].model
    assert flagged(model, reworded(CAMPAIGN, 100, seed=2)) >= 0.8


@pytest.mark.parametrize(("template", "real", "fake"), TWINS, ids=[twin[2] for twin in TWINS])
@pytest.mark.parametrize("count", [1, 5])
def test_labels_on_a_phish_do_not_flag_the_notice_that_the_sample_shows(
    template, real, fake, count
):
    notices, phish = variants(template, 40, domain=real), variants(template, 40, domain=fake)
    model = propose(inputs(answered(phish[:count]), notices))[0].model
    assert scores(model, phish).min() >= LINES.review
    assert flagged(model, notices) <= flagged(starter().fast, notices)


def test_yes_answers_alone_send_posts_to_review_and_flag_them_once_confirmed():
    scams = [respelt(text) for text in chatter(300, seed=1)]
    first = propose(inputs(answered(scams[:20])))[0]
    later = scams[200:]
    assert np.mean(scores(first.model, later) >= LINES.review) >= 0.8
    assert flagged(first.model, later) == 0
    assert first.model.awaits_confirmation(later).mean() > 0.5

    labels = answered(scams[:20]) + answered(scams[20:30], first=20, from_pool=True)
    assert flagged(propose(inputs(labels, after=first))[0].model, later) > 0.5


def test_posts_that_wait_for_confirmation_come_first_in_the_pool():
    scams = [respelt(text) for text in chatter(40, seed=1)]
    model = propose(inputs(answered(scams[:20])))[0].model
    texts = [*(post.text for post in built_in()[:300]), *scams[20:]]
    awaits = model.awaits_confirmation(texts)
    order = in_order(list(map(Example, texts)), model, [], Policy(), Settings())
    assert awaits.any()
    assert awaits[order[: awaits.sum()]].all()


@pytest.mark.parametrize("flag", [0.5, 0.999])
def test_an_unconfirmed_label_flags_nothing_whatever_the_threshold(flag):
    texts = [respelt(text) for text in chatter(20)]
    policy = Policy(thresholds={"scam": {"flag": flag, "review": 0.3}})
    found = scores(
        Correction(starter().fast, answered(texts), choose_anchors([]), policy).fit(), texts
    )
    assert 0.3 < found.min() <= found.max() < flag


def test_a_few_wrong_answers_among_many_leave_other_posts_as_they_were():
    draw, known = random.Random(0), built_in()
    posts = draw.sample(known, len(known))
    labels = [
        answered([post.text], post.labels["scam"] != (draw.random() < 0.04), at, from_pool=True)[0]
        for at, post in enumerate(posts[:1500])
    ]
    model = Correction(starter().fast, labels, choose_anchors([]), Policy()).fit()
    for answer, allowed in ((True, 0.05), (False, 0.005)):
        texts = [post.text for post in posts[1500:] if post.labels["scam"] is answer]
        assert flagged(model, texts) == pytest.approx(flagged(starter().fast, texts), abs=allowed)


def test_a_dozen_overturned_flags_do_not_unlearn_other_scams():
    scams = [post.text for post in built_in() if post.labels["scam"]]
    model = propose(inputs(answered(scams[:12], False)))[0].model
    assert flagged(model, scams[12:]) >= flagged(starter().fast, scams[12:]) - 0.02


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


def test_small_steps_that_add_up_are_refused_against_the_base():
    honest = [post.text for post in built_in() if post.labels["scam"] is False]
    labels, live = [], None
    for start in range(0, 400, 40):
        labels += answered(honest[start : start + 40], first=start, from_pool=True)
        live = propose(inputs(labels, after=live))[0]
    assert live.labels.set_aside
    assert flagged(live.model, honest[400:]) <= flagged(starter().fast, honest[400:]) + 0.06


def test_many_labels_on_missed_campaigns_need_no_sample():
    missed = [text for template in MISSED for text in variants(template, 60)]
    assert propose(inputs(answered(missed)))[1] is None


def test_one_bad_label_among_many_costs_only_itself(monkeypatch):
    labels = answered(variants(CAMPAIGN, 40))
    judge = proposals._Trial.judge

    def refuse_the_seventh(trial, chosen):
        model, findings = judge(trial, chosen)
        return model, (*findings, proposals.Finding("ordinary traffic", not chosen[7], ""))

    monkeypatch.setattr(proposals._Trial, "judge", refuse_the_seventh)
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


def test_an_answer_that_the_model_and_colleagues_contradict_is_singled_out():
    scams = variants(CAMPAIGN, 12)
    labels = answered(scams[:6]) + answered(scams[6:7], False, 6, "bo")
    labels += answered(scams[7:], first=7) + answered(chatter(50), False, 12)
    model = propose(inputs(labels))[0].model
    assert [one.by for one in contradicted(model, labels, Policy())] == ["bo"]


@pytest.mark.parametrize("sampled", [0, 150])
def test_twenty_labels_teach_scams_in_a_script_that_the_base_never_saw(sampled):
    scams = [respelt(text) for text in chatter(300, seed=1)]
    sample = chatter(1000) + scams[20 : 20 + sampled]
    accepted, _ = propose(inputs(answered(scams[:20]), sample))
    assert np.mean(scores(accepted.model, scams[200:]) >= LINES.review) >= 0.7
    assert flagged(accepted.model, chatter(300, seed=2)) == 0


@given(st.dictionaries(st.integers(0, 60), st.booleans()))
def test_a_coverage_names_exactly_the_labels_that_were_taken(taken):
    offsets = np.array(sorted(taken), np.int64)
    mask = np.array([taken[offset] for offset in offsets], np.bool_)
    coverage = proposals._coverage(offsets, mask, 60)
    assert coverage.covers(offsets).tolist() == mask.tolist()
    assert coverage.count == mask.sum()


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=6))
def test_a_handful_of_labels_never_refuses_a_candidate(pairs):
    assert compare_answers("scam", *np.array(pairs).T).passed


@pytest.mark.parametrize(
    ("now", "live", "base", "passed"),
    [
        (25, 10, 10, True),
        (40, 10, 10, False),
        (70, 60, 10, False),
        (62, 60, 10, False),
        (72, 70, 10, True),
    ],
)
def test_flags_are_compared_with_the_live_model_and_with_the_base(now, live, base, passed):
    flags = [np.arange(1000) < count for count in (now, live, base)]
    assert compare_flags("scam", "sampled", flags, Trainer()).passed is passed


def test_fits_that_are_kept_between_rounds_change_no_result():
    labels = answered(chatter(30), False) + answered(reworded(CAMPAIGN, 2), first=30)
    labels += answered(chatter(3, seed=1), first=32, detector="spam")
    fits, live = FitCache(), None
    for count in (31, 32, 35, 31):
        afresh = inputs(labels[:count], after=live)
        live = propose(replace(afresh, fits=fits))[0]
        assert live.model.files() == propose(afresh)[0].model.files()
