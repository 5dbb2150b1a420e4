import json
import time

import pytest

from feedsift.operations.rescore import ERASED, MODERATED, UNSERVED, rescore
from feedsift.operations.shadow_rules import Effect
from feedsift.registry.lists import Lists
from feedsift.registry.publishing import Registry
from feedsift.review.answering import Labels
from feedsift.review.erasure import erase
from feedsift.schema import precedence
from feedsift.settings.policy import Policy
from feedsift.settings.stream import Input
from feedsift.transport.kafka import admin, producer
from tests.streams.client import CHAT, SCAM, post, read, send, standing


def said(name, action, by="model", revision=0, at=1, **more):
    fields = {"id": name, "revision": revision, "action": action, "by": by, "at": at}
    return json.dumps(fields | {"scores": {}, "model": "bad"} | more).encode()


def emitted(settings, role):
    records = [one for one in read(settings, role) if one["model"] != "bad"]
    return sorted((one["id"], one["action"]) for one in records)


def test_only_changes_are_emitted_once_and_a_dry_run_emits_nothing(settings):
    send(settings, [post(1), post(2, SCAM), post(3), post(4, SCAM), post(2, SCAM), b"{", post(5)])
    earlier = [("p1", "flag"), ("p2", "pass"), ("p3", "pass"), ("p4", "flag")]
    send(settings, [said(*each) for each in earlier], settings.topic("verdicts"))
    planned = rescore(settings, 0, dry_run=True)
    assert (planned.posts, planned.kept) == (6, {UNSERVED: 1})
    assert planned.changes == {"flag to pass": 1, "pass to flag": 1}
    assert emitted(settings, "verdicts") == emitted(settings, "flagged") == []
    assert [rescore(settings, 0).changed for _ in range(2)] == [2, 0]
    changes = [("p1", "pass"), ("p2", "flag")]
    assert emitted(settings, "verdicts") == emitted(settings, "flagged") == changes
    assert {one["post"]["text"] for one in read(settings, "flagged")} == {CHAT, SCAM}


def test_moderators_erasures_deletions_and_edits_are_respected(settings):
    send(settings, [post(number, SCAM) for number in range(1, 7)] + [post(5, revision=1)])
    earlier = [said(f"p{number}", "pass", at=9) for number in range(1, 7)]
    earlier += [said("p1", "pass", by="moderator"), said("p5", "pass", revision=1)]
    send(settings, earlier, settings.topic("verdicts"))
    with Labels(settings) as labels:  # no trainer has made this one a verdict yet
        labels.give_one({"id": "p2", "text": SCAM, "labels": {"scam": False}}, "ana")
    erase(settings, post_ids=["p3"])
    with producer(settings) as kafka:
        kafka.send(settings.topic("review"), None, key=b"p4").get()
    assert rescore(settings, 0).kept == {MODERATED: 2, ERASED: 2}
    assert emitted(settings, "verdicts") == emitted(settings, "flagged") == [("p6", "flag")]


def test_an_input_has_its_shape_and_the_workers_ids_from_the_time_given(settings):
    own, now = f"{settings.prefix}.own", time.time_ns() // 1_000_000
    with admin(settings) as kafka:
        kafka.create_topics({own: {"num_partitions": 1}}, wait_for_metadata=True)
    records = [({"body": SCAM}, now - 9000), ({"body": SCAM}, now), ({"body": SCAM, "id": 7}, now)]
    with producer(settings) as kafka:
        for fields, at in records:
            kafka.send(own, json.dumps(fields).encode(), timestamp_ms=at).get()
    names = [f"{own}:0:0", f"{own}:0:1", "x-7"]
    send(settings, [said(name, "pass") for name in names], settings.topic("verdicts"))
    entry = Input(topic=own, id_prefix="x-", fields={"text": "body"})
    rescore(settings.model_copy(update={"inputs": (entry,)}), now - 1000)
    assert emitted(settings, "flagged") == [(name, "flag") for name in sorted(names[1:])]


def test_a_flag_that_becomes_unsure_leaves_the_queues_and_goes_to_review(settings):
    send(settings, [post(1, SCAM)])
    send(settings, [said("p1", "flag")], settings.topic("verdicts"))
    policy = Policy(thresholds={"scam": {"review": 0.3}})
    rescore(settings.model_copy(update={"policy": policy}), 0)
    (taken_back,), (unsure,) = read(settings, "flagged"), read(settings, "review")
    assert (taken_back["action"], unsure["why"]) == ("pass", "unsure")
    assert max(taken_back, unsure, key=precedence)["action"] == "review"


