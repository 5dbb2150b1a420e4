"""The answers that a rollback kept from serving."""

from contextlib import closing

from feedsift.labels.records import Answer
from feedsift.labels.topic import LabelTopic
from feedsift.registry.versions import Version
from feedsift.settings import Settings
from feedsift.transport.broker import Broker


def answers_since(settings: Settings, version: Version) -> list[Answer]:
    """The latest standing answer of each label that has changed since this version was fitted."""
    with closing(Broker(settings)) as broker:
        topic = LabelTopic(broker)
        start = version.labels.within(topic.id()).through + 1
        latest = {
            name: label.standing[-1:] if label and not label.entity else []
            for _, name, label in topic.changes(start, topic.end())
        }
    return [answer for answers in latest.values() for answer in answers]
