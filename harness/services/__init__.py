"""Loopback servers and callers that speak each service's wire protocol, for tests and timing.

Each has `options` (the connector's settings), `offer(texts)`, which it then replays or retries
as the real service does, `cut()`, `close()` and an event `flowing`.
"""

from harness.services.feeds import Jetstream, Mastodon
from harness.services.gateways import Kannel, MastodonWebhook, Twilio
from harness.services.smsc import Smsc

SERVICES = {
    "bluesky": Jetstream,
    "mastodon": Mastodon,
    "mastodon_webhook": MastodonWebhook,
    "twilio": Twilio,
    "kannel": Kannel,
    "smpp": Smsc,
}


def variables(name: str, options: dict) -> dict[str, str]:
    prefix = f"FEEDSIFT_CONNECTORS__{name.upper()}__"
    return {prefix + field.upper(): str(value) for field, value in options.items()}
