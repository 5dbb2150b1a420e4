import pytest
from prometheus_client.parser import text_string_to_metric_families
from pydantic import SecretStr

from feedsift.health.presence import Presence
from feedsift.pipeline.dead import dead_letter
from feedsift.registry.publishing import Registry
from harness.nudged import nudged
from tests.streams.client import ids, post, send

READS = ("/metrics", "/v1/status", "/v1/dead", "/v1/models", "/v1/models/drift", "/v1/dead/search")
READS_OF_POSTS = ("/v1/models/labels?version=a", "/v1/models/compare?first=a&second=b")
CHANGES = ("/v1/models/rollback", "/v1/models/resume", "/v1/models/promote", "/v1/dead/replay")


def metric(console, name):
    families = text_string_to_metric_families(console.client("metrics").get("/metrics").text)
    return sum(one.value for family in families for one in family.samples if one.name == name)


@pytest.mark.parametrize("role", ["moderator", "ingest", "metrics"])
def test_only_an_admin_changes_anything_and_only_operators_read(shared_console, role):
    client = shared_console.client(role)
    assert {client.post(path, json={}).status_code for path in CHANGES} == {403}
    assert {client.get(path).status_code for path in READS} == {200 if role == "metrics" else 403}
    assert {client.get(path).status_code for path in READS_OF_POSTS} == {403}


@pytest.mark.parametrize("path", CHANGES)
def test_a_misspelt_key_is_refused(shared_console, path):
    refused = shared_console.client().post(path, json={"verison": "abc"})
    assert refused.status_code == 400
    assert "verison: unknown name" in refused.json()["detail"]


def test_a_rollback_takes_a_version_or_a_time_and_status_says_that_it_holds(console, eventually):
    admin = console.client()
    with Registry(console.settings) as registry:
        first = registry.publish(nudged(1)).serving
        newest = registry.publish(nudged(2)).live
        for wrong in ({"version": ""}, {"to": "soon"}, {"version": first.version, "to": "1s"}):
            assert admin.post("/v1/models/rollback", json=wrong).status_code == 400
        assert (registry.state().live, registry.state().held) == (newest, False)
        then = registry.state().find(first.version).live_at
        assert admin.post("/v1/models/rollback", json={"to": then}).json()["live"] == first.version
        assert registry.state().live == first.version
    listed = admin.get("/v1/models?limit=1&offset=1").json()
    assert (listed["versions"][0]["status"], listed["newest"], listed["offset"]) == (
        "held",
        newest,
        2,
    )
    eventually(lambda: admin.get("/v1/status").json()["held"])
    assert admin.post("/v1/models/resume").json()["live"] == newest
    eventually(lambda: admin.get("/v1/status").json()["held"] is False)


def test_a_replay_uses_the_inputs_that_the_settings_file_has_now(console):
    settings = console.settings
    letter = dead_letter("ads", 0, 0, "no text", b'{"id": "ad-1", "body": "Oak table"}')
    send(settings, [letter], settings.topic("dead"))
    assert console.client().post("/v1/dead/replay", json={}).json()["replayed"] == 0
    (settings.home / "feedsift.toml").write_text('[[inputs]]\ntopic = "ads"\nfields.text = "body"')
    assert console.client().post("/v1/dead/replay", json={}).json()["replayed"] == 1
    assert ids(settings) == {"ad-1"}


def test_the_metrics_token_opens_the_metrics_and_nothing_else(settings, serving):
    with serving(settings.model_copy(update={"metrics_token": SecretStr("scrape")})) as console:
        client = console.client_with("scrape")
        assert [client.get(path).status_code for path in READS] == [200] + [401] * 5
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
