"""Avro, Protobuf and JSON Schema records in Confluent's framing, turned into JSON."""

from feedsift.formats.unpacking import is_framed, unpacker

__all__ = ["is_framed", "unpacker"]
