import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from feedsift.settings.stream import Sampling


def singles(desk, count, name="p", **fields):
    texts = (f"Look at https://{name}{number}.com" for number in range(count))
    return [desk.verdict(f"{name}{number}", text, **fields) for number, text in enumerate(texts)]


def test_bursts_then_reports_then_the_strategys_order(desk, parcel):
    desk.send(*singles(desk, 3), *singles(desk, 1, "s", action="pass", why="sample"))
    desk.pool.report(desk.verdict("reported", "Is this one real? a.cc", "pass", None))
    copies = (desk.verdict(f"b{n}", parcel(n), "pass", "sample", f"+{n % 2}") for n in range(6))
    desk.send(*(copy | {"sample_probability": 1} for copy in copies))
    desk.catch_up()
    named = {verdict["id"]: campaign for campaign, verdict in desk.pool.candidates(100)}
    desk.pool.rerank({named["p0"]: 0.2, named["p1"]: 1.0, named["p2"]: 0.5})
    items = desk.pool.peek()
    assert [item.verdict["id"] for item in items] == ["b0", "reported", "p1", "p2", "p0", "s0"]
    assert [item.why for item in items] == ["burst", "report", *["unsure"] * 3, "sample"]
    burst = items[0]
    assert (burst.count, burst.senders, burst.domains) == (6, ["+0", "+1"], ["post-help.top"])
    assert burst.variants == [parcel(number) for number in range(1, 6)]
    assert desk.pool.peek(1, offset=2)[0].verdict["id"] == "p1"
    assert len(desk.pool.sample(99)) == 7
    assert desk.labels.count() == 0
    assert desk.lookup.cases("+0") == []  # a burst gives no way to read a sender's passed posts


def test_twenty_moderators_never_share_an_item_and_lose_no_label(desk):
    desk.send(*singles(desk, 60), *singles(desk, 10, "s", action="pass", why="sample"))
    desk.catch_up()

    def work(moderator):
        done = []
        while items := desk.pool.lease(moderator, 2):
            answers = [item.verdict["post"] | {"labels": {"scam": False}} for item in items]
            done += desk.labels.give(answers, moderator)
        return done

    with ThreadPoolExecutor(20) as threads:
        done = [one.id for each in threads.map(work, map("m{}".format, range(20))) for one in each]
    assert len(done) == len(set(done)) == desk.labels.count() == 70
    assert desk.pool.peek() == []
    assert [(one.why, one.action) for one in desk.labels.sampled()] == [("sample", "pass")] * 10


def test_sample_gets_a_steady_share_of_leases(desk):
    desk.send(*singles(desk, 40), *singles(desk, 10, "s", action="pass", why="sample"))
    desk.catch_up()
    assert [item.why for item in desk.pool.lease("ann", 30)].count("sample") == 3


def test_lease_can_be_released_or_skipped_and_it_expires(desk, open_desk, eventually):
    desk.send(*singles(desk, 1))
    desk.catch_up()
    (item,) = desk.pool.lease("ann lee")
    assert desk.pool.peek()[0].leased_by == "ann lee"
    assert not desk.pool.release(item.campaign, "bob")
    assert desk.pool.lease("bob") == desk.pool.renew([item.campaign], "bob") == []
    assert not desk.pool.reclaim(item.campaign, "bob", "unsure")
    assert desk.pool.renew([item.campaign, "other"], "ann lee") == [item.campaign]
    assert desk.pool.skip(item.campaign, "ann lee")
    assert desk.pool.lease("ann lee") == []
    assert open_desk(lease_seconds=0.05).pool.lease("bob")
    assert eventually(lambda: desk.pool.lease("cy"))[0].campaign == item.campaign


