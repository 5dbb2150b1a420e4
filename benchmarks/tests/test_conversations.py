import feedsift
from benchmarks.conversations import tally
from tests.test_recipe_conversations import conversation

PHISH = "Your account is locked. Verify your card at http://secure-bank-check.top/a within 24 hours"


def test_the_benchmark_does_not_count_a_victims_flag_as_a_caught_scam():
    scam = conversation(("a", "Good morning"), ("b", PHISH), shows_at=0)
    honest = conversation(("a", "Good morning"), ("b", PHISH))
    actions = tally(feedsift.load("starter"), [scam, honest], threaded=True)
    assert actions["scams"] == ["pass"]
    assert actions["victims' turns"] == actions["honest"] == ["flag"]
