"""Immutable files named by their checksum, in Redis and on disk."""

import os
import secrets
from collections.abc import Collection
from pathlib import Path

from feedsift.errors import Unavailable
from feedsift.registry.versions import checksum
from feedsift.settings import Settings
from feedsift.transport.redis import RedisConnection

CHUNK_BYTES = 512 * 1024  # one large reply would stall Redis, and the reader's other threads
UPLOAD_SECONDS = 600  # the TTL of a partial upload

_COMPARE_AND_SET = """
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[2])
return 1
"""


class RedisStore(RedisConnection):
    """Each file is a list of chunks. Also holds the pointer that workers poll."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._index = settings.key("models", "files")
        self._pointer = settings.key("models", "pointer")

    def pointer(self) -> bytes:
        with self.connected() as redis:
            return _as_bytes(redis.get(self._pointer))

    def flip(self, seen: bytes, pointer: bytes) -> bool:
        """Set the pointer, unless it has changed since it was `seen`."""
        with self.connected() as redis:
            return bool(redis.eval(_COMPARE_AND_SET, 1, self._pointer, seen, pointer))

    def lock_key(self, list_name: str) -> str:
        return self._settings.key("lists", "lock", list_name)

    def names(self) -> set[str]:
        with self.connected() as redis:
            return {_as_bytes(name).decode() for name in redis.smembers(self._index)}

    def lacking(self, names: Collection[str]) -> set[str]:
        with self.connected() as redis:
            asked = redis.pipeline(transaction=False)
            for name in names:
                asked.exists(self._key(name))
            return {name for name, found in zip(names, asked.execute(), strict=True) if not found}

    def get(self, name: str) -> bytes | None:
        """A damaged file is removed, so that whoever holds a good copy sends it again."""
        with self.connected() as redis:
            count = redis.llen(self._key(name))
            chunks = [_as_bytes(redis.lindex(self._key(name), index)) for index in range(count)]
        content = b"".join(chunks)
        if checksum(content) == name:
            return content
        if chunks:
            self.remove([name])
        return None

    def put(self, name: str, content: bytes) -> None:
        upload = self._settings.key("models", "upload", secrets.token_hex(8))
        view = memoryview(content)
        with self.connected() as redis:
            for count, start in enumerate(range(0, len(view) or 1, CHUNK_BYTES), 1):
                step = redis.pipeline()
                step.rpush(upload, view[start : start + CHUNK_BYTES])
                step.expire(upload, UPLOAD_SECONDS)
                if step.execute()[0] != count:
                    raise Unavailable("Redis evicted a file while it was sent; give it more memory")
            finish = redis.pipeline()
            finish.rename(upload, self._key(name))
            finish.persist(self._key(name))
            finish.sadd(self._index, name)
            finish.execute()

    def remove(self, names: Collection[str]) -> None:
        if names:
            with self.connected() as redis:
                redis.unlink(*map(self._key, names))
                redis.srem(self._index, *names)

    def _key(self, name: str) -> str:
        return self._settings.key("models", "file", name)


def _as_bytes(reply: object) -> bytes:
    return reply if isinstance(reply, bytes) else b""


class DiskStore:
    """A folder of this deployment under the home, which several processes may share."""

    def __init__(self, settings: Settings, name: str) -> None:
        self._settings = settings
        self._parts = ("models", settings.prefix, name)
        self._folder = settings.home.joinpath(*self._parts)

    def names(self) -> set[str]:
        return {path.name for path in self._folder.glob("*")}

    def get(self, name: str) -> bytes | None:
        try:
            content = (self._folder / name).read_bytes()
        except OSError:
            return None
        if checksum(content) == name:
            return content
        self.remove([name])
        return None

    def put(self, name: str, content: bytes) -> None:
        if not (self._folder / name).exists():
            write_whole(self._settings.folder(*self._parts) / name, content)

    def remove(self, names: Collection[str]) -> None:
        for name in names:
            (self._folder / name).unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    """Write atomically: readers see the old content or the new, even after a crash."""
    draft = path.with_name(f"{path.name}.{secrets.token_hex(4)}.draft")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)  # on a full disk, each retry would leave another
