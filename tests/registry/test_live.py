import json
import shutil

from msgspec.structs import replace
from pydantic import SecretStr

from feedsift.models.bundle import MANIFEST, Bundle
from feedsift.registry.live import LiveModel
from feedsift.registry.publishing import Registry, read_pointer
from feedsift.registry.versions import checksum, describe_bundle
from feedsift.settings import Settings
from feedsift.settings.policy import Policy
from feedsift.stack.ports import free_port
from feedsift.transport.redis import connect_redis
from harness.nudged import nudged, starter

STRICT = Policy(thresholds={"scam": {"flag": 0.5}}, block_domains={"evil.example"})


def wipe(settings):
    with connect_redis(settings) as redis:
        redis.delete(*redis.keys(f"{settings.prefix}:*"))


def without_redis(settings):
    return settings.model_copy(update={"redis": SecretStr(f"127.0.0.1:{free_port()}")})


def version(live):
    return live.pipeline.bundle.version


def test_with_no_servers_it_serves_the_configured_model_and_policy(tmp_path):
    with LiveModel(Settings(home=tmp_path, policy=STRICT)) as live:
        assert (version(live), live.pipeline.policy) == (starter().version, STRICT)


def test_a_model_and_a_policy_arrive_with_no_restart(elsewhere, registry, eventually):
    with LiveModel(elsewhere) as live:
        before = live.pipeline
        registry.publish(nudged(1))
        eventually(lambda: version(live) == nudged(1).version)
        registry.apply_policy(STRICT)
        eventually(lambda: live.pipeline.policy == STRICT)
        assert (version(live), live.swaps) == (nudged(1).version, 2)
        assert before.bundle.version == starter().version  # a batch in hand keeps its version


def test_with_both_servers_gone_it_starts_on_the_last_good_ones(elsewhere, registry):
    registry.publish(nudged(1))
    registry.apply_policy(STRICT)
    with LiveModel(elsewhere) as live:
        assert version(live) == nudged(1).version
    for address in ("kafka.properties", "redis.url"):
        (elsewhere.home / address).unlink()
    with LiveModel(elsewhere) as live:
        assert (version(live), live.pipeline.policy) == (nudged(1).version, STRICT)
    with LiveModel(elsewhere.model_copy(update={"prefix": "another"})) as live:
        assert version(live) == starter().version


def test_with_redis_down_a_new_worker_asks_kafka(settings, registry):
    registry.publish(nudged(1))
    registry.apply_policy(STRICT)
    with LiveModel(without_redis(settings)) as live:
        assert (version(live), live.pipeline.policy) == (nudged(1).version, STRICT)


def test_a_worker_that_cannot_get_the_live_model_serves_and_says_so(elsewhere, registry):
    registry.publish(nudged(1))
    impatient = elsewhere.trainer.model_copy(update={"model_wait_seconds": 0.3})
    with LiveModel(without_redis(elsewhere).model_copy(update={"trainer": impatient})) as live:
        assert version(live) == starter().version
        assert nudged(1).version in live.refused


def test_a_wiped_redis_gets_model_policy_and_hold_back_from_a_worker(
    settings, elsewhere, registry, eventually
):
    registry.publish(nudged(1))
    registry.publish(nudged(2))
    registry.rollback()
    registry.apply_policy(STRICT)
    shutil.rmtree(settings.home / "models")
    with LiveModel(elsewhere) as running:
        wipe(settings)
        with LiveModel(settings) as new:
            assert (version(new), new.pipeline.policy) == (nudged(1).version, STRICT)
        assert (version(running), running.swaps) == (nudged(1).version, 0)
    assert read_pointer(settings).model.version == nudged(1).version


def test_a_pointer_from_an_old_snapshot_is_put_right(settings, registry, eventually):
    registry.publish(nudged(1))
    old = registry.redis.pointer()
    registry.publish(nudged(2))
    with LiveModel(settings) as live:
        assert registry.redis.flip(registry.redis.pointer(), old)
        eventually(lambda: read_pointer(settings).model.version == nudged(2).version)
        assert live.swaps == 0


def test_a_damaged_model_is_refused_until_a_good_copy_arrives(
    settings, elsewhere, registry, eventually
):
    bundle = nudged(1)
    entry = describe_bundle(bundle)
    epoch = registry.claim()
    registry.add(bundle, entry)
    largest = entry.files[max(bundle.files, key=lambda name: len(bundle.files[name]))]
    with connect_redis(settings) as redis:
        redis.lset(settings.key("models", "file", largest), 0, b"damage")
    with LiveModel(elsewhere) as live:
        registry.advance(epoch, bundle, entry, registry.state())
        assert "damaged" in eventually(lambda: live.refused)
        assert version(live) == starter().version
        registry.sync()
        eventually(lambda: version(live) == bundle.version and live.refused is None)


def test_a_model_that_did_not_fit_in_memory_is_tried_again(
    elsewhere, registry, eventually, monkeypatch
):
    def out_of_memory(*arguments):
        raise MemoryError

    monkeypatch.setattr("feedsift.registry.live.RELOAD_SECONDS", 0.1)
    with LiveModel(elsewhere) as live:
        with monkeypatch.context() as patch:
            patch.setattr(Registry, "load", out_of_memory)
            registry.publish(nudged(1))
            assert eventually(lambda: live.refused) == "MemoryError"
        eventually(lambda: version(live) == nudged(1).version and live.refused is None)


def test_an_incompatible_model_is_refused_and_holds_up_nothing(elsewhere, registry, eventually):
    good = nudged(1)
    manifest = json.dumps(json.loads(good.files[MANIFEST]) | {"format": 99}).encode()
    future = Bundle(good.fast, None, None, {**good.files, MANIFEST: manifest})
    files = good.checksums | {MANIFEST: checksum(manifest)}
    entry = replace(describe_bundle(good), version=future.version, files=files)
    with LiveModel(elsewhere) as live:
        registry.advance(registry.claim(), future, entry, registry.state())
        assert "upgrade feedsift" in eventually(lambda: live.refused)
        registry.apply_policy(STRICT)
        eventually(lambda: live.pipeline.policy == STRICT)
        assert version(live) == starter().version
        registry.publish(nudged(2))
        eventually(lambda: version(live) == nudged(2).version and live.refused is None)
