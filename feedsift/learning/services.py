"""The connections that the pool, the labels and erasure share."""

import threading
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Self

from redis import Redis

from feedsift.settings import Settings
from feedsift.transport.broker import Broker
from feedsift.transport.control import Control, Record
from feedsift.transport.redis import RedisConnection


class Services:
    """Each connects on first use and raises `Unavailable`. Any thread may use them."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.broker = Broker(settings)
        self._store = RedisConnection(settings)
        self._control = Control(settings)
        self._control_turn = threading.Lock()

    def redis(self) -> AbstractContextManager[Redis]:
        return self._store.connected()

    def read_control(self) -> dict[str, Record]:
        with self._control_turn:
            return self._control.read()

    def write_control(self, records: Mapping[str, bytes]) -> None:
        with self._control_turn:
            self._control.write(records)

    def close(self) -> None:
        self.broker.close()
        self._store.close()
        with self._control_turn:
            self._control.close()


class Connected:
    """Takes settings, or the services of another such object, which they then share."""

    def __init__(self, source: Settings | Services) -> None:
        self.services = source if isinstance(source, Services) else Services(source)
        self.settings = self.services.settings

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self.services.close()
