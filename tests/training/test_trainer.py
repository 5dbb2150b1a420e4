"""The trainer on real Kafka and Redis."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import pytest

from feedsift.errors import FeedsiftError
from feedsift.health.presence import Presence, roster
from feedsift.models.architectures import architecture
from feedsift.models.bundle import Bundle
from feedsift.models.interface import Training
from feedsift.registry.publishing import Registry, read_pointer
from feedsift.review.answering import Labels
from feedsift.review.erasure import erase
from feedsift.review.pool import Pool
from feedsift.settings.policy import Policy
from feedsift.training.anchors import built_in
from feedsift.training.trainer import Trainer, run_trainer
from feedsift.transport.kafka import admin, consumer, producer
from feedsift.transport.redis import connect_redis
from feedsift.transport.topics import ensure_topics
from harness.campaigns import MISSED, WORDS, chatter, variants
from harness.nudged import nudged, starter
from tests.review.desk import Desk


@pytest.fixture
def registry(settings):
    with Registry(settings) as opened:
        yield opened


@pytest.fixture
def labels(settings):
    with Labels(settings) as opened:
        yield opened


@pytest.fixture
def desk_on_sqlite(settings):
    with closing(Desk(settings)) as desk:
        yield desk


@contextmanager
def trainer(settings, **changes):
    limits = settings.trainer.model_copy(update={"poll_seconds": 0.05, **changes})
    stop = threading.Event()
    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(run_trainer, settings.model_copy(update={"trainer": limits}), stop)
        try:
            yield
        finally:
            stop.set()
        run.result()


def say(labels, name, texts, answer=True, by="ana"):
    posts = [
        {"id": f"{name}-{number}", "text": text, "labels": {"scam": answer}}
        for number, text in enumerate(texts)
    ]
    assert not any(isinstance(result, Exception) for result in labels.give(posts, by))


def catches(registry, template):
    """Whether the version that workers are told to serve flags later variants."""
    serving = registry.state().serving
    model = registry.load(serving, "cpu").fast if serving else starter().fast
    return model.score(variants(template, 10, seed=7))[:, model.detectors.index("scam")].min() > 0.8


def learnt(registry):
    head = registry.state().head
    return head.labels.count if head else 0


def test_a_missed_campaign_comes_first_is_labelled_and_is_then_flagged(
    settings, environment, labels, spawn, eventually
):
    def send(name, texts):
        with producer(settings) as writer:
            for number, text in enumerate(texts):
                post = {"id": f"{name}-{number}", "text": text, "author": f"{name}-{number}"}
                writer.send(settings.topic("posts"), json.dumps(post).encode())

    def verdicts(name, count):
        for records in reader.poll(200).values():
            heard.extend(json.loads(record.value) for record in records)
        own = {one["id"]: one for one in reversed(heard) if one["id"].startswith(name)}
        return list(own.values()) if len(own) == count else None

    heard, everything = [], {"FEEDSIFT_SAMPLING__RATE": "1"}
    spawn("worker", env=environment | everything)
    first_trainer = spawn("trainer")
    with consumer(settings) as reader, Pool(settings) as pool:
        reader.subscribe([settings.topic("verdicts")])
        send("chat", chatter(200))
        send("early", variants(MISSED[0], 40))
        early = eventually(lambda: verdicts("early", 40))
        assert not any(verdict["action"] == "flag" for verdict in early)
        eventually(lambda: any("allotment" in one.verdict["post"]["text"] for one in pool.peek(1)))

        first_trainer.kill()
        spawn("trainer")
        (leased,) = pool.lease("ana")
        labels.give_one({**leased.verdict["post"], "labels": {"scam": True}}, "ana")
        say(labels, "more", variants(MISSED[0], 4, seed=1))
        eventually(lambda: (model := read_pointer(settings).model) and model.labels.count == 5)
        version = read_pointer(settings).model.version
        eventually(
            lambda: ("worker", version) in {(one.part, one.model) for one in roster(settings)}
        )

        send("late", variants(MISSED[0], 40, seed=2))
        send("talk", chatter(100, seed=1))
        late, talk = (
            eventually(lambda n=n, c=c: verdicts(n, c)) for n, c in (("late", 40), ("talk", 100))
        )
    assert {(verdict["action"], verdict["model"]) for verdict in late} == {("flag", version)}
    assert min(verdict["scores"]["scam"] for verdict in late) > 0.8
    assert not any(verdict["action"] == "flag" for verdict in talk)


def test_undo_and_erasure_bring_back_the_base(settings, registry, labels, eventually):
    with trainer(settings):
        say(labels, "a", variants(MISSED[0], 3))
        say(labels, "b", variants(MISSED[1], 3), by="bo")
        eventually(lambda: catches(registry, MISSED[0]) and catches(registry, MISSED[1]))
        labels.undo_all("bo", "admin")
        eventually(lambda: not catches(registry, MISSED[1]))
        assert catches(registry, MISSED[0])
        erase(settings, post_ids=["a-0", "a-1", "a-2"])
        eventually(lambda: registry.state().live == starter().version)


def test_a_version_says_whose_answers_it_added_and_stores_only_its_difference(
    settings, registry, labels, eventually
):
    with trainer(settings):
        say(labels, "a", variants(MISSED[0], 3))
        eventually(lambda: learnt(registry) == 3)
        say(labels, "b", variants(MISSED[1], 4), by="bo")
        eventually(lambda: learnt(registry) == 7)
    newest, earlier, base = registry.state().served()
    assert (newest.added, earlier.added) == ({"bo": 4}, {"ana": 3})
    own = [name for name, key in newest.files.items() if key not in base.files.values()]
    assert sum(newest.sizes[name] for name in own) < sum(base.sizes.values()) / 100


def test_a_slip_comes_back_to_another_moderator(
    settings, registry, labels, desk_on_sqlite, eventually
):
    desk, text = (
        desk_on_sqlite,
        "Your parcel is on hold. Pay the fee at http://redeliver-parcel.top",
    )
    desk.send(desk.verdict("slip", text, "flag", None), topic="flagged")
    desk.answer("slip", scam=False)
    say(labels, "others", [text.replace("redeliver", word) for word in WORDS[:8]], by="cy")
    with trainer(settings, period_seconds=0.2):
        (item,) = eventually(desk.pool.peek)
        assert (item.verdict["id"], item.why, desk.pool.lease("ann")) == ("slip", "recheck", [])


def test_a_detector_that_an_applied_policy_names_is_learnt_with_no_restart(
    settings, registry, labels, eventually
):
    posts = [{"text": text, "labels": {"choir": True}} for text in variants(MISSED[1], 3)]
    with trainer(settings):
        assert isinstance(labels.give(posts, "ana")[0], FeedsiftError)
        with Registry(settings.model_copy(update={"detectors": ("choir",)})) as declaring:
            declaring.apply_policy(Policy(thresholds={"choir": {"flag": 0.9}}))
        labels.give(posts, "ana")
        eventually(lambda: "choir" in registry.state().detectors)


def test_a_hold_outlasts_new_labels_and_a_wiped_redis(settings, registry, labels, eventually):
    with trainer(settings):
        say(labels, "a", variants(MISSED[0], 3))
        eventually(lambda: catches(registry, MISSED[0]))
        registry.rollback()
        say(labels, "b", variants(MISSED[1], 3))
        eventually(lambda: learnt(registry) == 6)
        stored = registry.redis.names()
        with connect_redis(settings) as redis:
            redis.delete(*redis.keys(f"{settings.prefix}:*"))
        eventually(lambda: registry.redis.names() == stored)
        assert read_pointer(settings).model.version == starter().version
        registry.resume()
        assert catches(registry, MISSED[1])


def test_labels_carry_over_to_a_published_base(settings, registry, labels, eventually):
    with trainer(settings):
        say(labels, "a", variants(MISSED[0], 3))
        eventually(lambda: catches(registry, MISSED[0]))
        registry.publish(nudged(1))
        eventually(lambda: catches(registry, MISSED[0]))
        assert registry.state().base == nudged(1).version


def test_a_refusal_is_recorded_blocks_nothing_and_can_be_overruled(
    settings, registry, labels, eventually
):
    honest = [post.text for post in built_in() if post.labels["scam"] is False]
    say(labels, "hostile", honest[:500], by="mallory")
    with trainer(settings):
        (refused,) = eventually(
            lambda: [v for v in registry.state().versions if v.gate == "refused"]
        )
        assert "ordinary traffic" in {one.check for one in refused.findings if not one.passed}
        say(labels, "a", variants(MISSED[0], 3))
        eventually(lambda: catches(registry, MISSED[0]))
        assert learnt(registry) == 3
        registry.promote(refused.version)
        eventually(lambda: learnt(registry) == 503)


def test_labels_on_a_topic_that_was_made_anew_are_judged_too(settings, registry, eventually):
    honest = [post.text for post in built_in() if post.labels["scam"] is False]
    with trainer(settings), Labels(settings) as labels:
        say(labels, "fair", honest[500:1100], False)
        eventually(lambda: learnt(registry) == 600)
    with admin(settings) as kafka:
        kafka.delete_topics([settings.topic("labels")])
        eventually(lambda: settings.topic("labels") not in kafka.list_topics())
    ensure_topics(settings)
    with Labels(settings) as labels:
        say(labels, "hostile", honest[:500], by="mallory")
    with trainer(settings):
        eventually(lambda: any(one.gate == "refused" for one in registry.state().versions))
        assert learnt(registry) != 500


def test_manual_promotion_waits_for_a_person_but_an_undo_does_not(
    settings, registry, labels, eventually
):
    with trainer(settings, promotion="manual"):
        say(labels, "a", variants(MISSED[0], 3))
        (waiting,) = eventually(
            lambda: [v for v in registry.state().versions if v.gate == "waiting"]
        )
        assert registry.state().live == starter().version
        registry.promote(waiting.version)
        assert catches(registry, MISSED[0])
        labels.undo_all("ana", "admin")
        eventually(lambda: registry.state().live == starter().version)


def test_one_trainer_leads_and_the_spare_takes_over(settings, registry, labels, eventually):
    def leading():
        return sorted(one.details.get("leading", False) for one in roster(settings) if one.ready)

    with ExitStack() as first:
        first.enter_context(trainer(settings))
        eventually(lambda: leading() == [True])
        assert roster(settings)[0].details["device"] == "cpu"
        with trainer(settings):
            eventually(lambda: leading() == [False, True])
            first.close()
            say(labels, "a", variants(MISSED[0], 3))
            eventually(lambda: catches(registry, MISSED[0]))


def test_the_deep_model_is_retrained_and_dropped_again_when_a_label_goes(
    settings, registry, labels, eventually
):
    posts = [post.labelled_post() for post in built_in()[::10]]
    deep = architecture("cnn").train(posts, Training(epochs=1, options={"vectors": "off"}))
    base = Bundle.of(starter().fast, deep)
    registry.publish(base)

    def deep_files(version):
        return {name: digest for name, digest in version.files.items() if name.startswith("deep/")}

    original = deep_files(registry.state().head)
    say(labels, "a", variants(MISSED[0], 30))
    say(labels, "chat", chatter(30), False)
    with trainer(settings, deep_period_seconds=0.1, period_seconds=0.5):
        eventually(lambda: registry.state().head.deep_labels, timeout=240)  # it yields the CPU
        assert deep_files(registry.state().head) != original
        assert catches(registry, MISSED[0])
        erase(settings, post_ids=[f"chat-{number}" for number in range(20)])
        eventually(lambda: deep_files(registry.state().head) == original)
        assert catches(registry, MISSED[0])


@pytest.mark.slow
def test_learning_goes_on_after_kafka_and_redis_have_been_down(own_stack, eventually):
    settings = own_stack.settings

    def is_troubled():
        return any(part.details.get("trouble") for part in roster(settings))

    with trainer(settings):
        with Labels(settings) as labels, Registry(settings) as registry:
            say(labels, "a", variants(MISSED[0], 3))
            eventually(lambda: catches(registry, MISSED[0]))
        own_stack.kafka.kill()
        eventually(is_troubled)
        own_stack.redis.kill()
        own_stack.kafka.start()
        own_stack.redis.start()
        with Labels(settings) as labels, Registry(settings) as registry:
            say(labels, "b", variants(MISSED[1], 3))
            eventually(lambda: learnt(registry) == 6)
            eventually(lambda: read_pointer(settings).model == registry.state().head)


def test_the_pool_is_ranked_again_only_when_it_has_changed(settings, desk_on_sqlite, monkeypatch):
    desk, rankings = desk_on_sqlite, []
    monkeypatch.setattr("feedsift.training.trainer.UPKEEP_SECONDS", 0)
    monkeypatch.setattr("feedsift.training.rounds.FIRST_PAUSE_SECONDS", 600)
    monkeypatch.setattr("feedsift.training.trainer.rank_pool", lambda *_: rankings.append(1))
    with Presence(settings, "trainer") as presence, closing(Trainer(settings, presence)) as leader:
        for _ in range(3):
            leader.lead()
        assert len(rankings) == 1
        desk.send(desk.verdict("new", "Is this a scam?"))
        desk.catch_up()
        leader.lead()
        assert len(rankings) == 2
