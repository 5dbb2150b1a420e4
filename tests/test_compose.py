"""docker-compose.yml, as Compose reads it, and its services run as plain processes."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from feedsift.stack import toolchain
from feedsift.stack.guard import Guard
from feedsift.stack.jars import kafka_jars
from feedsift.stack.ports import is_listening
from harness.deployment import clean_environment
from tests.faults.brokers import free_ports
from tests.streams.client import SCAM

ROOT = Path(__file__).parents[1]


def compose(*arguments, profile="gpu"):
    program = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    if not shutil.which(program[0]) or subprocess.run([*program, "version"]).returncode:
        pytest.skip("needs Docker Compose, but no engine")
    command = [*program, "--profile", profile, *arguments, "config", "--format", "json"]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def make_env(folder):
    subprocess.run(["make", "-s", "-f", ROOT / "Makefile", ".env"], cwd=folder, check=True)
    return dict(line.split("=") for line in (folder / ".env").read_text().splitlines())


@pytest.fixture
def config(tmp_path):
    make_env(tmp_path)
    assert (tmp_path / ".env").stat().st_mode & 0o077 == 0
    return compose("--env-file", tmp_path / ".env").stdout


def test_there_are_no_default_passwords():
    assert "run `make .env`" in compose("--env-file", os.devnull).stderr


def test_an_env_file_gains_the_password_that_it_lacks_and_keeps_the_others(tmp_path):
    kept = make_env(tmp_path)
    del kept["POSTGRES_PASSWORD"]
    (tmp_path / ".env").write_text("\n".join(map("=".join, kept.items())))
    topped_up = make_env(tmp_path)
    assert len(topped_up.pop("POSTGRES_PASSWORD")) == 48
    assert topped_up == kept


def test_the_trainer_and_the_console_alone_reach_the_database(config):
    services = json.loads(config)["services"]
    users = {name for name, one in services.items() if "postgres" in one.get("depends_on", ())}
    assert users == {"trainer", "trainer-gpu", "console"}
    login = services["postgres"]["environment"]
    url = "postgresql://{POSTGRES_USER}:{POSTGRES_PASSWORD}@postgres:5432/{POSTGRES_DB}"
    for name in users:
        assert services[name]["environment"]["FEEDSIFT_DATABASE"] == url.format(**login)
    assert "ports" not in services["postgres"]


def test_the_gpu_profile_gives_worker_and_trainer_a_gpu_and_the_deep_starter(config):
    services = json.loads(config)["services"]
    for name in ("worker", "trainer"):
        plain, gpu = services[name], services[f"{name}-gpu"]
        added = {"FEEDSIFT_MODEL": "starter-deep", "FEEDSIFT_DEVICE": "cuda"}
        assert gpu["environment"] == plain["environment"] | added
        assert gpu["deploy"]["resources"]["reservations"]["devices"][0]["capabilities"] == ["gpu"]
        [folder] = [each["target"] for each in gpu["volumes"] if each["source"] == "downloads"]
        assert f"HF_HOME={folder}" in (ROOT / "Dockerfile").read_text()


def test_without_the_profile_no_service_needs_a_gpu(tmp_path):
    make_env(tmp_path)
    services = json.loads(compose("--env-file", tmp_path / ".env", profile="").stdout)["services"]
    assert {"worker", "trainer"} <= services.keys()
    assert not any("deploy" in each for each in services.values())


def test_ports_are_on_loopback_and_every_service_has_a_health_check(config):
    services = json.loads(config)["services"].values()
    assert {port["host_ip"] for each in services for port in each.get("ports", [])} == {"127.0.0.1"}
    assert all(each["healthcheck"]["test"] for each in services)


@pytest.mark.slow
def test_its_commands_and_settings_serve_a_post(config, postgres, tmp_path, spawn, eventually):
    config = re.sub(r'postgresql://[^"]+', postgres.url, config)
    ports = dict(zip(("9092", "9093", "9094", "6379", "8470"), free_ports(5), strict=True))
    config = re.sub(r"\b(kafka|redis)(?=:\d{4})|0\.0\.0\.0", "127.0.0.1", config)
    config = re.sub(rf"(?<=:)({'|'.join(ports)})\b", lambda port: str(ports[port[0]]), config)
    config = json.loads(config.replace("/var/lib/kafka/data", str(tmp_path / "kafka")))
    services = config["services"]
    with Guard() as guard:
        _start_servers(guard, config, ports["6379"], tmp_path)
        eventually(lambda: is_listening(ports["9092"]))
        for name, port in zip(("worker", "trainer", "console"), free_ports(3), strict=True):
            own = {"HOME": tmp_path / "home", "METRICS_PORT": port, "CONSOLE__PORT": ports["8470"]}
            environment = clean_environment() | services[name]["environment"]
            environment |= {f"FEEDSIFT_{key}": str(value) for key, value in own.items()}
            spawn(*services[name]["command"], env=environment)
            check = services[name]["healthcheck"]["test"][1:]
            options = {"env": environment, "capture_output": True, "executable": sys.executable}
            eventually(lambda c=check, o=options: not subprocess.run(c, **o).returncode, interval=1)
        token = {"Authorization": f"Bearer {services['console']['environment']['FEEDSIFT_TOKEN']}"}
        with httpx.Client(base_url=f"http://127.0.0.1:{ports['8470']}", headers=token) as console:
            console.post("/v1/posts", json=[{"id": "a", "text": SCAM}]).raise_for_status()
            eventually(lambda: "secure-bank-login" in console.get("/v1/flagged").text)
    assert not list(tmp_path.rglob("store.sqlite"))


def _start_servers(guard, config, redis_port, folder):
    """Kafka's image turns each KAFKA_A_B variable into the property a.b."""
    variables = config["services"]["kafka"]["environment"].items()
    lines = [f"{name[6:].lower().replace('_', '.')}={value}" for name, value in variables]
    (folder / "server.properties").write_text("\n".join(lines))
    (folder / "redis.conf").write_text(config["configs"]["redis"]["content"])
    options = {"cwd": folder, "stdout": subprocess.DEVNULL}
    redis = [toolchain.find(toolchain.REDIS), "redis.conf", "--bind", "127.0.0.1"]
    guard.popen([*redis, "--port", str(redis_port)], **options)
    java = toolchain.find(toolchain.JAVA)
    java = [java, "-Xmx512m", "-cp", kafka_jars(java) / "*"]
    formatting = ["format", f"--cluster-id={'A' * 21}w", "--config", "server.properties"]
    subprocess.run([*java, "kafka.tools.StorageTool", *formatting], check=True, **options)
    guard.popen([*java, "kafka.Kafka", "server.properties"], **options)
