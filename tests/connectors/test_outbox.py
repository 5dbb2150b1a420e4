import asyncio
from base64 import b64decode

import pytest

from feedsift.connectors.changes import Change
from feedsift.connectors.health import Health
from feedsift.connectors.outbox import MAX_BYTES, Outbox
from feedsift.health.presence import Presence
from feedsift.transport import batch_limits
from feedsift.transport.kafka import PRIVATE_PROPERTIES
from tests.transport.clusters import as_users_own, configure


def with_outbox(settings, work, presence=None):
    presence = presence or Presence(settings, "connect:test")
    health = Health(presence)
    health.connected("testing")

    async def run():
        async with Outbox(settings, health) as outbox:
            await work(outbox)
            await outbox.delivered()

    asyncio.run(run())
    assert presence.details["connected"]


def test_post_that_the_worker_would_refuse_goes_to_dead_and_holds_nothing_up(settings, stored):
    async def work(outbox):
        outbox.put({"id": "huge", "text": "x" * 2_000_000})
        outbox.put({"id": "i" * 2_000_000, "text": "long id"})
        outbox.apply(Change(deleted="d" * 2_000_000))
        outbox.put({"id": "fine", "text": "hello"})

    with_outbox(settings, work)
    assert [key for key, _ in stored(settings)] == ["fine"]
    (_, huge), _ = stored(settings, "dead")
    assert (huge["topic"], huge["truncated"]) == ("connect:test", True)
    assert "the limit is 262,144" in huge["reason"]
    assert b64decode(huge["raw_base64"]).startswith(b'{"id":"huge"')


def test_without_kafka_it_fills_up_and_then_delivers_everything(settings, stored):
    known, hidden = settings.home / PRIVATE_PROPERTIES, settings.home / "hidden"
    known.rename(hidden)
    given, presence = [], Presence(settings, "connect:test")

    async def give(outbox):
        for number in range(200):
            await outbox.wait_for_space()
            outbox.put({"id": str(number), "text": "x" * 100_000})
            given.append(str(number))

    async def work(outbox):
        giving = asyncio.create_task(give(outbox))
        await asyncio.sleep(0.3)
        assert outbox.full
        assert len(given) <= 2 * (MAX_BYTES // 100_000 + 1)
        assert not await outbox.delivered_within(0.1)
        assert "no Kafka is known" in presence.details["state"]
        hidden.rename(known)
        await giving

    with_outbox(settings, work, presence)
    assert {key for key, _ in stored(settings)} == set(given)
    assert len(given) == 200


def limit_topics(settings, limit):
    for role in ("posts", "dead"):
        configure(settings, role, {"max.message.bytes": str(limit)})


def test_posts_wait_while_up_has_closed_their_topic(settings, stored):
    presence = Presence(settings, "connect:test")
    limit_topics(settings, 0)

    async def work(outbox):
        outbox.put({"id": "large", "text": "x" * 200_000})
        while presence.details["connected"]:
            await asyncio.sleep(0.05)
        await asyncio.sleep(2)  # for several refusals
        limit_topics(settings, 1_000_000)

    with_outbox(settings, work, presence)
    assert [key for key, _ in stored(settings)] == ["large"]
    assert stored(settings, "dead") == []


@pytest.mark.parametrize("how", ["from the start", "lowered later", "kept from us"])
def test_batches_posts_and_dead_letters_fit_the_topics_limit(how, settings, stored, monkeypatch):
    ids = set(map(str, range(100)))
    if how == "kept from us":
        settings = as_users_own(settings)
        monkeypatch.setattr(batch_limits, "batch_limit", lambda *topics: 60_000)
        monkeypatch.setattr(batch_limits, "topic_configs", lambda _, names: {names[0]: {}})
    if how != "lowered later":
        limit_topics(settings, 20_000)

    async def work(outbox):
        outbox.put({"id": "first", "text": "hello"})
        await outbox.delivered()
        limit_topics(settings, 20_000)
        while batch_limits.batch_limit(settings, ("posts", "dead")) > 60_000:
            await asyncio.sleep(0.05)
        outbox.put({"id": "large", "text": "x" * 50_000})
        for post_id in ids:
            outbox.put({"id": post_id, "text": "x" * 1000})

    with_outbox(settings, work)
    assert {key for key, _ in stored(settings)} == {"first", *ids}
    [(_, letter)] = stored(settings, "dead")
    assert "max.message.bytes" in letter["reason"]
    assert letter["truncated"]
    assert b64decode(letter["raw_base64"]).startswith(b'{"id":"large"')
