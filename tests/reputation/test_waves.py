import pytest

from feedsift.labels.submissions import Given
from feedsift.reputation import past_posts, rereading
from feedsift.review import entities
from feedsift.review.answering import Conflict
from feedsift.review.entity_answers import Unconfirmed
from feedsift.review.erasure import erase
from tests.reputation.desk import ring, sender

RING = "domain:prize-desk.top"
on_sqlite = pytest.mark.parametrize("open_desk", ["sqlite"], indirect=True)


def ids(*groups):
    return {post["id"] for group in groups for post in group}


def test_a_ring_is_one_item_and_one_answer_flags_its_past_and_later_posts(desk):
    desk.warm_up()
    desk.post(*ring(), {"id": "unsure", "text": "0.5 something else"})
    assert desk.open_waves() == {RING: 40}
    assert desk.flagged() == set()
    wave, other = desk.pool.lease("ann", 5)
    assert (wave.why, wave.entity, other.why) == ("wave", RING, "unsure")
    assert wave.counts.senders == pytest.approx(40, abs=5)
    assert len(wave.variants) > 1

    desk.block("HTTPS://Prize-Desk.top/")
    assert desk.flagged() == ids(ring())
    assert desk.open_waves() == {}
    later = ring("www.prize-desk.top", size=2, name="later")
    desk.post(*later, {"id": "lookalike", "text": "0.02 see https://my-prize-desk.top"})
    assert desk.flagged() == ids(ring(), later)
    assert desk.actions("flagged").keys() == ids(ring(), later)

    desk.labels.undo(RING, "ann")
    assert desk.flagged() == set()
    assert set(desk.actions("flagged").values()) == {"pass"}
    assert desk.open_waves() == {RING: 42}


@on_sqlite
@pytest.mark.parametrize("gap", [0, 1500])
def test_a_wave_opens_however_many_posts_follow_it(desk, monkeypatch, gap):
    monkeypatch.setattr(rereading, "LARGEST_BLOCK", 2500)
    desk.warm_up()
    desk.gap = gap
    desk.post(*ring(score=0.3), *({"id": f"later{n}", "text": "0.01 hello"} for n in range(4000)))
    assert desk.open_waves().keys() == {RING}


@on_sqlite
@pytest.mark.parametrize("written", ["xn--bcher-kva.top", "bücher.top"])
def test_a_wave_opens_for_a_domain_in_either_spelling(desk, written):
    desk.warm_up()
    desk.post(*ring(written))
    assert desk.open_waves().keys() == {"domain:bücher.top"}


@on_sqlite
def test_a_senders_unsure_posts_wait_as_one_item(desk):
    desk.warm_up()
    unsure, passed = sender(score=0.5, source="ads"), sender(size=9, name="passed", source="ads")
    namesake = sender(size=1, name="namesake", source="chat")
    desk.post(*unsure, *passed, *namesake)
    assert desk.open_waves() == {"sender:ads:mallory": 69}
    assert len(desk.waiting()) == 1
    desk.block("sender:ads:mallory")
    assert desk.flagged() == ids(unsure, passed)
    assert desk.waiting() == {}


@on_sqlite
def test_a_late_answer_reaches_the_posts_before_and_after_its_wave_opened(desk, monkeypatch):
    desk.warm_up()
    desk.post(*ring())
    assert desk.open_waves() == {RING: 40}
    desk.post(*ring(size=5, name="meanwhile"))
    desk.warm_up()
    monkeypatch.setattr(past_posts, "SEARCHED", 1)  # so it finds only what lies at its start
    monkeypatch.setattr(rereading, "FIRST_BLOCK", 40)
    monkeypatch.setattr(rereading, "CLOCK_SKEW_MS", 0)
    desk.block(RING)
    assert desk.flagged() == ids(ring(), ring(size=5, name="meanwhile"))


@on_sqlite
def test_a_no_ends_the_wave_and_lifts_no_flag(desk):
    desk.warm_up()
    sure, unsure = ring(score=0.9, size=1, name="sure"), ring(score=0.5, size=2, name="unsure")
    desk.post(*ring(), *sure, *unsure)
    desk.block(RING, scam=False)
    assert desk.waiting() == {}
    assert [desk.actions()[name] for name in ("sure0", "unsure0")] == ["flag", "pass"]
    desk.post(*ring(name="again"), *ring(score=0.9, size=1, name="late"))
    desk.restart()
    assert desk.open_waves() == {}
    assert desk.flagged() == {"sure0", "late0"}


