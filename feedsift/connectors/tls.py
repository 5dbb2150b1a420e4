"""TLS for the connectors' outgoing connections."""

import ssl

from feedsift.settings.tls import STRICT


def client_context() -> ssl.SSLContext:
    """Trusts the system's CAs, or `SSL_CERT_FILE`. It never presents Kafka's client certificate."""
    context = ssl.create_default_context()
    context.verify_flags &= ~STRICT
    return context
