"""One module for each source or sink of posts."""

# Each has `async def run(settings, options, outbox, health)`, and a table in `[connectors]`.
CONNECTORS = {
    "bluesky": "feedsift.connectors.bluesky.jetstream",
    "mastodon": "feedsift.connectors.mastodon.streaming",
    "mastodon_webhook": "feedsift.connectors.mastodon.admin_webhook",
    "twilio": "feedsift.connectors.twilio",
    "kannel": "feedsift.connectors.kannel",
    "smpp": "feedsift.connectors.smpp.receiver",
    "webhook": "feedsift.connectors.webhook.sink",
}
