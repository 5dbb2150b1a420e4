import pytest
from prometheus_client.parser import text_string_to_metric_families
from pydantic import SecretStr

from feedsift.health.presence import Presence
from tests.streams.client import post, send

READS = ("/metrics", "/v1/status", "/v1/dead", "/v1/models", "/v1/models/drift")
CHANGES = ("/v1/models/rollback", "/v1/models/resume", "/v1/dead/replay")


def metric(console, name):
    families = text_string_to_metric_families(console.client("metrics").get("/metrics").text)
    return sum(one.value for family in families for one in family.samples if one.name == name)


@pytest.mark.parametrize("role", ["moderator", "ingest", "metrics"])
def test_only_an_admin_changes_anything_and_only_operators_read(shared_console, role):
    client = shared_console.client(role)
    assert {client.post(path, json={}).status_code for path in CHANGES} == {403}
    assert {client.get(path).status_code for path in READS} == {200 if role == "metrics" else 403}


def test_the_metrics_token_opens_the_metrics_and_nothing_else(settings, serving):
    with serving(settings.model_copy(update={"metrics_token": SecretStr("scrape")})) as console:
        client = console.client_with("scrape")
        assert [client.get(path).status_code for path in READS] == [200, 401, 401, 401, 401]
        assert client.post("/v1/session").status_code == 401
        assert console.client_with("other").get("/metrics").status_code == 401


def test_a_stopped_worker_and_its_backlog_show_in_the_metrics(console, eventually):
    with Presence(console.settings, "worker") as worker:
        worker.ready = True
        eventually(lambda: metric(console, "feedsift_workers") == 1)
    send(console.settings, map(post, range(5)))
    eventually(lambda: metric(console, "feedsift_lag_posts") == 5)
    assert metric(console, "feedsift_workers") == 0
    problems = console.client().get("/v1/status").json()["problems"]
    assert problems == ["no worker is serving, and 5 posts are waiting"]
