from kafka.admin import ConfigResource

from feedsift.transport.kafka import admin


def test_a_brokers_size_limit_holds_for_outputs_and_never_for_posts(settings):
    topics = [settings.topic("posts"), settings.topic("verdicts")]
    with admin(settings) as kafka:
        wanted = [ConfigResource("topic", name) for name in topics]
        found = kafka.describe_configs(wanted, config_filter="all")["topic"]
    posts, verdicts = (int(found[name]["retention.bytes"]["value"]) for name in topics)
    assert posts == -1 < verdicts
