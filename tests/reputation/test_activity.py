from feedsift.review import entity_activity
from tests.reputation.desk import ring

RING = "domain:prize-desk.top"


def activity(desk, entity):
    desk.catch_up()
    return desk.entities.activity(entity, lambda post: post["text"])


def test_a_wave_is_listed_with_its_posts_and_stays_listed_once_it_is_answered(desk):
    desk.warm_up()
    posts = [post | {"text": f"{post['text']} or @prizes"} for post in ring()]
    desk.post(*posts)
    desk.block("other.top", scam=False)
    assert [(one.entity, one.wave) for one in desk.entities.listing(10)] == [
        (RING, True),
        ("domain:other.top", False),
    ]
    found = activity(desk, "https://prize-desk.top")
    (item,) = desk.pool.peek()
    shown_in_review = [item.verdict["post"]["text"], *item.variants]
    assert [one["post"]["text"] for one in found.examples] == shown_in_review
    assert [one.entity for one in found.contacts] == ["handle:@prizes"]
    assert found.senders[0].entity.startswith("sender::ring-account")

    desk.block(RING)
    assert [one.labels for one in desk.entities.listing(10)] == [{"scam": True}, {"scam": False}]
    assert [one.entity for one in desk.entities.listing(10, 1)] == ["domain:other.top"]
    found = activity(desk, RING)
    assert (sum(found.timeline.posts), found.timeline.complete) == (len(posts), True)
    assert {one["action"] for one in found.examples} == {"flag"}


def test_any_entity_has_the_stored_posts_that_name_it_each_in_its_time(desk, monkeypatch):
    def flag(name, host, source, hours):
        verdict = desk.verdict(name, f"Pay at https://{host}/{name}", "flag", None, "kim")
        verdict["post"]["source"], verdict["at"] = source, verdict["at"] - hours * 3_600_000
        return verdict

    flags = [flag("a", "pay.x.top", "sms", 20), flag("b", "pay.x.top", "sms", 0)]
    desk.send(*flags, flag("c", "x.top", "ads", 0), topic="flagged")
    desk.send(desk.verdict("own", "At pay.x.top", "pass", "sample", sample_probability=1))
    for entity in ("pay.x.top", "sender:sms:kim"):
        found = activity(desk, entity)
        assert [one["id"] for one in found.examples] == ["b", "a"]
        since, step = found.timeline.since, found.timeline.step_ms
        bars = [bar for bar, count in enumerate(found.timeline.posts) for _ in range(count)]
        assert bars == [(one["at"] - since) // step for one in flags]
    assert sum(activity(desk, "absent.top").timeline.posts) == 0
    monkeypatch.setattr(entity_activity, "LATEST", 2)
    assert not activity(desk, "x.top").timeline.complete
