import pytest

from tests.formats.producers import PROTOS, message, protobuf_writer

AD = {"ad_id": 2**60, "title": "é", "seller": {"name": "ann", "age_days": 0}}


def as_text(registry):
    """As a registry that does not compile: the same schemas, under the same ids."""
    seller, ad = registry.schemas
    seller["schema"] = (PROTOS / "shop/seller.proto").read_text()
    ad["schema"] = (PROTOS / "ad.proto").read_text()


@pytest.mark.parametrize("is_text", [False, True])
def test_a_record_names_its_message_among_those_of_the_schema(registry, unpacking, is_text):
    ad, comment = message("shop.Ad"), message("shop.Listing.Comment")
    thread = {"text": "a", "replies": [{"text": "b", "replies": []}]}
    values = [
        protobuf_writer(registry.client, ad)(ad(**AD)),
        protobuf_writer(registry.client, comment)(comment(**thread)),
    ]
    assert [value[5:8] for value in values] == [b"\0\x08\x80", b"\4\2\2"]
    if is_text:
        as_text(registry)
    assert unpacking("protobuf")(*values) == [AD, thread]


def test_fields_keep_their_names_numbers_and_zeros(registry, unpacking):
    listing = message("shop.Listing")
    same = {"views": 2**64 - 1, "state": "LIVE", "tags": ["a"], "email": "a@example.com"}
    full = listing(
        **same,
        bidders={"b": {"name": "bo"}},
        photo=b"\xff\0",
        posted={"seconds": 1798876800, "nanos": 120_000_000},
        note={"value": ""},
        price={"value": (-19990).to_bytes(2, signed=True), "scale": 2},
        fee={"currency_code": "EUR", "units": 2},
        by_flag={True: 7},
    )
    full.extra.update({"any": [1, None]})
    write = protobuf_writer(registry.client, listing)
    read, empty = unpacking("protobuf")(write(full), write(listing()))
    assert read == same | {
        "bidders": {"b": {"name": "bo", "age_days": 0}},
        "photo": "/wA=",
        "posted": "2027-01-02T08:00:00.120000Z",
        "note": "",
        "extra": {"any": [1, None]},
        "price": -199.9,
        "fee": {"currency_code": "EUR", "units": 2, "nanos": 0},
        "by_flag": {"true": 7},
    }
    nothing = {"bidders": {}, "tags": [], "photo": "", "by_flag": {}}
    assert empty == nothing | {"views": 0, "state": "DRAFT"}


def test_a_schema_may_use_proto2_and_confluents_options(registry, unpacking):
    text = """syntax = "proto2"; import "confluent/meta.proto";
    message Sms { required string text = 1 [(confluent.field_meta).tags = "PII"];
    optional int32 parts = 2 [default = 1]; optional string from = 3; }"""
    registry.register("sms", {"schema": text})
    assert unpacking("protobuf")(b"\0\0\0\0\1\0\x0a\2hi") == [{"text": "hi", "parts": 1}]


def test_a_bad_record_and_a_bad_schema_are_told_apart(registry, unpacking):
    ad = message("shop.Ad")
    good = protobuf_writer(registry.client, ad)(ad(**AD))
    frame, body = good[:5], good[6:]
    assert unpacking("protobuf")(good[:-1], frame + b"\2\x12" + body, frame + b"\xff" * 9) == [
        "the record does not fit Protobuf schema 2 (DecodeError)",
        "the record names a message that its Protobuf schema does not have",
        "the record's Protobuf message indexes are damaged",
    ]
    registry.schemas[1]["schema"] = 'syntax = "proto3"; message Ad { Price price = 1; }'
    [fault] = unpacking("protobuf")(good)
    assert fault == 'schema 2 is not valid Protobuf: line 1:33: "Price" is not defined.'