@on_sqlite
def test_a_banks_notices_pass_while_a_scam_names_its_domain_and_forges_its_sender(desk):
    def notices(name, score=0.01):
        return [post | {"author": "MyBank"} for post in ring("mybank.com", score, 150, name)]

    desk.warm_up(*notices("early"))
    scam = [
        post | {"text": post["text"] + " or mybank.com"} for post in ring("mybank-help.top", 0.35)
    ]
    desk.post(*scam, *notices("forged", 0.39), *notices("honest"))
    assert desk.open_waves() == {"domain:mybank-help.top": 40}
    for entity in ("mybank.com", "sender::MyBank", "bit.ly", "co.uk"):
        with pytest.raises(Unconfirmed):
            desk.block(entity)
    desk.block("mybank-help.top")
    desk.post(*notices("late"))
    assert desk.flagged() == ids(scam)
    desk.block("mybank.com", confirm=True)
    assert desk.flagged() >= ids(notices("early"), notices("late"))


def test_a_block_needs_no_wave_and_outlasts_the_store(desk):
    posts = [{"id": "a", "text": "0.02 ring 07700 900123"}, {"id": "b", "text": "0.02 hello"}]
    desk.post(*posts)
    desk.block("+44 7700 900123")
    assert desk.flagged() == {"a"}
    published = len(desk.read("verdicts"))
    desk.wipe_store()
    assert desk.flagged() == {"a"}
    assert len(desk.read("verdicts")) == published
    desk.post({"id": "c", "text": "0.02 or +44 (0)7700-900-123"})
    assert desk.flagged() == {"a", "c"}


@on_sqlite
def test_an_open_wave_outlasts_the_store(desk):
    desk.warm_up()
    desk.post(*ring())
    assert desk.open_waves() == {RING: 40}
    desk.wipe_store()
    assert desk.open_waves() == {RING: 40}


@on_sqlite
def test_an_answer_on_one_post_outranks_its_entitys(desk):
    desk.post(*ring(size=3))
    desk.block(RING)
    desk.answer("ring1", by="bob", answer={"scope": "post"}, scam=False)
    assert desk.flagged() == {"ring0", "ring2"}
    cases = {case.id: case for case in desk.lookup.cases(RING)}
    assert cases.keys() == {"ring0", "ring1", "ring2"}
    assert [(one.post, one.by) for one in cases["ring0"].answers] == [(RING, "ann")]


@on_sqlite
def test_a_worker_with_a_stale_table_is_corrected(desk):
    desk.watch.catch_up()
    desk.entities.give(RING, {"scam": True}, "ann")
    desk.post(*ring(size=2), stale=True)
    assert desk.flagged() == {"ring0", "ring1"}


@on_sqlite
def test_a_retry_is_one_answer_and_a_colleagues_answer_is_not_overwritten_unseen(desk):
    for _ in range(2):
        label = desk.block(RING, given=Given(id="first"))
    assert len(label.answers) == 1
    with pytest.raises(Conflict):
        desk.block(RING, scam=False, by="bob", given=Given(id="second", seen=None))
    assert desk.entities.profile(RING).labels == {"scam": True}


@on_sqlite
def test_erasing_an_entity_lifts_its_block_and_erasing_an_author_does_not(desk):
    desk.post(*ring(size=2))
    desk.block(RING)
    desk.block("sender::mallory")
    erase(desk.settings, [RING])
    erase(desk.settings, author="mallory")
    desk.catch_up()
    desk.post(*ring(size=1, name="later"), *sender(size=1))
    assert desk.flagged() == {"sent0"}
    assert desk.entities.profile(RING).answers == ()


@on_sqlite
def test_a_block_expires(open_wave_desk, eventually):
    desk = open_wave_desk(keep_hours=0.5 / 3600)
    desk.entities.give(RING, {"scam": True}, "ann")
    assert desk.entities.profile(RING).expires_at
    desk.catch_up()
    eventually(lambda: not desk.entities.profile(RING).labels)
    desk.post(*ring(size=1))
    assert desk.flagged() == set()


@on_sqlite
def test_the_posts_of_a_wave_that_closes_unanswered_wait_by_themselves(desk, monkeypatch):
    desk.warm_up()
    desk.post(*ring(), *ring(score=0.5, size=1, name="unsure"))
    assert desk.open_waves() == {RING: 41}
    monkeypatch.setattr(entities, "WAVE_MS", 0)
    assert desk.waiting() == {"unsure0": 1}


@on_sqlite
def test_waves_stop_at_the_days_cap_though_the_store_lags(open_wave_desk):
    desk = open_wave_desk(waves_per_day=1)
    desk.warm_up()
    for name in ("one", "two"):
        desk.post(*ring(f"{name}.top", name=name))
        while desk.waves.step():
            pass
    assert desk.open_waves() == {"domain:one.top": 40}
    assert "waves_per_day" in desk.waves.state
