import json
from datetime import UTC, date, datetime
from decimal import Decimal
from types import SimpleNamespace
from uuid import UUID

import pytest
from hypothesis import given
from hypothesis import strategies as st

from feedsift.formats.schemas import Schema
from feedsift.formats.unpacking import _Unpacker
from tests.formats.producers import AD, avro_writer


def record_of(**types):
    fields = [{"name": name, "type": kind} for name, kind in types.items()]
    return {"type": "record", "name": "Some", "fields": fields}


def logical(kind, name, **more):
    return {"type": kind, "logicalType": name, **more}


def test_each_record_is_read_by_its_own_schema_and_its_references(registry, unpacking):
    first = {"ad_id": 2**60, "title": "é", "description": None, "seller": None}
    second = first | {"seller": {"name": "ann", "age_days": 0}, "price": 9.5}
    later = AD | {"fields": [{"name": "price", "type": "double"}, *AD["fields"]]}
    values = avro_writer(registry.client)(first), avro_writer(registry.client, later)(second)
    assert unpacking("avro")(values[0], None, values[1]) == [first, None, second]


@pytest.mark.parametrize(
    ("kind", "written", "read"),
    [
        (logical("bytes", "decimal", precision=9, scale=2), Decimal("-199.90"), -199.9),
        (
            logical("long", "timestamp-millis"),
            datetime(2027, 1, 2, 8, tzinfo=UTC),
            "2027-01-02T08:00:00Z",
        ),
        (logical("long", "timestamp-millis"), 2**63 - 1, 2**63 - 1),
        (logical("int", "date"), date(2027, 1, 2), "2027-01-02"),
        (logical("string", "uuid"), UUID(int=1), str(UUID(int=1))),
        ("bytes", b"\xff\0", "/wA="),
        ("double", float("nan"), None),
        (["null", "long", "string"], "either", "either"),
        ({"type": "enum", "name": "State", "symbols": ["DRAFT", "LIVE"]}, "LIVE", "LIVE"),
        ({"type": "map", "values": {"type": "array", "items": "int"}}, {"a": [1]}, {"a": [1]}),
    ],
)
def test_a_type_becomes_the_json_that_a_person_would_write(
    registry, unpacking, kind, written, read
):
    value = avro_writer(registry.client, record_of(field=kind))({"field": written})
    assert unpacking("avro")(value) == [{"field": read}]


def test_a_topics_schema_may_be_a_union_of_references(registry, unpacking):
    seller = {"name": "ann", "age_days": 3}
    value = avro_writer(registry.client, ["shop.Seller", AD])(seller)
    assert unpacking("avro")(value) == [seller]


def test_a_record_that_does_not_fit_its_schema_is_refused(registry, unpacking):
    good = avro_writer(registry.client)({"ad_id": 1, "title": "secret"})
    short, long, garbled = unpacking("avro")(good[:-4], good + b"x", good.replace(b"se", b"\xff?"))
    assert short == "the record does not fit Avro schema 2 (EOFError)"
    assert long == "the record goes on after its Avro schema ends"
    assert garbled == "the record does not fit Avro schema 2 (UnicodeDecodeError)"


def test_a_record_nested_without_end_is_refused(registry, unpacking):
    registry.register("chain", {"schema": json.dumps(record_of(next=["null", "Some"]))})
    [fault] = unpacking("avro")(b"\0\0\0\0\1" + b"\2" * 200_000 + b"\0")
    assert "RecursionError" in fault


DECIMAL = logical("bytes", "decimal", precision=9, scale=2)


def test_a_decimal_that_would_take_seconds_to_convert_is_refused(registry, unpacking):
    frame = avro_writer(registry.client, record_of(field=DECIMAL))({"field": Decimal(1)})[:5]
    long = avro_writer(registry.client, record_of(field="bytes"), "other")({"field": b"a" * 1025})
    assert "a decimal of over 1,024 bytes" in unpacking("avro")(frame + long[5:])[0]


@given(
    st.sampled_from(
        [
            DECIMAL,
            logical("long", "timestamp-micros"),
            logical("int", "time-millis"),
            logical("string", "uuid"),
            ["null", "string", {"type": "enum", "name": "State", "symbols": ["LIVE"]}],
            {"type": "map", "values": {"type": "array", "items": "double"}},
        ]
    ).map(json.dumps),
    st.binary(max_size=12),
)
def test_any_bytes_give_a_value_that_json_can_hold_or_a_fault(kind, payload):
    source = SimpleNamespace(schema=lambda number, name: Schema("AVRO", kind, {}))
    [value], faults = _Unpacker(source, "avro").unpack([b"\0\0\0\0\1" + payload])
    assert (value is None) == bool(faults)
    json.loads(value or "null")
