"""Which labels a version has learnt, and which it has not."""

from contextlib import closing

import numpy as np
from sqlalchemy import select

from feedsift.labels.records import Answer
from feedsift.labels.topic import LabelTopic
from feedsift.registry.versions import Coverage, Version
from feedsift.review.answering import Page
from feedsift.review.label_index import ALL_LABELS, read_labels
from feedsift.review.services import Services
from feedsift.review.tables import labels
from feedsift.settings import Settings
from feedsift.transport.broker import Broker


def added_labels(
    services: Services,
    version: Version,
    earlier: Version | None,
    moderator: str | None = None,
    before: int | None = None,
    limit: int = 50,
) -> Page:
    """The labels that `version` learnt and `earlier` did not, the newest first. One that has since
    been changed, undone or erased is left out. `before` is a previous page's."""
    topic_id = services.label_topic.id()
    learnt = version.labels.within(topic_id)
    known = earlier.labels.within(topic_id) if earlier else Coverage()
    start = known.set_aside[0][0] if known.set_aside else known.through + 1
    last = learnt.through if before is None else min(learnt.through, before - 1)
    wanted = labels.c.offset.between(start, last), labels.c.stands, ~labels.c.is_entity
    newest_first = labels.c.offset.desc()
    page = Page([], None)
    services.label_index.catch_up()
    with services.store.reading() as db:
        candidates = db.execute(select(labels.c.offset).where(*wanted).order_by(newest_first))
        offsets = np.fromiter(candidates.scalars(), np.int64)
        added = offsets[learnt.covers(offsets) & ~known.covers(offsets)].tolist()
        for at in range(0, len(added), limit):
            if len(page.labels) >= limit:
                return Page(page.labels, added[at - 1])
            query = ALL_LABELS.where(labels.c.offset.in_(added[at : at + limit]))
            found = read_labels(db, query.order_by(newest_first))
            page.labels.extend(label for label in found if moderator in (None, label.by))
    return page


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
