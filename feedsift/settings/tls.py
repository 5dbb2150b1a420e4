"""The certificates that the settings name, for Kafka and the servers that go with it."""

import ssl

from feedsift.errors import FeedsiftError
from feedsift.settings import Settings

# On by default from Python 3.13. It rejects certificates that lack certain extensions, as those
# of Strimzi and of `openssl req` do. The chain, the dates and the name are checked without it.
STRICT = ssl.VERIFY_X509_STRICT


def tls_context(settings: Settings, trusts_system: bool) -> ssl.SSLContext:
    """Trusts the system's CAs if `trusts_system`, or if the settings name no CA file."""
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca_file)
        if trusts_system and settings.kafka_ca_file:
            context.load_default_certs()
        if settings.kafka_cert_file:
            context.load_cert_chain(settings.kafka_cert_file, settings.kafka_key_file)
    except OSError as error:
        raise FeedsiftError(
            f"cannot load kafka_ca_file, kafka_cert_file or kafka_key_file: {error}"
        ) from error
    context.verify_flags &= ~STRICT
    return context
