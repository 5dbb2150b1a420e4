import time
from contextlib import closing

import pytest

from feedsift.labels.records import FORMAT, Answer, Label
from feedsift.labels.topic import LabelTopic
from feedsift.training.label_copy import LabelCopy
from feedsift.transport.broker import Broker


@pytest.fixture
def topic(settings):
    with closing(Broker(settings)) as broker:
        yield LabelTopic(broker)


def label(name, campaign, at, scam=True):
    answers = (Answer({"scam": scam}, "ana", at),)
    return {name: Label(FORMAT, name, {"text": name}, campaign, answers, at, settles=True)}


def test_a_campaigns_latest_answer_corrects_its_earlier_labels_until_it_is_erased(topic):
    copy = LabelCopy(topic)
    topic.write(label("a", "c", 1) | label("b", "c", 2) | label("c", "c", 3, scam=False))
    assert [one.labels["scam"] for one in copy.current()] == [False] * 3
    topic.write({"c": None})
    assert [one.labels["scam"] for one in copy.current()] == [True] * 2


def test_labels_of_one_large_campaign_cost_no_more_than_those_of_many(topic):
    copy, costs = LabelCopy(topic), []
    for campaign in ("campaign-{}", "one"):
        names = [f"{campaign}/{n}" for n in range(3000)]
        labels = (label(name, campaign.format(n), n + 1) for n, name in enumerate(names))
        topic.write({name: one for each in labels for name, one in each.items()})
        started = time.thread_time()
        copy.current()
        costs.append(time.thread_time() - started)
    assert len(copy.current()) == 6000
    assert costs[1] < 10 * costs[0] + 0.1
