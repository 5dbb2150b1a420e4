from feedsift.stack.demo.feed import SampleFeed
from feedsift.stack.demo.stand_in import MOST_LABELS, StandIn


def play(flags, by_answer=False):
    """Run the story against a model that flags a campaign if `flags(which, labels so far)`."""
    feed, labelled, said = SampleFeed(), [], []
    stand_in = StandIn(feed.campaigns, labelled.append, said.append)
    for _ in range(400):
        post, template = feed.next_post(stand_in.campaign)
        flagged = template in feed.campaigns and flags(feed.campaigns.index(template), labelled)
        verdict = {"action": "flag" if flagged else "pass", "model": "v2", "by": "model"}
        if by_answer and labelled:
            verdict |= {"action": "flag", "by": "moderator", "model_action": verdict["action"]}
        stand_in.observe(post, template, verdict)
    assert stand_in.campaign is None
    return labelled, " ".join(said)


def test_it_labels_misses_until_they_are_caught():
    labelled, said = play(lambda _, labelled: len(labelled) >= 2)
    assert [post["labels"]["scam"] for post in labelled] == [True, True]
    assert "standing in for a moderator" in said
    assert "Caught" in said


def test_it_moves_on_from_a_campaign_that_the_model_knows():
    labelled, said = play(lambda which, labelled: which == 0 or labelled)
    assert len(labelled) == 1
    assert "knows that kind already" in said


def test_it_admits_that_the_model_did_not_learn():
    labelled, said = play(lambda *_: False)
    assert len(labelled) == MOST_LABELS
    assert "has not learnt" in said
    assert "Caught" not in said


def test_a_flag_from_the_answer_is_not_credited_to_the_model():
    _, said = play(lambda *_: False, by_answer=True)
    assert said.count("That answer flags") == 1
    assert "Caught" not in said
