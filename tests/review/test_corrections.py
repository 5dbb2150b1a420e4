import pytest

from feedsift.learning.label_log import LabelLog
from feedsift.learning.settlement import Settler

TRIO = ["a0", "a1", "a2"]


def send_trio(desk, parcel):
    desk.send(*(desk.verdict(name, parcel(number)) for number, name in enumerate(TRIO)))
    desk.catch_up()
    return desk.pool.peek()[0]


def test_one_answer_settles_the_campaign_but_never_its_twin(desk, parcel):
    item = send_trio(desk, parcel)
    desk.send(desk.verdict("honest", parcel(0, "post.example.com")))
    desk.flag(("caught", parcel(3)))
    desk.catch_up()
    label = desk.answer(item, scam=True)
    assert desk.waiting() == {"honest": 1}
    desk.catch_up()
    assert desk.actions() == desk.actions("flagged") == dict.fromkeys([*TRIO, "caught"], "flag")
    assert [verdict["by"] for verdict in desk.read("verdicts")] == ["moderator"] * 4
    assert [one.id for one in desk.labels.current()] == [label.id]

    desk.send(desk.verdict("later", parcel(5)))
    desk.catch_up()
    assert (desk.actions("flagged")["later"], desk.waiting()) == ("flag", {"honest": 1})

    desk.labels.undo(label.id, "ann")
    desk.catch_up()
    restored = dict.fromkeys([*TRIO, "later"], "review") | {"caught": "flag"}
    assert desk.actions() == desk.actions("flagged") == restored
    assert desk.waiting() == {"a0": 4, "honest": 1}
    assert len(desk.pool.lease("bob", 5)) == 2


def test_answer_on_a_detector_that_does_not_act_settles_nothing(desk, parcel):
    item = send_trio(desk, parcel)
    desk.flag(("caught", parcel(3)))
    desk.answer(item, sarcasm=False)
    desk.catch_up()
    assert (desk.actions(), desk.actions("flagged")) == ({}, {"caught": "flag"})
    assert desk.waiting() == {"a0": 3}


def test_any_post_can_be_labelled_and_only_a_flag_reaches_the_queues(desk):
    posts = [
        {"id": "missed", "text": "Send me the gift cards", "revision": 3, "labels": {"scam": True}},
        {"id": "fine", "text": "See you at lunch", "labels": {"scam": False}},
        {"text": "Tried in the console", "labels": {"scam": True}},
    ]
    desk.labels.give(posts, "ann")
    desk.labels.restore([{"id": "old", "text": "From a file", "labels": {"scam": True}}], "ann")
    desk.catch_up()
    assert desk.actions() == {"missed": "flag", "fine": "pass"}
    (queued,) = desk.read("flagged")
    assert (queued["revision"], queued["post"]["text"]) == (3, posts[0]["text"])
    assert "scam" in queued["scores"]
    desk.labels.undo("missed", "ann")
    desk.catch_up()
    assert desk.actions("flagged") == {"missed": "pass"}


def test_campaign_too_large_for_redis_is_settled_and_restored_whole(open_desk, parcel):
    with open_desk(campaign_size=3).feeding() as desk:
        desk.send(*(desk.verdict(f"r{number}", parcel(number)) for number in range(20)))
        desk.flag(*((f"f{number}", parcel(number)) for number in range(20)))
        desk.send(desk.verdict("other", parcel(0, "other.cc")))
        desk.catch_up()
        assert desk.waiting() == {"r0": 20, "other": 1}
        desk.labels.give_one({"id": "r0", "text": parcel(), "labels": {"scam": False}}, "ann")
        desk.catch_up()
        assert list(desk.actions().values()) == ["pass"] * 40
        assert list(desk.actions("flagged").values()) == ["pass"] * 20
        assert (desk.pool.stats().posts, desk.flagged.search()) == (1, [])
        desk.labels.undo("r0", "ann")
        desk.catch_up()
        assert sorted(desk.actions().values()) == ["flag"] * 20 + ["review"] * 20


def test_feeder_that_dies_before_the_verdicts_is_healed_by_the_next(
    open_desk, parcel, monkeypatch, eventually
):
    def die(*arguments):
        died.append(True)
        raise SystemError

    desk, died = open_desk(), []
    with desk.feeding():
        item = send_trio(desk, parcel)
    desk.answer(item, scam=True)
    with monkeypatch.context() as patch, pytest.raises(SystemError):
        patch.setattr(Settler, "_publish", die)
        with desk.feeding():
            eventually(lambda: died)
    with desk.feeding():
        desk.catch_up()
    assert (desk.actions(), desk.pool.stats().posts) == (dict.fromkeys(TRIO, "flag"), 0)


def test_label_that_lands_while_the_feeder_reads_is_settled_too(open_desk, parcel, monkeypatch):
    def changes_after_another_answer(log, position, end):
        monkeypatch.undo()
        with monkeypatch.context() as patch:  # its writer has not told Redis yet
            patch.setattr(LabelLog, "_index", lambda *arguments: None)
            patch.setattr(LabelLog, "catch_up", lambda log: 1)
            desk.labels.give_one({"id": "a0", "text": parcel(), "labels": {"scam": True}}, "bob")
        return log.changes(position, end)

    desk = open_desk()
    with desk.feeding():
        send_trio(desk, parcel)
    desk.labels.give_one({"text": "Another post", "labels": {"scam": False}}, "ann")
    monkeypatch.setattr(LabelLog, "changes", changes_after_another_answer)
    with desk.feeding():
        desk.catch_up()
    assert desk.actions() == dict.fromkeys(TRIO, "flag")


def test_imported_label_does_not_keep_its_post_from_being_settled(desk):
    text = "เรียนคุณ{}พัสดุของท่านถูกกักไว้กรุณาชำระค่าธรรมเนียมที่ https://th-post.cc/a"
    second = {"id": "b", "text": text.format("วิภาวดี"), "labels": {"scam": True}}
    desk.labels.restore([second], "ann")
    desk.send(desk.verdict("a", text.format("สมชาย")), desk.verdict("b", second["text"]))
    desk.catch_up()
    assert desk.waiting() == {"a": 2}
    desk.labels.give_one(second, "bob")
    desk.catch_up()
    assert desk.actions() == {"a": "flag", "b": "flag"}
