from feedsift.streams.trimming import trim
from tests.streams.client import post, records, score, send, send_old, set_configs


def kept(settings):
    trim(settings)
    return [record.offset for record in records(settings, "posts")]


def test_a_post_goes_once_it_is_both_scored_and_old(settings):
    send_old(settings, 3)
    send(settings, [post(3)])
    assert kept(settings) == [0, 1, 2, 3]
    score(settings, 2)
    assert kept(settings) == [2, 3]
    score(settings, 4)
    assert kept(settings) == [3]


def test_a_commit_from_an_earlier_topic_of_the_name_deletes_nothing(settings):
    send_old(settings, 2)
    score(settings, 50)
    assert kept(settings) == [0, 1]


def test_a_topic_that_its_owner_keeps_for_ever_is_left_alone(settings):
    set_configs(settings, {"retention.ms": "-1"})
    send_old(settings, 2)
    score(settings, 2)
    assert kept(settings) == [0, 1]
