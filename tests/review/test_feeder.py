import time

import pytest
from msgspec.json import encode

from feedsift.errors import Unavailable
from feedsift.learning.records import Answer, Label
from feedsift.transport.broker import Broker


def texts(desk):
    return {item.verdict["id"]: item.verdict["post"]["text"] for item in desk.pool.peek()}


def test_edits_replace_and_deletions_remove_in_any_order(desk):
    desk.delete("early")
    desk.send(desk.verdict("swapped", "New at new.cc", revision=2))
    desk.send(*(desk.verdict(name, f"Old {name}.cc") for name in ("edited", "cleared", "deleted")))
    desk.pool.report(desk.verdict("reported", "Old reported.cc", "pass"))
    desk.services.broker.publish("review", [b"a", b"b"], [b"\xff", b'{"id": "no post"}'])
    desk.catch_up()
    desk.delete("deleted")
    desk.send(
        desk.verdict("early", "Old early.cc", why="sample"),
        desk.verdict("swapped", "Old swapped.cc", revision=1),
        desk.verdict("edited", "New edited.cc", revision=1),
        desk.verdict("cleared", "New and harmless", "pass", "edit", revision=1),
        desk.verdict("reported", "New reported.cc", "pass", "edit", revision=1),
        desk.verdict("edited", "New edited.cc", revision=1),
    )
    desk.catch_up()
    expected = {
        "swapped": "New at new.cc",
        "edited": "New edited.cc",
        "reported": "New reported.cc",
    }
    assert texts(desk) == expected
    assert (desk.pool.stats().posts, desk.reservoir.samples()) == (3, [])


def test_wiped_redis_comes_back_without_answered_items_or_repeated_verdicts(open_desk, parcel):
    desk = open_desk()
    with desk.feeding():
        desk.send(*(desk.verdict(f"a{number}", parcel(number)) for number in range(3)))
        desk.send(desk.verdict("open", parcel(0, "b.cc"), why="sample"))
        desk.send(desk.verdict("unheard", parcel(0, "c.cc")))
        desk.catch_up()
        desk.labels.give_one({**desk.labels.post("a0"), "labels": {"scam": True}}, "ann")
        desk.catch_up()
    desk.labels.give_one({**desk.labels.post("unheard"), "labels": {"scam": False}}, "ann")
    desk.wipe_redis()
    with desk.feeding(), desk.feeding():
        for _ in range(2):
            desk.catch_up()
            assert desk.waiting() == {"open": 1}
            assert [sample.verdict["id"] for sample in desk.reservoir.samples()] == ["open"]
            assert [item.count for item in desk.flagged.search()] == [3]
            assert desk.labels.count() == 2
            assert desk.actions()["unheard"] == "pass"
            assert sum(verdict["id"] == "a1" for verdict in desk.read("verdicts")) == 1
            desk.wipe_redis()
        desk.labels.undo("a0", "ann")
        desk.catch_up()
        assert desk.waiting() == {"a0": 3, "open": 1}
        assert desk.actions()["a1"] == "review"


def test_backlog_is_shed_and_counted_but_reports_are_not(open_desk):
    desk = open_desk(pool_size=50)
    desk.pool.report(desk.verdict("reported", "Reported at r.cc"))
    for start in range(0, 400, 50):
        numbers = range(start, start + 50)
        desk.send(*(desk.verdict(f"p{n}", f"See p{n}.cc", pad="x" * 10_000) for n in numbers))
    with desk.feeding():
        desk.catch_up()
    stats = desk.pool.stats()
    assert stats.dropped["shed"] > 0
    assert stats.posts + sum(stats.dropped.values()) == 401
    assert stats.posts < 20  # a long post takes several places
    assert desk.pool.peek(1)[0].why == "report"


def test_a_post_that_comes_during_a_backlog_sends_no_partition_back(open_desk, monkeypatch):
    desk, read, seen = open_desk(pool_size=50), Broker.read, []
    for start in range(0, 600, 50):  # one partition needs several fetches
        numbers = range(start, start + 50)
        posts = [desk.verdict(f"p{n}", f"See p{n}.cc", pad="x" * 5000) for n in numbers]
        desk.services.broker.publish("review", [None] * 50, list(map(encode, posts)), 0)
    late = [encode(desk.verdict("late", "See late.cc"))]
    desk.services.broker.publish("review", [None], late, 1)

    def read_with_news(broker, role, positions, most=None):
        if role == "review" and not seen:
            desk.services.broker.publish("review", [None], late, 1)
        records, reached = read(broker, role, positions, most)
        seen.extend((record.topic, record.partition, record.offset) for record in records)
        return records, reached

    monkeypatch.setattr(Broker, "read", read_with_news)
    with desk.feeding():
        desk.catch_up()
    assert len(seen) == len(set(seen)) == 602


def test_calls_fail_while_a_server_is_down_and_the_feeder_waits(own_stack, open_desk, monkeypatch):
    monkeypatch.setattr("feedsift.transport.broker.TIMEOUT_S", 3)
    post = {"id": "a", "text": "Pay at a.cc", "labels": {"scam": True}}
    with open_desk(own_stack.settings).feeding() as desk:
        desk.send(desk.verdict("a", post["text"]), desk.verdict("b", "Pay at b.cc"))
        desk.catch_up()
        own_stack.redis.kill()
        for call in (desk.pool.peek, lambda: desk.labels.give([post], "ann")):
            with pytest.raises(Unavailable):
                call()
        own_stack.redis.start()
        own_stack.kafka.kill()
        with pytest.raises(Unavailable):
            desk.labels.position()
        own_stack.kafka.start()
        monkeypatch.undo()
        desk.labels.give_one(post, "ann")
        desk.catch_up()
        assert (desk.waiting(), desk.actions()) == ({"b": 1}, {"a": "flag"})


def test_a_label_settles_its_campaign_under_whatever_name_a_release_stored(open_desk, parcel):
    desk, now = open_desk(), int(time.time() * 1000)
    post, answers = {"id": "old", "text": parcel(0)}, (Answer({"scam": True}, "ann", now),)
    stored = Label(1, "old", post, "0123456789abcdef", answers, now, settles=True)
    desk.services.broker.publish("labels", [b"old"], [encode(stored)])
    with desk.feeding():
        desk.catch_up()
    desk.labels.restore(
        [{"text": f"hello {n}", "labels": {"scam": False}} for n in range(600)], "bo"
    )
    with desk.feeding():
        desk.send(desk.verdict("variant", parcel(1)), desk.verdict("other", parcel(1, "b.cc")))
        desk.catch_up()
    assert desk.actions() == {"old": "flag", "variant": "flag"}
