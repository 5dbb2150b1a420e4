import time

import pytest
from kafka.admin import ConfigResource

from feedsift.errors import FeedsiftError
from feedsift.labels.copies import remaining_copies
from feedsift.labels.files import exported
from feedsift.review import erasure
from feedsift.review.erasure import erase
from feedsift.review.tables import metadata, words
from feedsift.stack.keeper import FOR_EVER
from feedsift.transport.kafka import admin
from feedsift.transport.redis import connect_redis

AUTHOR = "+15550100"
HOUR_MS = 3_600_000


def fill(desk):
    desk.send(
        desk.verdict("mine-1", "Secret one at a.cc", why="sample", author=AUTHOR),
        desk.verdict("mine-2", "Secret two at b.cc", author=AUTHOR),
        desk.verdict("by-id", "Secret three at c.cc"),
        desk.verdict("kept", "Kept at d.cc", why="sample", author="+15550101"),
    )
    label = desk.answer("mine-2", scam=True)
    desk.catch_up()
    assert "ecret" in held(desk)
    return label


def held(desk):
    """All that the store's tables, its files and the watch table hold."""
    with desk.services.store.reading() as db, connect_redis(desk.settings) as redis:
        rows = [db.execute(table.select()).all() for table in (*metadata.tables.values(), words)]
        watched = redis.xrange(desk.settings.key("watch"))
    files = [path.read_bytes() for path in desk.settings.home.glob("review/*/*")]
    return repr(([list(map(tuple, each)) for each in rows], files, watched))


def assert_erased(desk):
    assert desk.waiting() == {"kept": 1}
    assert [trace for trace in ("ecret", AUTHOR) if trace in held(desk)] == []
    assert [verdict["id"] for _, verdict in desk.pool.sample(9)] == ["kept"]
    assert list(desk.topic.current()) == desk.labels.history("ann").labels == []


def test_erasure_holds_through_a_rebuild_an_import_and_a_redelivery(desk):
    label = fill(desk)
    receipt = erase(desk.settings, ["by-id"], AUTHOR)
    assert receipt.removed == {"labels": 1, "pool": 2, "flagged": 1, "settled": 1, "reservoir": 1}
    assert_erased(desk)
    tombstones = {record.key for record in desk.records("review") if record.value is None}
    assert tombstones == {b"mine-1", b"mine-2", b"by-id"}
    control = b"".join(record.value for record in desk.services.control.read().values())
    assert AUTHOR[1:].encode() not in control
    assert b"mine" not in control
    assert "erased" in str(desk.labels.restore([exported(label) | {"id": "new id"}], "ann")[0])
    with pytest.raises(FeedsiftError, match="erased"):
        desk.labels.give_one({"id": "mine-1", "text": "Secret", "labels": {"scam": True}}, "ann")
    desk.wipe_store()
    desk.send(desk.verdict("by-id", "Secret three at c.cc"))
    assert_erased(desk)

    after = int(time.time() * 1000)
    desk.send(desk.verdict("new", "A new scam at e.cc", author=AUTHOR, at=after))
    assert "new" in desk.waiting()

    until = {copy.where.rpartition(".")[2]: copy.until for copy in receipt.remaining}
    assert until["posts"] == until["review"] == receipt.at + (72 + 6) * HOUR_MS
    assert until["labels"] == receipt.at + 48 * HOUR_MS
    assert any("append-only" in where for where in until)
    assert ("PostgreSQL's files" in until) == bool(desk.settings.database)


def test_a_receipt_dates_posts_that_the_private_broker_keeps_until_they_are_scored(settings):
    with admin(settings) as kafka:
        kafka.alter_configs([ConfigResource("topic", settings.topic("posts"), FOR_EVER)])
    assert remaining_copies(settings, 0)[0].until == (72 + 6) * HOUR_MS


def test_feeder_finishes_an_erasure_that_was_cut_short(desk, monkeypatch):
    def die(*arguments):
        raise KeyboardInterrupt

    fill(desk)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(erasure, "_carry_out", die)
        erase(desk.settings, ["by-id"], AUTHOR)
    monkeypatch.setattr(erasure, "ABANDONED_MS", 0)
    assert_erased(desk)


def test_quiet_labels_topic_is_written_to_after_an_erasure(desk, monkeypatch, eventually):
    desk.labels.give_one({"id": "a", "text": "Kept", "labels": {"scam": False}}, "ann")
    erase(desk.settings, ["b"])
    monkeypatch.setattr(erasure, "ROLL_MS", 500)
    eventually(lambda: desk.catch_up() or desk.topic.end() > 1)
    assert [label.id for label in desk.topic.current()] == ["a"]
