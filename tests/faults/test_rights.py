"""`feedsift check` on a broker that enforces ACLs, and creates whatever topic it is asked about."""

import pytest
from kafka.admin import ACL, ACLOperation, ACLPermissionType, ResourcePattern, ResourceType

from feedsift.operations.check import check
from feedsift.settings import Settings
from feedsift.stack.guard import Guard
from feedsift.transport.kafka import admin
from feedsift.transport.topics import ensure_topics
from tests.faults.brokers import Broker, free_ports

LOGIN = (
    'org.apache.kafka.common.security.plain.PlainLoginModule required username="feedsift" '
    'password="one-password-for-all" user_feedsift="one-password-for-all" user_app="its-own";'
)
STRICT = {
    "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "super.users": "User:feedsift",
    "auto.create.topics.enable": "true",
    "listener.name.broker.plain.sasl.jaas.config": LOGIN,
}
RIGHTS = {
    "gone": ["READ"],
    "feedsift.posts": ["DESCRIBE"],
    "feedsift.verdicts": ["WRITE"],
    "feedsift.flagged": ["READ"],
    "feedsift.review": ["READ", "WRITE"],
    "feedsift.dead": ["READ", "WRITE", "CREATE"],
}


def grant(topic, right):
    pattern = ResourcePattern(ResourceType.TOPIC, topic)
    return ACL("User:app", "*", ACLOperation[right], ACLPermissionType.ALLOW, pattern)


@pytest.mark.slow
def test_check_names_each_permission_that_a_worker_lacks(tmp_path, eventually):
    with Guard() as guard, Broker(tmp_path, guard, free_ports(2), STRICT) as broker:
        broker.start()
        ensure_topics(broker.settings, ("posts", "verdicts", "flagged"))
        login = {"kafka": broker.address, "kafka_username": "app", "kafka_password": "its-own"}
        own = Settings(home=tmp_path, inputs=[{"topic": "hidden"}, {"topic": "gone"}], **login)
        expected = {
            "hidden": "no permission to READ this topic",
            "gone": "no such topic; check the name under [[inputs]]",
            "feedsift.posts": "no permission to READ or WRITE this topic",
            "feedsift.flagged": "no permission to WRITE this topic",
            "feedsift.review": "no such topic, and no permission to CREATE it",
            "feedsift.worker": "no permission to READ this consumer group",
        }

        def names_them():
            found = check(own, 0).findings
            assert {one.about: one.text for one in found if one.level == "problem"} == expected
            return True

        with admin(broker.settings) as kafka:
            kafka.create_acls([grant(topic, one) for topic in RIGHTS for one in RIGHTS[topic]])
            before = set(kafka.list_topics())
            eventually(names_them, timeout=20)
            assert (set(kafka.list_topics()), kafka.list_groups()) == (before, [])
