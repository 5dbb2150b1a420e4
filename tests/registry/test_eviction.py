import pytest
from redis.client import Pipeline

from feedsift.errors import Unavailable
from feedsift.registry.lists import Lists
from feedsift.registry.publishing import Registry
from feedsift.registry.stores import CHUNK_BYTES
from feedsift.registry.versions import checksum
from feedsift.transport.redis import connect_redis
from harness.nudged import nudged


def test_a_file_that_is_evicted_while_it_is_sent_replaces_no_good_copy(settings, monkeypatch):
    content, execute = b"x" * 3 * CHUNK_BYTES, Pipeline.execute
    with Registry(settings) as registry, connect_redis(settings) as redis:

        def evict_and_execute(pipeline):
            for key in redis.keys(settings.key("models", "upload", "*")):
                if redis.llen(key) == 2:
                    redis.delete(key)
            return execute(pipeline)

        registry.redis.put(checksum(content), content)
        monkeypatch.setattr(Pipeline, "execute", evict_and_execute)
        with pytest.raises(Unavailable, match="evicted"):
            registry.redis.put(checksum(content), content)
        assert registry.redis.get(checksum(content)) == content


def test_evicted_files_of_lists_and_earlier_versions_are_sent_again(settings):
    with Registry(settings) as registry, connect_redis(settings) as redis:
        Lists(registry).replace("bad", ["domain:listed.example"], "flag")
        state, names = registry.publish(nudged(1)), registry.redis.names()
        redis.delete(*redis.keys(settings.key("models", "file", "*")))
        registry.back_up(state)
        assert len(names) > len(state.pointer.checksums)
        assert not registry.redis.lacking(names)
