import pytest
from msgspec.json import encode

from feedsift.labels.answers import campaign_answers
from feedsift.labels.records import Answer, Label
from feedsift.review.history import History, read_verdict
from feedsift.review.standing import Rulebook, standing_action
from feedsift.settings import Settings
from feedsift.settings.learning import Learning
from feedsift.settings.policy import Policy

BEFORE, AFTER = 50, 500
KEEP_MS = Learning().keep_ms
SPAM_ACTS = Policy(thresholds={"spam": {"flag": 0.9}})


def label(*answers):
    return Label(2, "x", {"text": "t"}, "c", answers, answers[-1].at + 1)


def said(at=100, undone=False, scope="campaign", **labels):
    return Answer(labels, "ann", at, str(at), scope, undone_at=at + 1 if undone else None)


def result(action, other, own=None, policy=None, at=BEFORE, **fields):
    """The action that stands, and whether the post waits in the pool."""
    scores = {"scam": 0.5, "spam": 0.95, "sarcasm": 0.5}
    verdict = {"id": "p", "revision": 0, "action": action, "scores": scores, "model": "m"}
    verdict |= {"by": "model", "at": at, "post": {"text": "t", "source": "sms"}} | fields
    history = History([read_verdict(encode(verdict))])
    shared = campaign_answers(filter(None, [other, own]), KEEP_MS)
    found = Rulebook(Settings(), policy or Policy()).outcome(history, own, shared, False)
    return standing_action(history.scored, found.said), found.place.lane is not None


@pytest.mark.parametrize(
    ("action", "answers", "at", "expected"),
    [
        ("review", [said(scam=True)], BEFORE, ("flag", False)),
        ("review", [said(scam=False)], BEFORE, ("pass", False)),
        ("flag", [said(scam=False)], BEFORE, ("pass", False)),
        ("review", [said(scam=True), said(200, scam=False)], BEFORE, ("pass", False)),
        ("review", [said(scope="post", scam=True)], BEFORE, ("review", True)),
        ("flag", [said(sarcasm=False)], BEFORE, ("flag", False)),
        ("review", [said(sarcasm=True)], BEFORE, ("review", True)),
        ("review", [said(scam=True, undone=True)], BEFORE, ("review", True)),
        ("review", [said(scam=True)], AFTER, ("flag", False)),
        ("review", [said(scam=False)], AFTER, ("pass", False)),
        ("flag", [said(scam=False)], AFTER, ("flag", False)),
        ("review", [said(scam=True)], AFTER + 2 * KEEP_MS, ("review", True)),
    ],
)
def test_what_a_campaigns_answers_make_of_a_post(action, answers, at, expected):
    assert result(action, label(*answers), at=at) == expected


def test_answer_for_one_post_outranks_its_campaigns_but_not_for_an_edit():
    own, later = label(said(scope="post", scam=False)), label(said(200, scam=True))
    assert result("review", later, own)[0] == "pass"
    assert result("review", later, own, revision=1)[0] == "flag"


def test_flag_for_an_unanswered_detector_stays():
    assert result("flag", label(said(scam=False)), policy=SPAM_ACTS)[0] == "flag"
    assert result("flag", label(said(scam=False, spam=False)), policy=SPAM_ACTS)[0] == "pass"


def test_rule_yields_only_to_the_posts_own_label():
    cleared = label(said(scam=False))
    assert result("flag", cleared, by="rule")[0] == "flag"
    assert result("flag", None, cleared, by="rule")[0] == "pass"


def test_later_report_of_a_cleared_campaign_reaches_a_person():
    assert result("pass", label(said(scam=False)), at=AFTER, why="report") == ("pass", True)


def test_post_that_was_asked_about_for_learning_leaves_the_pool_once_answered():
    assert result("pass", None, why="learning") == ("pass", True)
    assert result("pass", label(said(sarcasm=True)), why="learning") == ("pass", False)
