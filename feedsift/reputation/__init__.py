"""Counts for senders and contacts, and the waves that they show."""
