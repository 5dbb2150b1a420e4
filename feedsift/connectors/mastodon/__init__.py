"""Mastodon, through its streaming and timeline APIs, or its admin webhooks."""