@pytest.mark.parametrize(
    ("setting", "counted_as"), [("pool_size", "full"), ("review_per_day", "over_budget")]
)
def test_pool_keeps_the_most_useful_and_counts_the_rest(open_desk, setting, counted_as):
    desk = open_desk(**{setting: 20})
    for name, fields in {
        "best": {},
        "sample": {"action": "pass", "why": "sample"},
        "poor": {"scores": {"scam": 0.79}},
    }.items():
        desk.send(*singles(desk, 15, name, **fields))
        desk.catch_up()
    kept = [name.rstrip("0123456789") for name in desk.waiting()]
    assert kept == ["best"] * 15 + ["poor"] * 3 + ["sample"] * 2
    stats = desk.pool.stats()
    assert (stats.posts, stats.campaigns, stats.dropped[counted_as]) == (20, 20, 25)
    assert (stats.oldest_seconds > 0) == (setting == "pool_size")  # which alerts go by


def test_a_report_is_never_over_the_budget(open_desk):
    desk = open_desk(review_per_day=2)
    desk.pool.report(*singles(desk, 5, action="pass"))
    assert len(desk.waiting()) == 5


def test_posts_expire(open_desk):
    desk = open_desk(keep_hours=1)
    desk.send(*singles(desk, 1, at=int(time.time() * 1000) - 1000))
    desk.send(*singles(desk, 1, "old", at=int(time.time() * 1000) - 3_700_000))
    assert desk.waiting() == {"p0": 1}
    later = open_desk(keep_hours=1 / 3600)
    assert later.waiting() == {}
    assert (later.pool.stats().dropped["expired"], later.lookup.cases("p0")) == (1, [])


def test_people_see_one_passed_post_in_a_hundred_however_quiet_the_feed(open_desk):
    desk = open_desk(sampling=Sampling())
    posts = [(f"p{n}", f"0.01 The plan is at plan{n}.org") for n in range(250)]
    for start in range(0, 250, 10):
        desk.post(*posts[start : start + 10])
    shown = desk.waiting()
    assert (len(shown), len(desk.pool.sample(1000))) == (2, 250)
    ids = [name for name, _ in posts]
    assert desk.labels.posts(ids).keys() == shown.keys()
    assert {case.id for name in ids[::5] for case in desk.lookup.cases(name)} <= shown.keys()


@pytest.mark.parametrize("revision", [0, 1])
def test_reporting_a_private_posts_id_does_not_reveal_its_text(desk, revision):
    fields = {"sample_probability": 1, "revision": revision, "at": int(time.time() * 1000) - 50}
    desk.send(desk.verdict("dm", "Our secret", "pass", "sample", **fields))
    desk.pool.report(desk.verdict("dm", "x", "pass"))
    desk.catch_up()
    assert "secret" not in repr((desk.pool.peek(), desk.labels.posts(["dm"])))


@pytest.mark.parametrize(("second", "action"), [(True, "flag"), (False, "pass")])
def test_a_second_opinion_is_asked_once_of_a_colleague_and_then_stands(
    desk, parcel, second, action
):
    desk.post(("a", parcel(0, score=0.95)), ("b", parcel(1, score=0.95)))
    desk.answer("a", scam=False)
    desk.catch_up()
    desk.pool.recheck(["a", "unknown"])
    assert desk.actions() == {"a": "pass", "b": "pass"}
    desk.wipe_store()
    assert desk.waiting() == {"a": 1}
    assert [item.why for item in desk.pool.lease("bob")] == ["recheck"]
    desk.answer("a", "bob", scam=second)
    desk.catch_up()
    desk.pool.recheck(["a"])
    assert (desk.actions(), desk.waiting()) == ({"a": action, "b": action}, {})


@pytest.mark.parametrize(("scam", "waiting"), [(True, {}), (False, {"a": 1})])
def test_a_report_that_brings_a_link_card_lifts_no_flag_but_reopens_a_pass(desk, scam, waiting):
    desk.post(("a", "0.5 See a.cc"))
    desk.answer("a", scam=scam)
    desk.catch_up()
    desk.pool.report(desk.verdict("a", "0.5 See a.cc\n¶ Win a phone today", "pass"))
    assert desk.waiting() == waiting
    assert desk.actions() == {"a": "flag" if scam else "pass"}
