import asyncio
from base64 import b64decode

from feedsift.connectors.changes import Change
from feedsift.connectors.health import Health
from feedsift.connectors.outbox import MAX_BYTES, Outbox
from feedsift.health.presence import Presence
from feedsift.transport.kafka import PRIVATE_PROPERTIES


def with_outbox(settings, work):
    async def run():
        async with Outbox(settings, Health(Presence(settings, "connect:test"))) as outbox:
            await work(outbox)
            await outbox.delivered()

    asyncio.run(run())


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
    given = []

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
        hidden.rename(known)
        await giving

    with_outbox(settings, work)
    assert {key for key, _ in stored(settings)} == set(given)
    assert len(given) == 200
