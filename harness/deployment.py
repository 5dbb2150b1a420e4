"""A deployment to test or measure against, on real Kafka and Redis."""

import json
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import SecretStr

from feedsift.settings import Settings
from feedsift.stack.guard import Guard
from feedsift.stack.kafka import PrivateKafka
from feedsift.stack.redis import PrivateRedis
from feedsift.transport.kafka import PRIVATE_PROPERTIES, admin
from feedsift.transport.redis import PRIVATE_URL, connect_redis
from feedsift.transport.topics import ensure_topics


@dataclass(frozen=True)
class Deployment:
    settings: Settings
    environment: dict[str, str]  # gives a subprocess the same settings


def clean_environment() -> dict[str, str]:
    """This process's variables, without the developer's own feedsift settings."""
    return {name: value for name, value in os.environ.items() if not is_setting(name)}


def is_setting(variable: str) -> bool:
    name = variable.upper()
    return name.startswith("FEEDSIFT_") and not name.startswith("FEEDSIFT_TEST_")


def environment_for(settings: Settings) -> dict[str, str]:
    """Variables under which `feedsift` has these settings and no others."""
    environment = clean_environment()
    for name, value in settings.model_dump(mode="json", exclude_unset=True).items():
        if isinstance(secret := getattr(settings, name), SecretStr):
            value = secret.get_secret_value()
        if value is not None:
            text = value if isinstance(value, str) else json.dumps(value)
            environment[f"FEEDSIFT_{name.upper()}"] = text
    # Named, so that a feedsift.toml in the working folder is not read.
    config = settings.folder() / "feedsift.toml"
    config.touch()
    return environment | {"FEEDSIFT_CONFIG": str(config)}


@contextmanager
def private_servers(home: Path) -> Iterator[tuple[PrivateKafka, PrivateRedis]]:
    """The servers of `feedsift up`, running, with nothing else."""
    settings = Settings(home=home)
    with (
        Guard() as guard,
        PrivateKafka(settings, guard) as kafka,
        PrivateRedis(settings, guard) as redis,
    ):
        redis.start()
        kafka.start()
        try:
            yield kafka, redis
        finally:
            kafka.kill()  # faster than a clean stop, and nobody reads the data again


@contextmanager
def servers_home() -> Iterator[Path]:
    """The home of running servers: FEEDSIFT_TEST_HOME, or else a temporary one."""
    if named := os.environ.get("FEEDSIFT_TEST_HOME"):
        yield Path(named)
        return
    with tempfile.TemporaryDirectory(prefix="feedsift-") as home, private_servers(Path(home)):
        yield Path(home)


@contextmanager
def tenant(servers: Path, **overrides: Any) -> Iterator[Settings]:
    """Settings with a home and a prefix of their own on those servers, tidied away afterwards."""
    with tempfile.TemporaryDirectory(prefix="feedsift-") as home:
        for name in (PRIVATE_PROPERTIES, PRIVATE_URL):
            shutil.copy(servers / name, home)
        settings = Settings(home=Path(home), prefix=f"t{secrets.token_hex(5)}", **overrides)
        ensure_topics(settings)
        try:
            yield settings
        finally:
            _tidy(Settings(home=servers, prefix=settings.prefix))


def _tidy(settings: Settings) -> None:
    with admin(settings) as kafka:
        kafka.delete_topics(
            [topic for topic in kafka.list_topics() if topic.startswith(settings.prefix)],
            raise_errors=False,
        )
    with connect_redis(settings) as redis:
        if keys := list(redis.scan_iter(f"{settings.prefix}*", count=10_000)):
            redis.unlink(*keys)


@contextmanager
def deployment(**overrides: Any) -> Iterator[Deployment]:
    """Servers, and a fresh prefix with its topics. `overrides` are fields of `Settings`."""
    with servers_home() as servers, tenant(servers, **overrides) as settings:
        yield Deployment(settings, environment_for(settings))
