"""What turning a record of each format into JSON costs, beside Confluent's own deserialisers."""

import time
from collections.abc import Callable, Sequence

from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer

from feedsift.formats import unpacker
from feedsift.settings import Settings
from feedsift.settings.stream import Input
from tests.formats.producers import avro_writer, message, protobuf_writer, writer
from tests.formats.registry import running_registry

BATCH = 2000
ANY_OBJECT = '{"type": "object"}'
AD = {
    "ad_id": 1234567,
    "title": "Three-seat sofa, blue",
    "description": "Bought two years ago, no pets or smokers. Collect it from the ground floor.",
    "seller": {"name": "ann", "age_days": 412},
}


def microseconds(work: Callable[[Sequence[bytes]], object], value: bytes) -> float:
    """CPU time for a record, in the best of nine batches."""
    passes = []
    for _ in range(9):
        started = time.process_time()
        work([value] * BATCH)
        passes.append(time.process_time() - started)
    return min(passes) / BATCH * 1e6


def main() -> None:
    with running_registry() as registry:
        client, kind = registry.client, message("shop.Ad")
        formats = {
            "avro": (avro_writer(client)(AD), AvroDeserializer(client)),
            "protobuf": (protobuf_writer(client, kind)(kind(**AD)), ProtobufDeserializer(kind)),
            "json": (writer(JSONSerializer(ANY_OBJECT, client))(AD), JSONDeserializer(ANY_OBJECT)),
        }
        print(f"CPU µs for a record\n{'':10}{'bytes':>6}{'feedsift':>10}{'Confluent':>11}")
        for name, (value, deserializer) in formats.items():
            entry, read = Input(topic="ads", format=name), writer(deserializer)
            ours = microseconds(unpacker(Settings(schema_registry=registry.url), entry), value)
            theirs = microseconds(lambda values, read=read: list(map(read, values)), value)
            print(f"{name:10}{len(value):6}{ours:10.1f}{theirs:11.1f}")


if __name__ == "__main__":
    main()
