"""What a consumer of Kafka ends up with after answers, slips and undos."""

import time

import pytest

from feedsift.review import corrections, intake
from feedsift.review.erasure import erase

TRIO = ["a0", "a1", "a2"]


@pytest.fixture
def send_trio(parcel):
    def send(desk, score=0.5):
        desk.post(*((name, parcel(number, score=score)) for number, name in enumerate(TRIO)))

    return send


def test_one_answer_settles_the_campaign_but_never_its_twin(desk, send_trio, parcel):
    send_trio(desk)
    desk.post(("honest", parcel(0, "post.example.com")), ("caught", parcel(3, score=0.9)))
    desk.answer("a0", scam=True)
    assert [item.verdict["id"] for item in desk.pool.peek()] == ["honest"]
    flagged = dict.fromkeys([*TRIO, "caught"], "flag")
    assert desk.actions() == flagged | {"honest": "review"}
    assert desk.actions("flagged") == flagged
    assert {desk.standing()[name]["by"] for name in flagged} == {"moderator"}

    desk.post(("later", parcel(5)))
    assert (desk.actions("flagged")["later"], desk.waiting()) == ("flag", {"honest": 1})

    desk.labels.undo("a0", "ann")
    restored = dict.fromkeys([*TRIO, "later"], "review") | {"caught": "flag"}
    assert desk.actions("flagged") == restored
    assert desk.actions() == restored | {"honest": "review"}
    assert desk.waiting() == {"a0": 4, "honest": 1}
    assert len(desk.pool.lease("bob", 5)) == 2


def test_no_on_a_notice_in_a_wave_passes_every_copy(desk, parcel, monkeypatch):
    monkeypatch.setattr(intake, "STEP", 300)
    monkeypatch.setattr(corrections, "STEP", 30)
    wave = [(f"s{n}", parcel(n, f"scam{n}.top", 0.99)) for n in range(2000)]
    wave[::10] = [(f"n{n}", parcel(n, "post.example.com", 0.9)) for n in range(200)]
    desk.post(*wave)
    desk.answer("n7", scam=False)
    expected = {name: "pass" if name[0] == "n" else "flag" for name, _ in wave}
    assert desk.actions() == desk.actions("flagged") == expected
    assert not any(desk.pool.stats().dropped.values())
    desk.labels.undo("n7", "ann")
    assert set(desk.actions().values()) == {"flag"}


@pytest.mark.parametrize("stale", [False, True])
def test_variants_that_came_under_a_slip_pass_once_it_is_undone(desk, parcel, stale):
    desk.post(("first", parcel()))
    desk.answer("first", scam=True)
    desk.catch_up()
    variants = [(f"v{n}", parcel(n, score=0.1)) for n in range(1, 6)]
    desk.post(*variants[:3])
    assert [one["action"] for one in desk.read("verdicts") if one["id"] == "v1"] == ["flag"]
    desk.labels.undo("first", "ann")
    desk.catch_up()
    desk.post(*variants[3:], stale=stale)
    expected = {name: "pass" for name, _ in variants} | {"first": "review"}
    assert desk.actions() == expected
    assert desk.actions("flagged").items() <= expected.items()
    assert desk.standing()["v1"]["undone"]


def test_post_that_a_stale_worker_missed_is_flagged(desk, parcel):
    desk.post(("first", parcel()))
    desk.answer("first", scam=True)
    desk.post(("second", parcel(1)), stale=True)
    assert desk.actions("flagged") == {"first": "flag", "second": "flag"}


def test_overturning_a_confirmed_campaign_passes_the_first_post_too(desk, send_trio):
    send_trio(desk)
    desk.answer("a0", scam=True)
    desk.answer("a2", "bob", scam=False)
    assert desk.actions() == desk.actions("flagged") == dict.fromkeys(TRIO, "pass")
    desk.labels.undo("a2", "bob")
    assert desk.actions() == dict.fromkeys(TRIO, "flag")


def test_answer_for_one_post_leaves_its_campaign_and_outlasts_answers_on_that(desk, send_trio):
    send_trio(desk, 0.9)
    desk.answer("a1", answer={"scope": "post", "note": "Showed the invoice"}, scam=False)
    assert desk.actions() == {"a0": "flag", "a1": "pass", "a2": "flag"}
    desk.answer("a0", "bob", scam=True)
    assert desk.actions() == {"a0": "flag", "a1": "pass", "a2": "flag"}


def test_overturning_a_rule_passes_only_that_post(open_desk, parcel):
    desk = open_desk(policy={"block_domains": ["post-help.top"]})
    desk.post(*((f"r{n}", parcel(n)) for n in range(5)))
    desk.answer("r3", scam=False)
    desk.post(("r5", parcel(5)))
    assert desk.actions() == {f"r{n}": "pass" if n == 3 else "flag" for n in range(6)}


def test_clearing_a_short_link_leaves_the_same_text_with_another(desk):
    text = "0.9 DHL: import duty is due on your parcel. Pay it at bit.ly/{}"
    desk.post(("notice", text.format("DHLduty")), ("phish", text.format("3xK9z")))
    desk.answer("notice", scam=False)
    desk.catch_up()
    desk.post(("unsure", text.format("3xK9z").replace("0.9", "0.5")))
    assert desk.actions() == {"notice": "pass", "phish": "flag", "unsure": "review"}


def test_no_passes_later_unsure_posts_and_lifts_no_later_flag(desk, parcel):
    desk.post(("first", parcel()))
    desk.answer("first", scam=False)
    desk.catch_up()
    desk.post(("unsure", parcel(1)), ("flag", parcel(2, score=0.9)))
    assert desk.actions() == {"first": "pass", "unsure": "pass", "flag": "flag"}
    assert desk.waiting() == {}


