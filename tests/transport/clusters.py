"""The session's Kafka, set up as an operator might."""

import time

from kafka.admin import ConfigResource
from pydantic import SecretStr

from feedsift.transport.kafka import admin, find_cluster
from feedsift.transport.topics import topic_configs


def as_users_own(settings):
    """The same broker, named in FEEDSIFT_KAFKA."""
    cluster = find_cluster(settings)
    login = {"kafka_username": cluster.username, "kafka_password": SecretStr(cluster.password)}
    return settings.model_copy(update={"kafka": cluster.servers, **login})


def configure(settings, role, configs):
    """Returns once the broker shows the change."""
    topic = settings.topic(role)
    with admin(settings) as kafka:
        kafka.alter_configs([ConfigResource("topic", topic, dict(configs))])
    while not configs.items() <= topic_configs(settings, [topic])[topic].items():
        time.sleep(0.05)
