import json
import subprocess
import sys

import pytest
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from hypothesis import given, settings
from hypothesis import strategies as st

from feedsift.errors import FeedsiftError, Unavailable
from feedsift.formats import unpacking as module
from feedsift.schema import MAX_POST_BYTES
from feedsift.stack.ports import free_port
from tests.formats.producers import avro_writer, message, protobuf_writer, writer
from tests.formats.registry import PASSWORD
from tests.fuzzing import damaged

AD = {"ad_id": 1, "title": "a", "description": "b", "seller": {"name": "ann", "age_days": 2}}


@pytest.fixture
def ad(registry):
    return avro_writer(registry.client)(AD)


def test_json_schema_records_need_no_registry_and_may_be_plain(registry, unpacking):
    write = writer(JSONSerializer('{"type": "object"}', registry.client))
    assert unpacking("json", url=None)(write(AD), None, json.dumps(AD).encode()) == [AD, None, AD]


@pytest.mark.parametrize(
    ("value", "fault"),
    [
        (b'{"text": "a"}', "it looks like plain JSON"),
        (b"", "does not begin with a zero byte and a schema id"),
        (b"\0\xff\0\0\0a", "does not begin with a zero byte and a schema id"),
        (b"\0\0\0\0\x09a", "the schema registry has no schema 9"),
        (b"\0\0\0\0\3a", "schema 3 is JSON Schema, and the input's format is Avro"),
        (b"\0\0\0\0\4a", "has no version 1 of gone, which schema 4 refers to"),
        (b"\0\0\0\0\5a", "the references of schema 5 go round in a circle"),
        (b"\0\0\0\0\6a", "schema 6 is not valid Avro"),
        (b"\0\0\0\0\2" + b"a" * MAX_POST_BYTES, "and the limit is 262,144"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_refusal_names_its_cause_and_spares_the_neighbours(registry, unpacking, ad, value, fault):
    registry.register("json", {"schema": "{}", "schemaType": "JSON"})
    for subject, other in (("orphan", "gone"), ("circle", "circle")):
        reference = {"name": "a", "subject": other, "version": 1}
        registry.register(subject, {"schema": '"a"', "references": [reference]})
    registry.register("invalid", {"schema": '"nothing"'})
    before, found, after = unpacking("avro")(ad, value, ad)
    assert (before, fault in found, after) == (AD, True, AD)


@pytest.mark.parametrize("name", ["avro", "protobuf"])
def test_a_damaged_record_fares_the_same_whatever_its_neighbours(registry, unpacking, ad, name):
    kind, read = message("shop.Ad"), unpacking(name)
    good = ad if name == "avro" else protobuf_writer(registry.client, kind)(kind(**AD))

    @settings(max_examples=60)
    @given(st.lists(damaged(good[5:]).map(good[:5].__add__), max_size=3))
    def holds(values):
        assert read(*values, good) == [*(read(value)[0] for value in values), AD]

    holds()


@pytest.mark.parametrize("fault", [200, 302, 401, 403, 404, 429, 500, "hang up"])
def test_no_record_is_blamed_for_a_fault_of_the_registry(registry, unpacking, ad, fault):
    read, registry.fault = unpacking("avro"), fault
    with pytest.raises(Unavailable, match=f"schema registry at 127.0.0.1:{registry.server_port}"):
        read(ad)
    registry.fault = None
    assert read(ad) == [AD]


def test_a_schema_is_fetched_once_and_a_missing_one_now_and_then(
    registry, unpacking, ad, monkeypatch
):
    read, unknown = unpacking("avro"), b"\0\0\0\0\3\2a"
    monkeypatch.setattr(module, "FAULT_S", 10**9)
    registry.asked.clear()
    read(ad, unknown, ad, unknown)
    registry.register("late", {"schema": '"string"'})
    assert read(ad, unknown) == [AD, "the schema registry has no schema 3"]
    assert len(registry.asked) == 3  # with the reference
    monkeypatch.setattr(module, "FAULT_S", 1e-6)
    assert read(ad, unknown) == [AD, "a"]
    assert len(registry.asked) == 4


@pytest.mark.parametrize(
    ("url", "error", "cause"),
    [
        ("http://other:{password}@{server}", Unavailable, "check the user and password"),
        ("http://reader:{password}@{server}/wrong", Unavailable, "is not a registry's"),
        ("https://reader:{password}@{server}", Unavailable, "SSL"),
        ("http://reader:{password}@127.0.0.1:{closed}", Unavailable, "refused"),
        ("reader:{password}@{server}", FeedsiftError, "give one URL"),
        ("http://reader:{password}@{server},http://a:b@{server}", FeedsiftError, "give one URL"),
        ("http://reader:s3cr/et", FeedsiftError, "give one URL"),
        (None, FeedsiftError, "set schema_registry"),
    ],
)
def test_a_wrong_url_is_named_without_its_secret(registry, unpacking, ad, url, error, cause):
    names = {"server": f"127.0.0.1:{registry.server_port}", "closed": free_port()}
    with pytest.raises(error, match=cause) as raised:
        unpacking("avro", url and url.format(password=PASSWORD, **names))(ad)
    assert "s3cr" not in str(raised.value)


def test_a_password_may_be_percent_encoded(registry, unpacking, ad):
    url = registry.url.replace(PASSWORD, "s3cr%2Fet+w%40rd") + "/"
    assert unpacking("avro", url)(ad) == [AD]


def test_the_libraries_are_imported_only_for_an_input_that_needs_them():
    loaded = "import sys, feedsift.formats; print({'fastavro', 'google.protobuf'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", loaded]) == b"set()\n"
