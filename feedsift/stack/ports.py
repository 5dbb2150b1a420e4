"""Ports for the servers to listen on."""

import secrets
import socket
from collections.abc import Collection

from feedsift.errors import FeedsiftError

LOOPBACK = "127.0.0.1"
# Below the ephemeral port ranges of Linux and macOS, so that no outgoing connection
# takes a server's port while it restarts.
CANDIDATES = range(20_000, 32_000)


def is_free(port: int, host: str = LOOPBACK) -> bool:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError:
        return False
    return True


def free_port(wanted: int | None = None, avoid: Collection[int] = ()) -> int:
    """The wanted port if it is free, and else another."""
    others = secrets.SystemRandom().sample(CANDIDATES, 200)
    for port in (wanted, *others):
        if port and port not in avoid and is_free(port):
            return port
    raise FeedsiftError(f"cannot listen on {LOOPBACK}: no port is free")


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((LOOPBACK, port)) == 0
