import json

import pytest

from feedsift.pipeline.decode import decode
from feedsift.pipeline.step import Pipeline
from feedsift.settings import Settings
from feedsift.settings.policy import Policy
from feedsift.settings.stream import Input
from feedsift.transport.inputs import shape_of
from tests.formats.producers import FIELDS, avro_writer, message, protobuf_writer
from tests.pipeline.fixed import pipeline


@pytest.mark.parametrize("name", ["avro", "protobuf"])
def test_a_rule_reads_a_binary_records_own_fields(registry, name):
    kind = message("shop.Ad")
    sellers = [{"name": "ann", "age_days": days} for days in (0, 1, 400)] + [None]
    ads = [{"ad_id": 7, "title": "A bike", "seller": seller} for seller in sellers]
    if name == "avro":
        values = map(avro_writer(registry.client), ads)
    else:
        values = map(protobuf_writer(registry.client, kind), (kind(**ad) for ad in ads))
    entry = Input(topic="ads", format=name, fields=FIELDS)
    shape = shape_of(Settings(schema_registry=registry.url), entry)
    rule = {"name": "new", "when": "seller.age_days < 2 and ad_id == 7", "action": "review"}
    ruled = Pipeline(pipeline().bundle, Policy(rules=[rule]))
    verdicts = map(json.loads, ruled.run(decode(list(values), str, shape)).encode())
    assert [one["action"] for one in verdicts] == ["review", "review", "pass", "pass"]
