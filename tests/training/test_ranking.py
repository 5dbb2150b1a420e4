import numpy as np

from feedsift.models.bundle import Bundle
from feedsift.settings import Settings
from feedsift.settings.policy import Policy
from feedsift.training.anchors import built_in
from feedsift.training.examples import Example
from feedsift.training.ranking import disputes, in_order
from harness.nudged import starter

CHAT = Example("thanks again, see you at home after dinner")


def verdict(scam, scored_by="deep", **others):
    return {"scores": {"scam": scam, **others}, "scored_by": scored_by}


def test_post_is_disputed_when_the_deep_model_moved_a_score_that_acts():
    verdicts = [verdict(0.6), verdict(0.6, "fast"), verdict(0.03), verdict(0.0, sarcasm=1.0)]
    assert disputes(starter(), [CHAT] * 4, verdicts, Policy()) == {0}
    assert disputes(starter(), [CHAT], verdicts[1:2], Policy()) == set()


def test_what_labels_moved_is_no_dispute():
    base = starter().fast
    taught = base.shifted(np.zeros((len(base.steps), 1)), [30.0], ["scam"])
    live = Bundle(taught, None, base, {})
    verdicts = [verdict(0.0), verdict(1.0), verdict(0.5)]
    assert disputes(live, [CHAT] * 3, verdicts, Policy()) == {2}


def test_disputed_posts_come_first_and_keep_the_strategys_order():
    given = built_in()[:50], starter().fast, [], Policy(), Settings()
    plain = in_order(*given)
    assert in_order(*given, set(plain[-2:])) == plain[-2:] + plain[:-2]
