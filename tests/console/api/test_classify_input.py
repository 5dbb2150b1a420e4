import pytest

from harness.deployment import tenant
from tests.streams.client import SCAM

ADS = {"id": "ad_id", "text": ["title", "description"]}
INPUTS = [
    {"topic": "shop.ads", "source": "shop", "id_prefix": "ad:", "format": "avro", "fields": ADS},
    {"topic": "sms.eu", "source": "sms"},
    {"topic": "sms.us", "source": "sms"},
]


@pytest.fixture(scope="module")
def client(servers, serving):
    """With no schema registry, which a console needs only for dead letters."""
    with tenant(servers, inputs=INPUTS) as settings, serving(settings) as console:
        yield console.client("ingest")


@pytest.mark.parametrize("name", ["shop.ads", "shop"])
def test_json_records_are_read_with_the_mapping_of_the_named_input(client, name):
    records = [{"ad_id": 7, "title": None, "description": SCAM}, {"ad_id": 8}, {"title": 9}]
    scam, empty, bad = client.post(f"/v1/classify?input={name}", json=records).json()
    assert (scam["id"], scam["action"], scam["source"]) == ("ad:7", "flag", "shop")
    assert (empty["id"], empty["action"]) == ("ad:8", "pass")
    assert "$.title" in bad["error"]


def test_a_bare_text_is_no_record_of_an_input(client):
    [answer] = client.post("/v1/classify?input=shop", json=[SCAM]).json()
    assert "Expected `object`" in answer["error"]


@pytest.mark.parametrize("name", ["shop.adverts", "sms"])
def test_a_name_of_no_input_or_of_several_is_refused(client, name):
    answer = client.post(f"/v1/classify?input={name}", json=[])
    assert answer.is_client_error
    assert "shop.ads, sms.eu, sms.us" in answer.text
