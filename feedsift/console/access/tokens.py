"""Named tokens. Only their hashes are kept: on the control topic, and in a file in the home.

Tokens are only ever added or revoked, so the two copies can be merged in any order, and a
console can work from its file while Kafka is down.
"""

import hashlib
import logging
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Literal, get_args

import msgspec
from msgspec.structs import replace
from typing_extensions import TypedDict

from feedsift.console.access.files import exclusive, parse, write_secret
from feedsift.errors import FeedsiftError
from feedsift.settings import Settings
from feedsift.times import now_ms
from feedsift.transport.control import Control

log = logging.getLogger(__name__)

ClientRole = Literal["ingest", "moderator", "metrics"]
Role = Literal[ClientRole, "admin"]

ADMIN = "admin"
ADMIN_FILE = "admin.token"
FORMAT = 1
KEY = "token/"
_NAME = re.compile(r"\w[\w.@+-]{0,63}")


class Token(msgspec.Struct, frozen=True):
    name: str
    role: Role
    digest: str
    salt: str  # salts its sessions' signing key, which is derived from the admin's token
    created_at: int
    revoked_at: int | None = None
    format: int = FORMAT


class Listed(TypedDict):
    """A named token, without its secret."""

    name: str
    role: Role
    created_at: int
    revoked_at: int | None


def digest_of(secret: str) -> str:
    """A fast hash is enough: what is stored is the hash of 256 random bits."""
    return hashlib.sha256(secret.encode()).hexdigest()


def _new_secret(role: Role) -> str:
    return f"fs_{role}_{secrets.token_hex(32)}"


def admin_secret(settings: Settings) -> str:
    """FEEDSIFT_TOKEN, or else the one in the home, which the first call makes."""
    if settings.token:
        secret = settings.token.get_secret_value().strip()
        if not (secret and secret.isascii() and secret.isprintable()):
            raise FeedsiftError("FEEDSIFT_TOKEN must be printable ASCII, to fit in an HTTP header")
        if not Tokens(settings).is_restricted(secret):
            return secret
        log.warning(
            "FEEDSIFT_TOKEN is ignored: it sets the admin's token, but holds a revoked token or "
            "one of another role. Keep a client's token in another variable, such as TOKEN."
        )
    path = settings.folder() / ADMIN_FILE
    with exclusive(path):
        if not (path.exists() and path.read_text().strip()):
            write_secret(path, f"{_new_secret('admin')}\n".encode())
        return path.read_text().strip()


class Tokens:
    """The token file in the home. It is read again whenever another process changes it."""

    def __init__(self, settings: Settings) -> None:
        self._path = settings.folder("console", settings.prefix) / "tokens.json"
        self._cached: tuple[object, dict[str, Token]] = None, {}

    def all(self) -> dict[str, Token]:
        """All tokens by digest, including revoked ones."""
        try:
            status = self._path.stat()
        except FileNotFoundError:
            return {}
        stamp = status.st_ino, status.st_mtime_ns, status.st_size
        if stamp != self._cached[0]:
            self._cached = stamp, self._load()
        return self._cached[1]

    def listing(self) -> list[Listed]:
        """The oldest first."""
        tokens = sorted(self.all().values(), key=lambda token: token.created_at)
        return [
            Listed(name=t.name, role=t.role, created_at=t.created_at, revoked_at=t.revoked_at)
            for t in tokens
        ]

    def is_restricted(self, secret: str) -> bool:
        """Whether this is a revoked token, or one without the admin's role.

        The role in its prefix also gives away a token that another deployment made.
        """
        with suppress(FeedsiftError):  # a damaged file must not lock the admin out
            if token := self.all().get(digest_of(secret)):
                return token.role != "admin" or bool(token.revoked_at)
        return secret.startswith(tuple(f"fs_{role}_" for role in get_args(ClientRole)))

    def create(self, name: str, role: Role) -> str:
        """Returns the secret, which cannot be shown again."""
        if not _NAME.fullmatch(name):
            raise FeedsiftError("a token's name is 1 to 64 letters, digits or . _ @ + -")
        secret = _new_secret(role)
        token = Token(name, role, digest_of(secret), secrets.token_hex(16), now_ms())
        with self._changing() as tokens:
            if name.casefold() == ADMIN or _named(tokens.values(), name):
                raise FeedsiftError(f"there is a token named {name}; choose another name")
            tokens[token.digest] = token
        return secret

    def revoke(self, name: str) -> None:
        if name.casefold() == ADMIN:
            raise FeedsiftError(
                f"to replace the admin's token, change FEEDSIFT_TOKEN or delete {ADMIN_FILE} "
                "from the home, and restart the console"
            )
        with self._changing() as tokens:
            named = _named(tokens.values(), name)
            if not named:
                raise FeedsiftError(f"no token is named {name}; see `feedsift tokens list`")
            tokens.update({one.digest: replace(one, revoked_at=now_ms()) for one in named})

    def share(self, control: Control) -> int:
        """Merge the file and the control topic both ways. Returns the last token's offset."""
        records = control.read(KEY)
        shared = _by_digest(parse(one.value, Token, key) for key, one in records.items())
        if any(_is_newer(token, self.all()) for token in shared.values()):
            with self._changing() as tokens:
                tokens |= {name: one for name, one in shared.items() if _is_newer(one, tokens)}
        unshared = [token for token in self.all().values() if _is_newer(token, shared)]
        if unshared:
            control.write({KEY + one.digest: msgspec.json.encode(one) for one in unshared})
            records = control.read(KEY)
        return max((record.offset for record in records.values()), default=-1)

    def _load(self) -> dict[str, Token]:
        if not self._path.exists():
            return {}
        return _by_digest(parse(self._path.read_bytes(), list[Token], str(self._path)))

    @contextmanager
    def _changing(self) -> Iterator[dict[str, Token]]:
        with exclusive(self._path):
            tokens = self._load()
            yield tokens
            write_secret(self._path, msgspec.json.encode(list(tokens.values())))


def _named(tokens: Iterable[Token], name: str) -> list[Token]:
    return [one for one in tokens if not one.revoked_at and one.name.casefold() == name.casefold()]


def _is_newer(token: Token, known: dict[str, Token]) -> bool:
    other = known.get(token.digest)
    return other is None or bool(token.revoked_at and not other.revoked_at)


def _by_digest(tokens: Iterable[Token]) -> dict[str, Token]:
    found = {token.digest: token for token in tokens}
    if any(token.format > FORMAT for token in found.values()):
        raise FeedsiftError("a token was made by a later release; upgrade feedsift")
    return found
