import json

import pytest
from msgspec.structs import replace

from feedsift.errors import FeedsiftError
from feedsift.registry import stores
from feedsift.registry.publishing import Registry, read_pointer
from feedsift.registry.versions import Coverage, checksum, describe_bundle
from feedsift.settings.policy import Policy
from feedsift.times import now_ms
from feedsift.transport.control import Control
from feedsift.transport.redis import connect_redis
from harness.nudged import nudged, starter


def refit(registry, epoch, steps, seen=None):
    seen, bundle = seen or registry.state(), nudged(steps)
    entry = replace(describe_bundle(bundle, labels=Coverage(count=steps)), base=seen.base)
    registry.advance(epoch, bundle, entry, seen)
    return bundle.version


def live(settings):
    return read_pointer(settings).model.version


def test_rollbacks_walk_back_to_the_starter_and_hold_until_resumed(settings, registry):
    first, second = nudged(1), nudged(2)
    registry.publish(first)
    registry.publish(second)
    assert live(settings) == second.version
    assert registry.rollback().live == live(settings) == first.version
    assert registry.rollback().live == starter().version
    with pytest.raises(FeedsiftError, match="no earlier version"):
        registry.rollback()

    newest = refit(registry, registry.claim(), 3)
    assert live(settings) == starter().version
    statuses = {one["version"]: one["status"] for one in registry.state().listing()["versions"]}
    assert (statuses[starter().version], statuses[newest]) == ("held", "next")
    assert not registry.resume().held
    assert live(settings) == newest


def test_a_rollback_after_a_publish_returns_to_the_old_base_with_its_labels(registry):
    epoch = registry.claim()
    corrected = refit(registry, epoch, 1)
    registry.publish(nudged(2), (nudged(3), describe_bundle(nudged(3), nudged(2))))
    assert registry.rollback().live == corrected


def test_a_rollback_to_a_time_reaches_past_many_versions(registry):
    epoch = registry.claim()
    good, moment = refit(registry, epoch, 1), now_ms()
    for steps in range(2, 14):
        refit(registry, epoch, steps)
    assert registry.rollback(to=moment).live == good


def test_a_trainer_that_was_replaced_changes_nothing(settings, registry):
    stale = registry.claim()
    seen = registry.state()
    current = refit(registry, registry.claim(), 1)
    refit(registry, stale, 2, seen)
    assert live(settings) == current

    # Even a write that slipped past its own check does not count.
    with Control(settings) as control:
        record = json.loads(control.read()[registry.state().epochs[-1]].value)
        record["head"]["version"] = "stale"
        control.write({stale: json.dumps(record).encode()})
    assert registry.sync().live == current


def test_a_refit_that_a_publish_overtook_does_not_go_live(settings, registry):
    epoch = registry.claim()
    seen = registry.state()
    registry.publish(nudged(1))
    refit(registry, epoch, 2, seen)
    assert live(settings) == registry.state().base == nudged(1).version


def test_another_starter_never_changes_the_base(settings, registry, tmp_path):
    registry.claim()
    nudged(1).save(tmp_path)
    with Registry(settings.model_copy(update={"model": str(tmp_path)})) as upgraded:
        upgraded.claim()
        assert upgraded.state().base == live(settings) == starter().version


def test_promotion_stays_on_the_base_and_names_are_checked(registry):
    old = refit(registry, registry.claim(), 1)
    registry.publish(nudged(2))
    with pytest.raises(FeedsiftError, match=f"rollback {old}"):
        registry.promote(old[:8])
    with pytest.raises(FeedsiftError, match='no version "nonsense"'):
        registry.rollback("nonsense")


def test_old_versions_are_collected_but_never_the_base(settings):
    few = settings.trainer.model_copy(update={"keep_versions": 2, "history_mb": 1})
    with Registry(settings.model_copy(update={"trainer": few})) as registry:
        epoch = registry.claim()
        versions = [refit(registry, epoch, steps) for steps in range(1, 6)]
        state = registry.state()
        assert {one.version for one in state.versions} == {*versions[-2:], starter().version}
        named = {name for one in state.versions for name in one.files.values()}
        assert registry.redis.names() == registry.kept.names() == named


def test_a_file_travels_in_chunks_and_a_damaged_one_is_dropped(settings, registry):
    content = bytes(range(256)) * (stores.CHUNK_BYTES // 100)
    name = checksum(content)
    registry.redis.put(name, content)
    assert registry.redis.get(name) == content
    with connect_redis(settings) as redis:
        key = settings.key("models", "file", name)
        assert redis.llen(key) == 3
        redis.lset(key, 1, b"damage")
    assert registry.redis.get(name) is None
    assert registry.redis.lacking([name]) == {name}


def test_a_policy_with_a_typo_or_past_the_limit_is_refused(registry):
    with pytest.raises(FeedsiftError, match="thresholds for scma"):
        registry.apply_policy(Policy(sources={"sms": {"thresholds": {"scma": {"flag": 0.5}}}}))
    domains = frozenset(f"{'x' * 50}{number}.example" for number in range(20_000))
    with pytest.raises(FeedsiftError, match="900,000 is the limit"):
        registry.apply_policy(Policy(block_domains=domains))
    assert registry.state().policy is None


def test_records_of_a_later_release_are_refused_by_name(settings, registry):
    with Control(settings) as control:
        control.write({"chosen": b'{"format": 2}'})
    with pytest.raises(FeedsiftError, match=r"chosen has format 2.*upgrade feedsift"):
        registry.state()
