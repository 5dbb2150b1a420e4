"""The files under deploy/, against a real Prometheus."""

import json
import re
import shutil
import subprocess
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx
import msgspec
import pytest
import yaml
from pydantic import SecretStr

from feedsift.console.operations.metrics import families
from feedsift.console.operations.monitor import Snapshot
from feedsift.health.counts import DETAIL, SCORE_BINS, Counts, Served
from feedsift.health.presence import Presence, roster
from feedsift.operations.overview import Observer
from feedsift.operations.problems import problems
from feedsift.review.pool import Pool
from feedsift.stack.guard import Guard
from feedsift.stack.ports import free_port
from feedsift.times import now_ms
from tests.review.conftest import open_desk  # noqa: F401

DEPLOY = Path(__file__).parents[3] / "deploy"
RULES = DEPLOY / "prometheus" / "alerts.yml"
STEP = Counts({"sms": [90, 5, 5, 0]}, {"scam": [20] * SCORE_BINS}, [1] * 15, 1.0)

pytestmark = pytest.mark.skipif(
    not (shutil.which("prometheus") and shutil.which("promtool")), reason="no Prometheus is on PATH"
)


def assert_rules_pass(cases):
    result = subprocess.run(["promtool", "test", "rules", cases], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_each_alert_fires_when_it_should_and_not_before():
    cases = RULES.with_name("alerts_test.yml")
    assert_rules_pass(cases)
    alerts = set(re.findall(r"alert: (\w+)", RULES.read_text()))
    assert alerts == set(re.findall(r"alertname: (\w+)", cases.read_text()))


@pytest.mark.parametrize("open_desk", ["sqlite"], indirect=True)
@pytest.mark.parametrize(("budget", "alerts"), [(None, {"FeedsiftOldReviews"}), (2, set())])
def test_posts_over_the_daily_budget_raise_nothing(open_desk, tmp_path, budget, alerts):  # noqa: F811
    desk, long_ago = open_desk(review_per_day=budget), now_ms() - 5 * 3_600_000
    desk.send(*[desk.verdict(f"p{n}", f"Pay at https://fee{n}.top", at=long_ago) for n in range(5)])
    assert len(desk.waiting()) == (budget or 5)
    with closing(Observer(desk.settings)) as observer:
        overview = observer.observe()
    assert problems(overview, needs_workers=False) == []
    always = {"FeedsiftConsoleDown", "FeedsiftNoWorkers", "FeedsiftNoTrainer"}  # no part runs
    assert_firing(families(Snapshot(overview, STEP, [], [], None)), always | alerts, tmp_path)


def assert_firing(metrics, alerts, folder):
    """After half an hour of these same figures."""
    series = [
        {"series": one.name + selector(one.labels), "values": f"{float(one.value)}x30"}
        for metric in metrics
        for one in metric.samples
    ]
    expected = [{"labels": selector({"alertname": name}), "value": 1} for name in alerts]
    check = {"expr": "group by (alertname) (ALERTS)", "eval_time": "30m", "exp_samples": expected}
    case = {"interval": "1m", "input_series": series, "promql_expr_test": [check]}
    (folder / "case.yml").write_text(yaml.safe_dump({"rule_files": [str(RULES)], "tests": [case]}))
    assert_rules_pass(folder / "case.yml")


def selector(labels):
    return "{" + ",".join(f'{name}="{value}"' for name, value in labels.items()) + "}"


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
    with Pool(settings) as pool:
        pool.stats()  # creates the store, as a trainer would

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
