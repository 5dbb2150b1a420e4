"""`feedsift up` on the whole home that release 0.1.0 left, with its Kafka and Redis data.

`stored_home/write.py` wrote the sample, and recorded what the release then reported. Posts in it
expire as time passes, so nothing here relies on them.
"""

import json
import subprocess
import tarfile
from pathlib import Path

import httpx
import pytest

from feedsift.settings import Settings
from feedsift.stack import asked_for
from feedsift.transport.kafka import consumer
from harness.deployment import clean_environment

SAMPLE = Path(__file__).with_name("stored_home") / "0.1.0.tar.xz"


def keeps(new, old):
    """Whether `new` has all of `old`. Objects may have gained fields."""
    if isinstance(old, dict):
        return all(name in new and keeps(new[name], value) for name, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(keeps, new, old))
    return new == old


@pytest.mark.timeout(600)
def test_a_home_of_the_first_release_starts_with_nothing_lost(tmp_path, spawn, eventually):
    with tarfile.open(SAMPLE) as archive:
        archive.extractall(tmp_path, filter="data")
    before = json.loads((tmp_path / "reported.json").read_text())
    settings = Settings(home=tmp_path / "home")
    admin_token = (settings.home / "admin.token").read_text().strip()
    environment = clean_environment() | {"FEEDSIFT_HOME": str(settings.home)}
    options = {"env": environment, "cwd": tmp_path, "stdout": subprocess.PIPE, "text": True}

    def run(*arguments):
        command = spawn(*arguments, **options)
        output = command.communicate()[0]
        assert command.returncode == 0
        return output

    def call(route, body=None, token=admin_token):
        url, method = asked_for(settings).console + route, "GET" if body is None else "POST"
        headers = {"Authorization": f"Bearer {token}"}
        return httpx.request(method, url, json=body, headers=headers, timeout=60, trust_env=False)

    up = spawn("up", "--port", 0, **options)
    assert "ready" in up.stdout.readline()

    # Tokens
    assert keeps(json.loads(run("tokens", "list", "--json")), before["tokens"])
    assert call("/v1/session", token=before["secrets"]["ana"]).json()["role"] == "moderator"
    assert call("/v1/session", token=before["secrets"]["gone"]).status_code == 401

    # Labels, with the answers behind them; one was undone and one erased
    exported = sorted(map(json.loads, run("labels", "export").splitlines()), key=by_id)
    assert keeps(exported, sorted(before["labels"], key=by_id))
    erased = {"id": "erased", "text": "my home is in Private Lane", "labels": {"scam": False}}
    assert "erased" in call("/v1/labels", [erased]).json()[0]["error"]

    # The policy
    assert keeps(json.loads(run("policy", "show")), before["policy"])

    # The published base, and the hold on a refit of it
    models, held = call("/v1/models").json(), before["models"]["live"]
    assert (models["live"], models["base"], models["held"]) == (
        held,
        before["models"]["base"],
        True,
    )
    verdicts = call("/v1/classify", list(before["verdicts"]), before["secrets"]["gateway"]).json()
    for new, old in zip(verdicts, before["verdicts"].values(), strict=True):
        assert (new["model"], new["scores"]) == (held, old["scores"])

    post = {"id": "new", "text": "see you soon", "source": "sms", "author": "+15550199"}
    assert call("/v1/posts", [post]).json() == [{"id": "new"}]
    with consumer(settings, consumer_timeout_ms=120_000) as reader:
        reader.subscribe([settings.topic("verdicts")])
        verdict = next(json.loads(record.value) for record in reader if record.key == b"new")
    assert (verdict["model"], verdict["action"], verdict["by"]) == (held, "flag", "rule")

    # Learning goes on. An undo skips the gate, so the refit is sure to go live.
    assert "error" not in call("/v1/labels/undo", ["kettle"]).json()[0]
    assert call("/v1/models/resume", {}).is_success
    old_versions = {each["version"] for each in before["models"]["versions"]}
    eventually(lambda: call("/v1/models").json()["live"] not in old_versions, timeout=180)
    assert call("/v1/models").json()["base"] == before["models"]["base"]


def by_id(label):
    return label["id"]
