"""Authenticates tokens, sessions and sign-in links, without Kafka or Redis.

A session or a link is a signed claim that names a token and an expiry time. It stops working
when that token is revoked, and every console with the same admin's token accepts it.
"""

import hmac
import secrets
import time
from contextlib import suppress
from typing import Literal, NamedTuple, get_args

import msgspec

from feedsift.console.access.files import exclusive, parse, write_secret
from feedsift.console.access.tokens import ADMIN, Token, Tokens, admin_secret, digest_of
from feedsift.errors import FeedsiftError
from feedsift.health.probes import is_secret
from feedsift.settings import Settings

Kind = Literal["session", "link"]

LINK_SECONDS = 24 * 3600
OPENED_LINK_SECONDS = 15 * 60  # so that the copy in a browser's own history is soon worthless


class Claim(NamedTuple):
    kind: str
    holder: str  # the token's digest; "admin" for the admin's, whose digest might be cracked
    expires: str
    nonce: str


class Keyring:
    def __init__(self, settings: Settings) -> None:
        self.tokens = Tokens(settings)
        self._settings = settings
        self._key = admin_secret(settings)
        self._admin = Token(ADMIN, "admin", ADMIN, settings.prefix, 0)
        self._seconds = {"session": settings.console.session_hours * 3600, "link": LINK_SECONDS}
        self._path = settings.folder("console", settings.prefix) / "ended.json"
        self._ended = self._read_ended()

    def identify(self, secret: str) -> Token | None:
        """The token behind a token's secret or a session."""
        digest = digest_of(secret)
        if hmac.compare_digest(digest, digest_of(self._admin_secret())):
            return self._admin
        return self._unrevoked(digest) or self._claimed(secret, "session")

    def scraper(self, secret: str) -> Token | None:
        """The setting `metrics_token`, which the other parts accept as well."""
        if is_secret(secret, self._settings.metrics_token):
            return Token("scraper", "metrics", "", "", 0)
        return None

    def open_link(self, secret: str) -> Token | None:
        if token := self._claimed(secret, "link"):
            self.cut_short(secret, OPENED_LINK_SECONDS)
        return token

    def sign(self, kind: Kind, token: Token | None = None) -> str:
        """A new session or link for a token, by default the admin's."""
        token = token or self._admin
        expires = int(time.time() + self._seconds[kind])
        claim = Claim(kind, token.digest, str(expires), secrets.token_urlsafe(6))
        return ".".join((*claim, self._signature(claim, token)))

    def cut_short(self, secret: str, seconds: float = 0) -> None:
        """End a valid session or link before its time. A token is left as it is."""
        claim, now = _claim_in(secret), time.time()
        if claim is None or claim.nonce in self._ended:
            return
        with exclusive(self._path):
            ended = {claim.nonce: (now + seconds, float(claim.expires))} | self._read_ended()
            self._ended = {nonce: times for nonce, times in ended.items() if times[1] > now}
            write_secret(self._path, msgspec.json.encode(self._ended))

    def _admin_secret(self) -> str:
        """A later sync with Kafka may show that FEEDSIFT_TOKEN holds a restricted token."""
        if self._settings.token and self.tokens.is_restricted(self._key):
            self._key = admin_secret(self._settings)
        return self._key

    def _unrevoked(self, digest: str) -> Token | None:
        token = self.tokens.all().get(digest)
        return token if token and not token.revoked_at else None

    def _claimed(self, secret: str, kind: Kind) -> Token | None:
        claim = _claim_in(secret)
        if claim is None or claim.kind != kind:
            return None
        token = self._admin if claim.holder == ADMIN else self._unrevoked(claim.holder)
        signature = secret.rpartition(".")[2]
        if token is None or not hmac.compare_digest(signature, self._signature(claim, token)):
            return None
        ends = min((float(claim.expires), *self._ended.get(claim.nonce, ())))
        return token if time.time() < ends else None

    def _signature(self, claim: Claim, token: Token) -> str:
        key = hmac.digest(self._admin_secret().encode(), token.salt.encode(), "sha256")
        return hmac.digest(key, ".".join(claim).encode(), "sha256")[:16].hex()

    def _read_ended(self) -> dict[str, tuple[float, float]]:
        """The early and the original expiry time of each claim that was cut short, by nonce."""
        with suppress(FileNotFoundError, FeedsiftError):
            return parse(self._path.read_bytes(), dict[str, tuple[float, float]], "ended.json")
        return {}


def _claim_in(secret: str) -> Claim | None:
    parts = secret.split(".", len(Claim._fields) + 1)
    if secret.isascii() and len(parts) == len(Claim._fields) + 1 and parts[0] in get_args(Kind):
        return Claim(*parts[:-1])
    return None


def signed_in_link(settings: Settings, base_url: str) -> str:
    """A link that signs in as admin. The secret is in the fragment, which browsers never send."""
    return f"{base_url}/#{Keyring(settings).sign('link')}"
