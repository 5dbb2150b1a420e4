"""One feeder's time in charge of a deployment, and how far the topics have been read."""

import secrets
from collections.abc import Mapping
from typing import Any

import msgspec

from feedsift.learning.services import Services
from feedsift.transport.broker import Offsets

TERM_MS = 10_000  # after a feeder is killed, another takes over this much later

# KEYS: lock, owner, positions. ARGV: token, milliseconds, positions.
_BEGIN = """
if not redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) then return false end
redis.call('SET', KEYS[2], ARGV[1])
return redis.call('GET', KEYS[3]) or '{}'
"""
# The owner's key outlasts a lock that merely ran out, but not a wipe. So a slow step ends no
# term, and a stored position never claims more than Redis holds.
_RENEW = """
if redis.call('GET', KEYS[2]) ~= ARGV[1] then return false end
redis.call('SET', KEYS[3], ARGV[3])
return redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
"""
_RESIGN = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end"


class TermOver(Exception):
    """Redis was wiped, or another feeder has taken over."""


class Term:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._keys = [
            services.settings.key("feeder", name) for name in ("lock", "owner", "positions")
        ]
        self._token = secrets.token_hex(8)

    def begin(self) -> dict[str, Offsets] | None:
        """The positions that Redis reflects, or None while another feeder is in charge."""
        stored = self._run(_BEGIN)
        return msgspec.json.decode(stored, type=dict[str, Offsets]) if stored else None

    def renew(self, positions: Mapping[str, Offsets]) -> None:
        if not self._run(_RENEW, msgspec.json.encode(positions)):
            raise TermOver

    def resign(self) -> None:
        self._run(_RESIGN)

    def _run(self, script: str, positions: bytes = b"") -> Any:
        with self._services.redis() as redis:
            return redis.eval(script, 3, *self._keys, self._token, TERM_MS, positions)
