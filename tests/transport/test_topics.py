from feedsift.times import HOUR_MS
from feedsift.transport.topics import topic_configs


def test_posts_have_a_disk_limit_of_their_own_and_no_time_limit(settings):
    names = [settings.topic("posts"), settings.topic("verdicts"), "no-such-topic"]
    posts, verdicts, missing = topic_configs(settings, names).values()
    assert posts["retention.bytes"] == str(4 * 2**30) != verdicts["retention.bytes"]
    assert int(posts["retention.ms"]) > 100 * 365 * 24 * HOUR_MS
    assert (int(verdicts["retention.ms"]), missing) == (72 * HOUR_MS, {})
