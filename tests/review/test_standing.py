import pytest

from feedsift.learning.records import Answer, Label
from feedsift.learning.standings import Standing, outcome
from feedsift.settings.policy import Policy

BEFORE, AFTER = 50, 500
SPAM_ACTS = Policy(thresholds={"spam": {"flag": 0.9}})
SHADOW = Policy(sources={"sms": {"shadow": True}})


def standing(*answers):
    return Standing.of(Label(1, "x", {"text": "t"}, "c", answers, answers[-1].at + 1), 0)


def said(at=100, undone=False, **labels):
    return Answer(labels, "ann", at, undone_at=at + 1 if undone else None)


def result(action, shared, own=None, policy=None, at=BEFORE, **fields):
    scores = {"scam": 0.5, "spam": 0.95}
    verdict = {"id": "p", "revision": 0, "action": action, "scores": scores, "model": "m"}
    verdict |= {"by": "model", "at": at, "post": {"text": "t", "source": "sms"}} | fields
    found = outcome(verdict, own, shared, policy or Policy())
    return found.verdict and found.verdict["action"], found.for_queues, found.leaves_pool


@pytest.mark.parametrize(
    ("action", "answers", "at", "expected"),
    [
        ("review", [said(scam=True)], BEFORE, ("flag", True, True)),
        ("review", [said(scam=False)], BEFORE, ("pass", False, True)),
        ("flag", [said(scam=True)], BEFORE, ("flag", True, True)),
        ("flag", [said(scam=False)], BEFORE, ("pass", True, True)),
        ("review", [said(scam=True), said(200, scam=False)], BEFORE, ("pass", True, True)),
        ("flag", [said(sarcasm=False)], BEFORE, (None, False, False)),
        ("review", [said(sarcasm=True)], BEFORE, (None, False, False)),
        ("review", [said(scam=True, undone=True)], BEFORE, ("review", True, False)),
        ("flag", [said(scam=False, undone=True)], BEFORE, ("flag", True, False)),
        ("review", [said(scam=True, undone=True)], AFTER, (None, False, False)),
        ("review", [said(scam=True)], AFTER, ("flag", True, True)),
        ("flag", [said(scam=True)], AFTER, (None, False, True)),
        ("review", [said(scam=False)], AFTER, ("pass", False, True)),
        ("flag", [said(scam=False)], AFTER, (None, False, False)),
    ],
)
def test_what_a_campaigns_answers_make_of_a_post(action, answers, at, expected):
    assert result(action, standing(*answers), at=at) == expected


def test_posts_own_label_outranks_its_campaigns_but_not_for_an_edit():
    own = standing(said(scam=False))
    shared = Standing.together([own, standing(said(200, scam=True))])
    assert result("review", shared, own)[0] == "pass"
    assert result("review", shared, own, revision=1)[0] == "flag"


def test_flag_for_an_unanswered_detector_stays():
    assert result("flag", standing(said(scam=False)), policy=SPAM_ACTS) == (None, False, False)
    assert result("flag", standing(said(scam=False, spam=False)), policy=SPAM_ACTS)[0] == "pass"


def test_rule_yields_only_to_the_posts_own_label():
    cleared = standing(said(scam=False))
    assert result("flag", cleared, by="rule")[0] is None
    assert result("flag", cleared, cleared, by="rule")[0] == "pass"


def test_later_report_of_a_cleared_campaign_reaches_a_person():
    assert result("pass", standing(said(scam=False)), at=AFTER, why="report")[2] is False


def test_lesson_leaves_the_pool_without_a_verdict():
    assert result("pass", standing(said(sarcasm=True)), why="learning") == (None, False, True)


def test_source_in_shadow_mode_is_never_flagged():
    assert result("review", standing(said(scam=True)), policy=SHADOW) == ("pass", False, True)
