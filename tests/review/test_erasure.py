import time

import pytest
from kafka.admin import ConfigResource

from feedsift.errors import FeedsiftError
from feedsift.learning import erasure
from feedsift.learning.copies import remaining_copies
from feedsift.learning.erasure import erase
from feedsift.learning.label_files import exported
from feedsift.stack.keeper import FOR_EVER
from feedsift.transport.kafka import admin

AUTHOR = "+15550100"
HOUR_MS = 3_600_000


def fill(desk):
    desk.send(
        desk.verdict("mine-1", "Secret one at a.cc", why="sample", author=AUTHOR),
        desk.verdict("mine-2", "Secret two at b.cc", author=AUTHOR),
        desk.verdict("by-id", "Secret three at c.cc"),
        desk.verdict("kept", "Kept at d.cc", why="sample", author="+15550101"),
    )
    desk.catch_up()
    label = desk.labels.give_one(
        {"id": "mine-2", "text": "Secret two at b.cc", "labels": {"scam": True}}, "ann"
    )
    desk.catch_up()
    return label


def assert_erased(desk):
    assert not [value for value, _ in desk.in_redis() if "ecret" in value or AUTHOR in value]
    assert desk.waiting() == {"kept": 1}
    assert [sample.verdict["id"] for sample in desk.reservoir.samples()] == ["kept"]
    assert list(desk.labels.current()) == desk.labels.history("ann").labels == []


def test_erasure_holds_through_a_rebuild_an_import_and_a_redelivery(desk):
    label = fill(desk)
    receipt = erase(desk.settings, ["by-id"], AUTHOR)
    assert receipt.removed == {"labels": 1, "pool": 2, "flagged": 1, "settled": 1, "reservoir": 1}
    assert_erased(desk)
    assert [one for _, batch in desk.labels.changes() for one in batch][-1][1:] == ("mine-2", None)
    control = b"".join(record.value for record in desk.services.read_control().values())
    assert AUTHOR[1:].encode() not in control
    assert b"mine" not in control
    assert "erased" in str(desk.labels.restore([exported(label) | {"id": "new id"}], "ann")[0])
    with pytest.raises(FeedsiftError, match="erased"):
        desk.labels.give_one({"id": "mine-1", "text": "Secret", "labels": {"scam": True}}, "ann")
    desk.wipe_redis()
    desk.send(desk.verdict("by-id", "Secret three at c.cc"))
    desk.catch_up()
    assert_erased(desk)

    after = int(time.time() * 1000)
    desk.send(desk.verdict("new", "A new scam at e.cc", author=AUTHOR, at=after))
    desk.catch_up()
    assert "new" in desk.waiting()

    until = {copy.where.rpartition(".")[2]: copy.until for copy in receipt.remaining}
    assert until["posts"] == until["review"] == receipt.at + (72 + 6) * HOUR_MS
    assert until["labels"] == receipt.at + 48 * HOUR_MS


def test_a_receipt_dates_posts_that_the_private_broker_keeps_until_they_are_scored(open_desk):
    settings = open_desk().services.settings
    with admin(settings) as kafka:
        kafka.alter_configs([ConfigResource("topic", settings.topic("posts"), FOR_EVER)])
    assert remaining_copies(settings, 0)[0].until == (72 + 6) * HOUR_MS


def test_feeder_finishes_an_erasure_that_was_cut_short(open_desk, monkeypatch, eventually):
    def die(*arguments):
        raise KeyboardInterrupt

    desk = open_desk()
    with desk.feeding():
        fill(desk)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(erasure, "_carry_out", die)
        erase(desk.settings, ["by-id"], AUTHOR)
    monkeypatch.setattr(erasure, "ABANDONED_MS", 0)
    with desk.feeding():
        eventually(lambda: assert_erased(desk) is None)


def test_quiet_labels_topic_is_written_to_after_an_erasure(open_desk, monkeypatch, eventually):
    desk = open_desk()
    desk.labels.give_one({"id": "a", "text": "Kept", "labels": {"scam": False}}, "ann")
    erase(desk.settings, ["b"])
    monkeypatch.setattr(erasure, "PROMPT_MS", 0)
    with desk.feeding():
        eventually(lambda: desk.labels.position() == 2)
        desk.catch_up()
    assert [one.id for _, batch in desk.labels.changes() for one in batch] == ["a"]
