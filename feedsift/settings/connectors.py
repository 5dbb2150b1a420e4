"""Live sources and sinks. A table under `[connectors]` has `feedsift up` run that connector."""

import re
from typing import Annotated, ClassVar, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, SecretStr, model_validator

from feedsift.settings.section import Section


def _text(value: str | SecretStr) -> str:
    return value.get_secret_value() if isinstance(value, SecretStr) else value


def _address(*schemes: str) -> AfterValidator:
    def check(value: str | SecretStr) -> str | SecretStr:
        try:
            parts = urlsplit(_text(value))
            if parts.scheme in schemes and parts.hostname and parts.port != 0:
                return value
        except ValueError:  # its message would quote the address
            pass
        raise ValueError(f"must be an address that starts with {'://, or '.join(schemes)}://")

    return AfterValidator(check)


def _shaped(pattern: str, demand: str) -> AfterValidator:
    def check(value: str | SecretStr) -> str | SecretStr:
        if not re.fullmatch(pattern, _text(value)):
            raise ValueError(f"must be {demand}")
        return value

    return AfterValidator(check)


Port = Annotated[int, Field(ge=0, le=65535)]
WebAddress = Annotated[str, _address("https", "http")]
Token = Annotated[SecretStr, _shaped(r"[!-~]+", "printable ASCII without spaces")]
_SMPP_TEXT = _shaped(r"[ -~]{0,64}", "at most 64 printable ASCII characters")
_KANNEL_SECRET = _shaped(
    r"[A-Za-z0-9._~-]{16,}", "16 or more letters and digits; make one with `openssl rand -hex 16`"
)
_WEBHOOK_SECRET = _shaped(
    r"(whsec_)?([A-Za-z0-9+/]{4}){8,}([A-Za-z0-9+/]{2,3}={0,2})?",
    "24 or more bytes in base64; make one with `echo whsec_$(openssl rand -base64 32)`",
)


class Connector(Section):
    # Checked only when it starts, so that other commands work in a shell without the secrets.
    needs: ClassVar[tuple[str, ...]] = ()


class Feed(Connector):
    silence_s: PositiveFloat = 30  # reconnect after this long without an event


class Bluesky(Feed):
    url: Annotated[str, _address("wss", "ws")] = "wss://jetstream2.us-east.bsky.network/subscribe"


class Mastodon(Feed):
    needs = ("url", "token")

    url: WebAddress | None = None
    token: Token | None = None
    stream: Literal["public", "public:local", "public:remote", "hashtag", "user"] = "public"
    tag: str | None = Field(default=None, pattern=r"^#?\w+$")

    @model_validator(mode="after")
    def _tag_goes_with_its_stream(self) -> Self:
        if (self.stream == "hashtag") != bool(self.tag):
            raise ValueError('`tag` and `stream = "hashtag"` go together')
        return self


class Listener(Connector):
    host: str = Field(default="127.0.0.1", min_length=1)
    port: Port


class MastodonWebhook(Listener):
    needs = ("secret",)

    port: Port = 8473
    secret: Annotated[SecretStr, _shaped(r"[!-~]{12,}", "the webhook's signing secret")] | None = (
        None
    )
    private: bool = False  # also score direct and followers-only statuses that nobody reported


class Twilio(Listener):
    needs = ("auth_token",)

    port: Port = 8471
    auth_token: Token | None = None
    public_url: WebAddress | None = None


class Kannel(Listener):
    needs = ("secret",)

    port: Port = 8472
    secret: Annotated[SecretStr, _KANNEL_SECRET] | None = None


class Smpp(Connector):
    needs = ("host", "system_id", "password")

    host: str | None = None
    port: Port = 2775
    tls: bool = False
    system_id: Annotated[str, _SMPP_TEXT] | None = None
    password: Annotated[SecretStr, _SMPP_TEXT] | None = None
    system_type: Annotated[str, _SMPP_TEXT] = ""
    default_alphabet: Literal["gsm", "latin-1", "utf-8"] = "gsm"
    enquire_link_s: PositiveFloat = 30
    part_timeout_s: PositiveFloat = 300


class Webhook(Connector):
    needs = ("url", "secret")

    url: Annotated[SecretStr, _address("https", "http")] | None = None  # many hold a token
    secret: Annotated[SecretStr, _WEBHOOK_SECRET] | None = None
    concurrency: PositiveInt = 8
    timeout_s: PositiveFloat = 15
    refusals: PositiveInt = 5  # of one verdict, before it goes to `dead`


class Connectors(Section):
    bluesky: Bluesky | None = None
    mastodon: Mastodon | None = None
    mastodon_webhook: MastodonWebhook | None = None
    twilio: Twilio | None = None
    kannel: Kannel | None = None
    smpp: Smpp | None = None
    webhook: Webhook | None = None

    def configured(self) -> list[str]:
        return [name for name, table in self if table is not None]
