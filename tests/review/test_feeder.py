import time

import pytest
from msgspec.json import encode

from feedsift.errors import Unavailable
from feedsift.labels.records import Answer, Label
from feedsift.schema import DELETED_AUTHOR
from feedsift.transport import broker
from feedsift.transport.kafka import admin
from feedsift.transport.redis import connect_redis
from feedsift.transport.topics import ensure_topics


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
    assert {item.verdict["id"]: item.verdict["post"]["text"] for item in desk.pool.peek()} == {
        "swapped": "New at new.cc",
        "edited": "New edited.cc",
        "reported": "New reported.cc",
    }
    assert (desk.pool.stats().posts, desk.pool.sample(9)) == (3, [])


def test_posts_of_a_deleted_account_leave_even_if_they_arrive_late(desk):
    late = desk.verdict("late", "Third at c.cc", author="did:plc:gone")
    desk.send(desk.verdict("a", "First at a.cc", author="did:plc:gone"))
    desk.send(desk.verdict("kept", "Second at b.cc", author="did:plc:other"))
    desk.catch_up()
    desk.delete(f"{DELETED_AUTHOR}did:plc:gone")
    assert desk.waiting() == {"kept": 1}
    desk.restart()
    desk.send(late)
    assert desk.waiting() == {"kept": 1}


def test_store_that_is_wiped_under_a_feeder_comes_back(desk, parcel, eventually):
    desk.post(*((f"a{n}", parcel(n)) for n in range(3)), ("open", parcel(0, "b.cc")))
    desk.answer("a0", scam=True)
    desk.catch_up()
    with desk.feeding() as first, desk.feeding() as second:
        eventually(lambda: "store" in first.details)
        desk.wipe_store()
        eventually(lambda: [item.count for item in desk.lookup.flagged()] == [3])
        assert "store" not in second.details
    assert desk.waiting() == {"open": 1}
    assert sum(verdict["id"] == "a1" for verdict in desk.read("verdicts")) == 2


def test_wiped_redis_gets_the_watch_table_again(desk, parcel):
    desk.post(("a", parcel()))
    desk.answer("a", scam=True)
    desk.catch_up()
    with connect_redis(desk.settings) as redis:
        redis.delete(desk.settings.key("watch"))
    desk.catch_up()
    desk.post(("b", parcel(1, score=0.1)))
    assert desk.actions() == {"a": "flag", "b": "flag"}


def test_posts_that_a_release_kept_in_redis_are_removed(desk):
    earlier = ["pool:posts", "flagged:words", "labels:records", "spilled", "feeder:positions"]
    keys = list(map(desk.settings.key, [*earlier, "models:pointer"]))
    with connect_redis(desk.settings) as redis:
        redis.mset(dict.fromkeys(keys, "x"))
        desk.catch_up()
        assert redis.mget(keys) == [None] * len(earlier) + [b"x"]


def test_full_store_drops_settled_posts_then_pauses_and_skips_no_flag(open_desk, parcel):
    desk = open_desk(store_gb=1e-4)
    desk.post(*((f"a{n}", parcel(n, score=0.9)) for n in range(200)))
    desk.catch_up()
    desk.post(*((f"b{n}", parcel(n, "b.cc", 0.9)) for n in range(20)))
    assert desk.found() == {"a0": 200}
    assert (desk.pool.stats().store_full, desk.pool.stats().lag) == (True, 20)
    desk.answer("a0", scam=False)
    assert desk.found() == {"b0": 20}
    assert not desk.pool.stats().store_full
    assert list(desk.actions().values()).count("pass") == 200


def test_topics_that_are_made_anew_are_read_from_their_start(desk, parcel, monkeypatch, eventually):
    monkeypatch.setattr(broker, "TOPIC_ID_S", 0)
    desk.post(("a", parcel()))
    desk.answer("a", scam=True)
    desk.catch_up()
    topics = [desk.settings.topic(role) for role in ("labels", "review")]
    with admin(desk.settings) as kafka:
        kafka.delete_topics(topics)
        eventually(lambda: not set(topics) & set(kafka.list_topics()))
    ensure_topics(desk.settings)
    desk.services.close()
    desk.post(*((f"b{n}", parcel(n, "b.cc")) for n in range(9)))
    assert desk.waiting() == {"a": 1, "b0": 9}
    assert desk.labels.count() == 0


@pytest.mark.slow
def test_answers_are_taken_while_redis_is_down_and_refused_while_kafka_is(
    own_stack, open_desk, monkeypatch, eventually
):
    desk = open_desk(own_stack.settings)
    desk.post(("a", "0.5 Pay at a.cc"), ("b", "0.5 Pay at b.cc"))
    with desk.feeding():
        eventually(lambda: len(desk.pool.peek()) == 2)
        own_stack.redis.kill()
        desk.labels.give_one({**desk.labels.post("a"), "labels": {"scam": True}}, "ann")
        eventually(lambda: desk.read("flagged"))
        own_stack.redis.start()
        if not desk.settings.database:  # once is enough for so slow a step
            own_stack.kafka.kill()
            with monkeypatch.context() as patch, pytest.raises(Unavailable):
                patch.setattr(broker, "TIMEOUT_S", 3)
                open_desk(own_stack.settings).labels.count()
            own_stack.kafka.start()
        desk.labels.give_one({**desk.labels.post("b"), "labels": {"scam": True}}, "ann")
        eventually(lambda: len(desk.read("flagged")) == 2)
    desk.catch_up()
    desk.post(("later", "0.1 Pay at a.cc"))
    assert set(desk.actions().values()) == {"flag"}


def test_a_label_settles_its_campaign_under_whatever_name_a_release_stored(desk, parcel):
    now = int(time.time() * 1000)
    post, answers = {"id": "old", "text": parcel(0)}, (Answer({"scam": True}, "ann", now),)
    stored = Label(1, "old", post, "0123456789abcdef", answers, now, settles=True)
    desk.services.broker.publish("labels", [b"old"], [encode(stored)])
    desk.catch_up()
    rows = [{"text": f"hello {n}", "labels": {"scam": False}} for n in range(600)]
    desk.labels.restore(rows, "bo")
    desk.restart()
    desk.catch_up()
    desk.post(("variant", parcel(1, score=0.1)), ("other", parcel(1, "b.cc")))
    assert desk.actions() == {"old": "flag", "variant": "flag", "other": "review"}