def test_erasing_a_wrongly_labelled_post_ends_its_answer(desk, send_trio, parcel):
    send_trio(desk)
    desk.answer("a0", scam=True)
    desk.catch_up()
    erase(desk.settings, ["a0"])
    desk.catch_up()
    desk.post(("later", parcel(4, score=0.1)))
    actions = desk.actions()
    assert [actions[name] for name in ("a1", "a2", "later")] == ["review", "review", "pass"]


@pytest.mark.parametrize(("score", "action"), [(0.99, "flag"), (0.5, "review")])
def test_cleared_id_sent_again_with_another_text_gets_its_own_verdict(desk, score, action):
    desk.post(("ad", "0.5 Oak table for sale, collection only"))
    desk.answer("ad", scam=False)
    assert desk.actions() == {"ad": "pass"}
    desk.post(("ad", f"{score} Send the deposit by gift card to hold it"))
    assert desk.actions() == {"ad": action}
    desk.answer("ad", "bob", scam=True)
    assert desk.actions() == desk.actions("flagged") == {"ad": "flag"}


def test_redelivery_does_not_escape_the_answer_that_cleared_it(desk, parcel):
    desk.post(("a", parcel(score=0.9)))
    desk.answer("a", scam=False)
    desk.catch_up()
    desk.post(("a", parcel(score=0.9)))
    assert desk.actions() == desk.actions("flagged") == {"a": "pass"}


def test_source_in_shadow_mode_is_never_flagged(open_desk, parcel):
    desk = open_desk(policy={"sources": {"sms": {"shadow": True}}})
    desk.post({"id": "a", "text": parcel(), "source": "sms"})
    desk.answer("a", scam=True)
    desk.catch_up()
    desk.post({"id": "b", "text": parcel(1), "source": "sms"}, ("c", parcel(2)))
    found = {
        name: (one["action"], one.get("shadow"), one.get("source"))
        for name, one in desk.standing().items()
    }
    assert found == dict.fromkeys("ab", ("pass", "flag", "sms")) | {"c": ("flag", None, None)}


def test_answer_on_a_detector_that_does_not_act_settles_nothing(desk, send_trio):
    send_trio(desk)
    desk.answer("a0", sarcasm=False)
    assert desk.waiting() == {"a0": 3}
    assert len(desk.read("verdicts")) == 3


def test_any_post_can_be_labelled_and_only_a_flag_reaches_the_queues(desk):
    posts = [
        {"id": "missed", "text": "Send me the gift cards", "revision": 3, "labels": {"scam": True}},
        {"id": "fine", "text": "See you at lunch", "labels": {"scam": False}},
        {"text": "Tried in the console", "labels": {"scam": True}},
    ]
    desk.labels.give(posts, "ann")
    desk.labels.restore([{"id": "old", "text": "From a file", "labels": {"scam": True}}], "ann")
    desk.catch_up()
    desk.post(("copy", "From a file"))
    assert desk.actions() == {"missed": "flag", "fine": "pass", "copy": "pass"}
    (queued,) = desk.read("flagged")
    assert (queued["revision"], queued["post"]["text"]) == (3, posts[0]["text"])
    assert "scam" in queued["scores"]
    desk.labels.undo("missed", "ann")
    assert desk.actions("flagged") == {"missed": "pass"}


@pytest.mark.parametrize("written", [0, 1, 2])
def test_feeder_that_dies_while_it_publishes_is_healed_by_the_next(
    desk, send_trio, monkeypatch, written
):
    def publish_some(*records):
        if len(calls) < written:
            publish(*records)
        calls.append(records)
        if len(calls) >= written:
            raise SystemError

    send_trio(desk)
    desk.answer("a0", scam=True)
    publish, calls = desk.services.broker.publish, []
    with monkeypatch.context() as patch, pytest.raises(SystemError):
        patch.setattr(desk.services.broker, "publish", publish_some)
        desk.catch_up()
    desk.restart()
    assert desk.actions() == desk.actions("flagged") == dict.fromkeys(TRIO, "flag")
    assert desk.waiting() == {}


def test_imported_label_does_not_keep_its_post_from_being_settled(desk):
    text = "0.5 เรียนคุณ{}พัสดุของท่านถูกกักไว้กรุณาชำระค่าธรรมเนียมที่ https://th-post.cc/a"
    second = {"id": "b", "text": text.format("วิภาวดี"), "labels": {"scam": True}}
    desk.labels.restore([second], "ann")
    desk.post(("a", text.format("สมชาย")), ("b", second["text"]))
    assert desk.waiting() == {"a": 2}
    desk.labels.give_one(second, "bob")
    assert desk.actions() == {"a": "flag", "b": "flag"}


@pytest.mark.parametrize("score", [0.02, 0.5, 0.95])
def test_a_report_that_quotes_a_post_loosely_lifts_no_moderators_flag(desk, parcel, score):
    desk.post(("a", parcel(score=score)))
    desk.catch_up()
    desk.labels.give_one({"id": "a", "text": parcel(score=score), "labels": {"scam": True}}, "ann")
    desk.catch_up()
    time.sleep(0.005)
    desk.pool.report(desk.verdict("a", "0.02 Hi Anna, your parcel is…", "pass"))
    assert desk.actions() == {"a": "flag"}
    assert desk.waiting() == {}
    desk.wipe_store()
    assert desk.actions() == {"a": "flag"}
