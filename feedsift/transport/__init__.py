"""Kafka and Redis clients."""
