"""Named tokens. Only their hashes are kept: on the control topic, and in a file in the home.

Tokens are only ever added or revoked, so the two copies merge in any order, and either
one can do without the other for a while.
"""

import hashlib
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal

import msgspec
from msgspec.structs import replace

from feedsift.console.access.private import exclusive, parse, write_secret
from feedsift.errors import FeedsiftError
from feedsift.settings import Settings
from feedsift.times import now_ms
from feedsift.transport.control import Control

Role = Literal["ingest", "moderator", "metrics", "admin"]

ADMIN = "admin"
ADMIN_FILE = "admin.token"
FORMAT = 1
KEY = "token/"
_NAME = re.compile(r"\w[\w.@+-]{0,63}")


class Token(msgspec.Struct, frozen=True):
    name: str
    role: Role
    digest: str
    salt: str  # of its sessions' key, so that a session gives no hint at the admin's token
    created_at: int
    revoked_at: int | None = None
    format: int = FORMAT


def digest_of(secret: str) -> str:
    """A fast hash is enough: what is stored is the hash of 256 random bits."""
    return hashlib.sha256(secret.encode()).hexdigest()


def new_secret() -> str:
    return f"fs_{secrets.token_hex(32)}"


def admin_secret(settings: Settings) -> str:
    """FEEDSIFT_TOKEN, or else the one in the home, which the first call makes."""
    if settings.token:
        secret = settings.token.get_secret_value().strip()
        if not (secret and secret.isascii() and secret.isprintable()):
            raise FeedsiftError("FEEDSIFT_TOKEN must be printable ASCII, to fit in an HTTP header")
        return secret
    path = settings.folder() / ADMIN_FILE
    with exclusive(path):
        if not (path.exists() and path.read_text().strip()):
            write_secret(path, f"{new_secret()}\n".encode())
        return path.read_text().strip()


class Tokens:
    """The home's copy. A change by another process shows at the next call."""

    def __init__(self, settings: Settings) -> None:
        self._path = settings.folder("console", settings.prefix) / "tokens.json"
        self._read: tuple[object, dict[str, Token]] = None, {}

    def all(self) -> dict[str, Token]:
        """By digest, revoked ones too."""
        try:
            status = self._path.stat()
        except FileNotFoundError:
            return {}
        stamp = status.st_ino, status.st_mtime_ns, status.st_size
        if stamp != self._read[0]:
            self._read = stamp, self._load()
        return self._read[1]

    def create(self, name: str, role: Role) -> str:
        """Returns the secret, which cannot be shown again."""
        if not _NAME.fullmatch(name):
            raise FeedsiftError("a token's name is 1 to 64 letters, digits or . _ @ + -")
        secret = new_secret()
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
        """Give each copy what only the other has. Returns how far the topic has been read."""
        records = control.read(KEY)
        shared = _by_digest(parse(one.value, Token, key) for key, one in records.items())
        if any(_is_news(token, self.all()) for token in shared.values()):
            with self._changing() as tokens:
                tokens |= {name: one for name, one in shared.items() if _is_news(one, tokens)}
        unshared = [token for token in self.all().values() if _is_news(token, shared)]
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


def _is_news(token: Token, known: dict[str, Token]) -> bool:
    other = known.get(token.digest)
    return other is None or bool(token.revoked_at and not other.revoked_at)


def _by_digest(tokens: Iterable[Token]) -> dict[str, Token]:
    found = {token.digest: token for token in tokens}
    if any(token.format > FORMAT for token in found.values()):
        raise FeedsiftError("a token was made by a later release; upgrade feedsift")
    return found
