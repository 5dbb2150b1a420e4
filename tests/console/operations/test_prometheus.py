"""The files under deploy/, against a real Prometheus."""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import msgspec
import pytest
import yaml
from pydantic import SecretStr

from feedsift.health.counts import DETAIL, SCORE_BINS, Counts, Served
from feedsift.health.presence import Presence, roster
from feedsift.stack.guard import Guard
from feedsift.stack.ports import free_port

DEPLOY = Path(__file__).parents[3] / "deploy"
RULES = DEPLOY / "prometheus" / "alerts.yml"
STEP = Counts({"sms": [90, 5, 5, 0]}, {"scam": [20] * SCORE_BINS}, [1] * 15, 1.0)

pytestmark = pytest.mark.skipif(
    not (shutil.which("prometheus") and shutil.which("promtool")), reason="no Prometheus is on PATH"
)


def test_each_alert_fires_when_it_should_and_not_before():
    cases = RULES.with_name("alerts_test.yml")
    result = subprocess.run(["promtool", "test", "rules", cases], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    alerts = set(re.findall(r"alert: (\w+)", RULES.read_text()))
    assert alerts == set(re.findall(r"alertname: (\w+)", cases.read_text()))


@contextmanager
def prometheus(folder, token, *ports):
    """The shipped configuration, quicker, and with each job aimed at one local port."""
    config = yaml.safe_load(RULES.with_name("prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config["rule_files"] = [str(RULES)]
    (folder / "token").write_text(token)
    for job, port in zip(config["scrape_configs"], ports, strict=True):
        job["authorization"]["credentials_file"] = str(folder / "token")
        job["static_configs"] = [{"targets": [f"127.0.0.1:{port}"]}]
        job.pop("dns_sd_configs", None)
    (folder / "config.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_port()}"
    command = ["prometheus", f"--config.file={folder}/config.yml", "--log.level=error"]
    command += [f"--storage.tsdb.path={folder}/data", f"--web.listen-address={address}"]
    with Guard() as guard, httpx.Client(trust_env=False, verify=False) as client:
        server = guard.popen(command)

        def answers(query):
            with suppress(httpx.TransportError):
                reply = client.get(f"http://{address}/api/v1/query", params={"query": query})
                assert reply.status_code in (200, 503), reply.text
                results = reply.json()["data"]["result"] if reply.is_success else []
                return any(result["value"][1] != "NaN" for result in results)

        try:
            yield answers
        finally:
            server.kill()
            server.wait()


def test_every_dashboard_query_and_every_alerts_metric_has_data(
    settings, serving, eventually, tmp_path
):
    dashboard = json.loads((DEPLOY / "grafana" / "dashboards" / "feedsift.json").read_text())
    targets = [target for panel in dashboard["panels"] for target in panel["targets"]]
    silent = {target["expr"].replace("$__rate_interval", "20s") for target in targets}
    silent |= set(re.findall(r"(?<![:\w])feedsift_\w+", RULES.read_text()))
    settings = settings.model_copy(update={"metrics_token": SecretStr("scrape")})
    probed = settings.model_copy(update={"metrics_port": free_port()})
    total = STEP

    def serve_more():
        nonlocal total
        total = total.plus(STEP)
        worker.details[DETAIL] = msgspec.to_builtins(Served(total, STEP))

    def all_answer():
        serve_more()
        silent.difference_update(list(filter(answers, silent)))
        return not silent

    with Presence(probed, "worker") as worker, Presence(settings, "connect:smpp") as connector:
        worker.ready, worker.model, connector.details["connected"] = True, "abc", True
        serve_more()
        eventually(lambda: any(DETAIL in part.details for part in roster(settings)))
        with serving(settings) as console:
            ports = (httpx.URL(console.url).port, probed.metrics_port)
            with prometheus(tmp_path, "scrape", *ports) as answers, suppress(AssertionError):
                eventually(all_answer, 60)
    assert silent == set()