def test_a_list_is_applied_and_a_dry_run_counts_what_each_shadow_rule_would_change(settings):
    texts = [CHAT, CHAT, CHAT, SCAM, f"{CHAT} sandwich.example"]
    posts = [post(number, text, price=100 * number) for number, text in enumerate(texts, 1)]
    send(settings, [*posts, posts[1]])
    earlier = [said("p1", "pass"), said("p2", "pass"), said("p3", "pass", "moderator")]
    send(settings, [*earlier, said("p4", "flag"), said("p5", "pass")], settings.topic("verdicts"))
    rules = [
        {"name": "dear", "when": "price > 100", "action": "flag", "shadow": True},
        {"name": "never", "when": "price < 0", "action": "review", "shadow": True},
    ]
    with Registry(settings) as registry:
        registry.apply_policy(Policy(rules=rules))
        Lists(registry).replace("bad", ["domain:sandwich.example"], "flag")
    effects = rescore(settings, 0, dry_run=True).shadow_rules
    assert effects == {"dear": Effect(3, {"pass to flag": 1}, ["p2"]), "never": Effect(0, {}, [])}
    rescore(settings, 0)
    assert emitted(settings, "verdicts") == [("p5", "flag")]


def test_of_two_texts_under_one_id_the_later_one_speaks(settings):
    with producer(settings) as kafka:
        for text in (SCAM, CHAT):
            kafka.send(settings.topic("posts"), post(1, text), partition=0).get()
    send(settings, [said("p1", "flag"), said("p1", "pass", at=2)], settings.topic("verdicts"))
    assert rescore(settings, 0).changed == 0


def test_a_deleted_accounts_posts_are_not_flagged(settings):
    send(settings, [post(1, SCAM, author="ann"), post(2, SCAM, author="bob")])
    send(settings, [said("p1", "pass"), said("p2", "pass")], settings.topic("verdicts"))
    with producer(settings) as kafka:
        kafka.send(settings.topic("review"), None, key=b"author:ann").get()
    assert rescore(settings, 0).kept == {ERASED: 1}
    assert emitted(settings, "flagged") == [("p2", "flag")]


def test_a_verdict_whose_answer_was_undone_may_change_and_a_moderators_may_not(settings):
    send(settings, [post(1, SCAM), post(2, SCAM)])
    earlier = [said("p1", "pass", "moderator", undone=True), said("p2", "pass", "moderator")]
    send(settings, earlier, settings.topic("verdicts"))
    assert [rescore(settings, 0).changed for _ in range(2)] == [1, 0]
    found = standing(settings)
    assert (found["p1"]["action"], found["p1"]["undone"]) == ("flag", True)
    assert found["p2"]["action"] == "pass"
    assert emitted(settings, "flagged") == [("p1", "flag")]


@pytest.mark.parametrize("open_desk", ["sqlite"], indirect=True)
def test_an_answer_for_a_campaign_decides_its_posts(desk, settings):
    label = desk.labels.give_one({"id": "first", "text": CHAT, "labels": {"scam": True}}, "ann")
    desk.catch_up()
    send(settings, [post(1), post(2, "thanks for the lovely dinner last night, mum")])
    send(settings, [said("p1", "pass"), said("p2", "pass")], settings.topic("verdicts"))
    assert rescore(settings, 0).changes == {"pass to flag": 1}
    verdict = desk.standing("flagged")["p1"]
    assert (verdict["by"], verdict["answer"]) == ("moderator", label.answers[0].id)
    assert verdict["model_action"] == "pass"


@pytest.mark.parametrize("open_desk", ["sqlite"], indirect=True)
def test_an_unsure_post_that_now_passes_leaves_the_pool(desk, settings):
    send(settings, [post(1)])
    for topic in ("review", "verdicts"):
        desk.send(desk.verdict("p1", CHAT), topic=topic)
    assert desk.waiting() == {"p1": 1}
    assert rescore(settings, 0).changes == {"review to pass": 1}
    assert desk.waiting() == {}
