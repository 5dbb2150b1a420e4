"""A private authority of the usual, careless kind, which Python 3.13 turns down by default."""

import ssl
import subprocess
from pathlib import Path
from typing import NamedTuple

CONFIG = """
[req]
distinguished_name = name
[name]
[authority]
basicConstraints = CA:TRUE
[server]
subjectAltName = IP:127.0.0.1
authorityKeyIdentifier = none
"""


class Certificates(NamedTuple):
    authority: Path
    server: Path  # its key and its certificate


def certificates(folder):
    (folder / "openssl.cnf").write_text(CONFIG)
    new = "req -x509 -config openssl.cnf -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    for rest in (
        "-subj /CN=authority -extensions authority -keyout ca.key -out ca.pem",
        "-subj /CN=server -extensions server -CA ca.pem -CAkey ca.key -keyout key -out cert",
    ):
        command = ["openssl", *new.split(), *rest.split()]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    (folder / "server.pem").write_text((folder / "key").read_text() + (folder / "cert").read_text())
    return Certificates(folder / "ca.pem", folder / "server.pem")


def make_strict_the_default(monkeypatch):
    """Strict X.509 checks in every new default context, as from Python 3.13 on."""
    usual = ssl.create_default_context

    def strict(**options):
        context = usual(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict)
