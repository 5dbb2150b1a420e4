"""Records as Confluent's own serialisers write them."""

import json
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from confluent_kafka.schema_registry import Schema, SchemaReference
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.type import money_pb2

PROTOS = Path(__file__).with_name("protos")
SELLER = {
    "type": "record",
    "name": "Seller",
    "namespace": "shop",
    "fields": [{"name": "name", "type": "string"}, {"name": "age_days", "type": "int"}],
}
AD = {
    "type": "record",
    "name": "Ad",
    "namespace": "shop",
    "fields": [
        {"name": "ad_id", "type": "long"},
        {"name": "title", "type": "string"},
        {"name": "description", "type": ["null", "string"], "default": None},
        {"name": "seller", "type": ["null", "shop.Seller"], "default": None},
    ],
}
FIELDS = {"id": "ad_id", "text": ["title", "description"], "author": "seller.name"}


def writer(serializer, topic="ads"):
    return lambda record: serializer(record, SerializationContext(topic, MessageField.VALUE))


def avro_writer(client, schema=AD, topic="ads"):
    """The schema may refer to `shop.Seller`."""
    client.register_schema("shop/seller", Schema(json.dumps(SELLER), "AVRO"))
    whole = Schema(json.dumps(schema), "AVRO", [SchemaReference("shop.Seller", "shop/seller", 1)])
    return writer(AvroSerializer(client, whole), topic)


def protobuf_writer(client, kind, topic="ads"):
    return writer(ProtobufSerializer(kind, client), topic)


@cache
def _pool():
    pool, googles = descriptor_pool.DescriptorPool(), Path(money_pb2.__file__).parents[2]
    with TemporaryDirectory() as folder:
        protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTOS}", f"-I{googles}"]
        subprocess.run([*protoc, "--include_imports", f"-o{folder}/all", "ad.proto"], check=True)
        compiled = Path(folder, "all").read_bytes()
    for file in descriptor_pb2.FileDescriptorSet.FromString(compiled).file:
        pool.Add(file)
    return pool


def message(name):
    return message_factory.GetMessageClass(_pool().FindMessageTypeByName(name))
