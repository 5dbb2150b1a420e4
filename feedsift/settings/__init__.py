"""Settings come from flags, then `FEEDSIFT_*` variables, then `feedsift.toml`."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, Field, SecretStr, ValidationError, model_validator
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    PydanticBaseSettingsSource,
    SettingsError,
)
from pydantic_settings import SettingsConfigDict as Config

from feedsift.errors import FeedsiftError, describe
from feedsift.settings.connectors import Connectors
from feedsift.settings.console import Console
from feedsift.settings.learning import Learning
from feedsift.settings.oauth import OAuth
from feedsift.settings.policy import Policy
from feedsift.settings.section import Detector
from feedsift.settings.stack import Stack
from feedsift.settings.stream import Cascade, Input, Sampling, TopicRole, Topics
from feedsift.settings.trainer import Trainer

Device = Literal["auto", "cpu", "cuda"]
UserPath = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
DEFAULT_HOME = "~/.feedsift"
NEARBY = Path("feedsift.toml")


def _servers(listed: str) -> str:
    for server in listed.split(","):
        if not re.fullmatch(r"([\w.-]+|\[[\da-fA-F:.]+\])(:\d{1,5})?", server.strip()):
            raise ValueError("give host:port, or several with commas between them")
    return listed


class Settings(BaseSettings):
    """Built from its arguments only; `load_settings` reads the environment and the file."""

    model_config = Config(
        env_prefix="FEEDSIFT_", env_nested_delimiter="__", env_ignore_empty=True, frozen=True
    )

    home: UserPath = Path(DEFAULT_HOME)
    prefix: str = Field(default="feedsift", pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$")
    model: str = "starter"  # served until one is published
    device: Device = "auto"
    detectors: tuple[Detector, ...] = ()  # in addition to the model's
    token: SecretStr | None = None
    metrics_host: str = "127.0.0.1"
    metrics_port: int | None = Field(default=None, ge=0, le=65535)
    metrics_token: SecretStr | None = None  # grants access to `/metrics` only

    kafka: Annotated[str, AfterValidator(_servers)] | None = None
    kafka_tls: bool = False
    kafka_ca_file: UserPath | None = None
    kafka_cert_file: UserPath | None = None
    kafka_key_file: UserPath | None = None
    kafka_sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"] = (
        "PLAIN"
    )
    kafka_username: str | None = None
    kafka_password: SecretStr | None = None
    kafka_oauth: OAuth | None = None
    redis: SecretStr | None = None
    database: SecretStr | None = None  # PostgreSQL; by default, SQLite in the home
    schema_registry: SecretStr | None = None  # a URL, which may hold a user and a password

    inputs: tuple[Input, ...] = ()
    topics: Topics = Field(default_factory=Topics)
    policy: Policy = Field(default_factory=Policy)
    sampling: Sampling = Field(default_factory=Sampling)
    cascade: Cascade = Field(default_factory=Cascade)
    learning: Learning = Field(default_factory=Learning)
    trainer: Trainer = Field(default_factory=Trainer)
    connectors: Connectors = Field(default_factory=Connectors)
    console: Console = Field(default_factory=Console)
    stack: Stack = Field(default_factory=Stack)

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        *others: PydanticBaseSettingsSource,
        **named_others: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return (init_settings,)

    @model_validator(mode="after")
    def _topics_are_distinct(self) -> Self:
        read = [entry.topic for entry in self.inputs]
        own = [self.topic(role) for role in get_args(TopicRole)]
        names = read + [name for name in own if name != self.topic("posts")]
        for name in (*names, *own):
            if names.count(name) > 1 or own.count(name) > 1:
                raise ValueError(f"the topic {name} is named twice under [[inputs]] and [topics]")
        return self

    def topic(self, role: TopicRole) -> str:
        return getattr(self.topics, role) or f"{self.prefix}.{role}"

    def group(self, part: str) -> str:
        """The Kafka consumer group of a part, such as `worker`."""
        return f"{self.prefix}.{part}"

    def key(self, *names: str) -> str:
        """A Redis key of this deployment."""
        return ":".join((self.prefix, *names))

    def folder(self, *names: str) -> Path:
        """The home or a folder under it, created if needed. The home gets mode 0700."""
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self.home.stat().st_mode & 0o077:
            self.home.chmod(0o700)
        path = self.home.joinpath(*names)
        path.mkdir(parents=True, exist_ok=True)
        return path


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise FeedsiftError(f"{path}: {error}") from error


def _settings_file(home: Path) -> Path | None:
    if named := os.environ.get("FEEDSIFT_CONFIG"):
        return Path(named)
    usual = (NEARBY, home / NEARBY)
    return next((path for path in usual if path.is_file()), None)


def _overlay(below: dict[str, Any], above: dict[str, Any]) -> dict[str, Any]:
    merged = dict(below)
    for name, value in above.items():
        if isinstance(value, dict):
            inner = merged.get(name)
            merged[name] = _overlay(inner if isinstance(inner, dict) else {}, value)
        elif value is not None:
            merged[name] = value
    return merged


def load_settings(**flags: Any) -> Settings:
    """Read every source. A flag that is None was not given; tables are dicts."""
    path = None
    try:
        given = _overlay(EnvSettingsSource(Settings)(), flags)
        home = Path(given.get("home", DEFAULT_HOME)).expanduser()
        path = _settings_file(home)
        settings = Settings(**_overlay(read_toml(path) if path else {}, given))
    except SettingsError as error:
        raise FeedsiftError(f"FEEDSIFT_* variables: {error}; lists and tables are JSON") from None
    except ValidationError as error:
        where = f"{path} or FEEDSIFT_* variables" if path else "settings"
        raise FeedsiftError(f"{where}: {describe(error)}") from None
    names_provider = settings.kafka_oauth and settings.kafka_oauth.provider
    is_nearby = path is NEARBY and Path.cwd() != home.resolve()
    if names_provider and is_nearby and "provider" not in given.get("kafka_oauth", {}):
        raise FeedsiftError(
            f"{NEARBY}: kafka_oauth.provider runs code, so a file that merely lies in the working "
            f"folder may not name it; if the file is yours, set FEEDSIFT_CONFIG={NEARBY.absolute()}"
        )
    return settings
