"""A user's own topic on the tests' Kafka."""

import secrets

from feedsift.settings import Settings
from feedsift.transport.kafka import admin, producer


def with_input(settings, entry, **more):
    """Settings that read a new topic, and its name."""
    topic = f"{settings.prefix}.{secrets.token_hex(3)}"
    with admin(settings) as kafka:
        kafka.create_topics({topic: {"num_partitions": 1}})
        kafka.wait_for_topics([topic])
    given = settings.model_dump(exclude_unset=True) | {"inputs": [entry | {"topic": topic}]}
    return Settings(**given | more), topic


def send_keyed(settings, topic, pairs):
    with producer(settings) as kafka:
        for sent in [kafka.send(topic, value, key=key) for key, value in pairs]:
            sent.get()
