import json
import subprocess

import httpx

from feedsift.stack.ports import free_port
from tests.streams.client import SCAM, lag, post, send


def run(spawn, *arguments, **options):
    process = spawn(
        *arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )
    output, errors = process.communicate()
    return process.returncode, output, errors


def test_with_nothing_running_it_says_so_and_still_prints_json(spawn, environment, tmp_path):
    empty = environment | {"FEEDSIFT_HOME": str(tmp_path / "empty")}
    code, output, errors = run(spawn, "status", "--json", env=empty)
    assert code == 1
    assert "nothing is running" in errors
    expected = {"ready": False, "kafka": None, "console": None, "model": None, "lag": None}
    assert json.loads(output).items() >= expected.items()


def test_the_commands_follow_a_worker_from_a_backlog_to_caught_up(
    settings, spawn, environment, eventually
):
    send(settings, [post(1, SCAM, source="sms"), post(2, source="sms"), b"\x1b[2J broken"])
    code, _, errors = run(spawn, "status")
    assert (code, "no worker is serving, and 3 posts are waiting" in errors) == (1, True)
    port = free_port()
    spawn("worker", env=environment | {"FEEDSIFT_METRICS_PORT": str(port)})
    eventually(lambda: lag(settings) == 0)
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, verify=False) as probes:
        flag = 'feedsift_worker_posts_total{action="flag",source="sms"} 1.0'
        eventually(lambda: flag in probes.get("/metrics").text and probes.get("/readyz").is_success)
    code, output, _ = run(spawn, "status", "--json")
    found = json.loads(output)
    assert (code, found["ready"], found["lag"], found["dead_letters"]) == (0, True, 0, 1)
    eventually(lambda: json.loads(run(spawn, "status", "--json")[1])["unfamiliar_rate"] == 0)
    assert found["model"] == found["parts"][0]["model"]
    assert f"on {found['parts'][0]['host']}, cpu\n" in run(spawn, "status")[1]
    password = (
        (settings.home / "kafka.properties").read_text().split("sasl.password=")[1].split()[0]
    )
    assert password not in output
    assert "\\x1b[2J broken" in run(spawn, "dead", "list")[1]
    assert "1  left: the record is not valid JSON" in run(spawn, "dead", "replay")[1]
    assert "Scored 2 posts" in run(spawn, "rescore", "--since", "1h", "--dry-run")[1]


def test_each_retired_setting_gets_one_plain_warning(spawn, settings, environment):
    (settings.home / "feedsift.toml").write_text("[learning]\ncampaign_size = 50")
    environment |= {"FEEDSIFT_LEARNING__FLAGGED_SIZE": "9"}
    code, _, errors = run(spawn, "labels", "list", env=environment)
    assert code == 0
    assert errors.splitlines() == [
        f"feedsift: the setting learning.{name} has no effect any more; remove it"
        for name in ("campaign_size", "flagged_size")
    ]
