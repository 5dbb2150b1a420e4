"""Wrote `0.1.0.tar.xz`, the home in tests/test_upgrade.py. Never write a stored sample again.

    git archive 7506844 | tar -x -C RELEASE
    PYTHONPATH=RELEASE python tests/stored_home/write.py SAMPLE.tar.xz

It uses only that release's commands. Put Redis 7.0 on PATH: later ones read its files, but not the
other way round. The posts are model-written, and the secrets in the sample were never used again.
"""

import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path
from urllib.request import Request, urlopen

FEEDSIFT = [sys.executable, "-P", "-m", "feedsift"]
WORDS = (
    "red",
    "blue",
    "green",
    "big",
    "old",
    "new",
    "last",
    "gold",
    "small",
    "grey",
    "tall",
    "wet",
)
LESSONS = {"claim your {} prize now": True, "see you by the {} door": False}
PROBES = ["claim your prize", "see you soon", "the kettle fund needs your pin", "try evil.example"]
POLICY = """
block_domains = ["evil.example"]
thresholds.scam = { flag = 0.7, review = 0.3 }
sources.sms.block_authors = ["+15550199"]
"""
SETTINGS = """
topics.partitions = 1
learning.campaign_size = 100
"""


def run(*arguments, given=None):
    return subprocess.check_output([*FEEDSIFT, *arguments], input=given, text=True)


def wait_for(check):
    deadline = time.monotonic() + 300
    while not check():
        assert time.monotonic() < deadline, "the release did not get there"
        time.sleep(1)


def train(name, words):
    """From a few posts, so that the weights are mostly zeros and the sample stays small."""
    posts = [
        json.dumps({"text": text.format(word), "labels": {"scam": answer}})
        for text, answer in LESSONS.items()
        for word in words
    ]
    Path("lessons.jsonl").write_text("\n".join(posts))
    run("train", "lessons.jsonl", "--out", name)


def fill():
    """Use the running system, and return what it then reports."""
    run("models", "publish", "second")
    published = json.loads(run("models", "list", "--json"))
    Path("policy.toml").write_text(POLICY)
    run("policy", "apply", "policy.toml")
    tokens = {name: run("tokens", "create", name).strip() for name in ("ana", "gone")}
    tokens["gateway"] = run("tokens", "create", "gateway", "--role", "ingest").strip()
    run("tokens", "revoke", "gone")

    texts = {"blocked": "look at evil.example/now", "unsure": "the weather turned"}
    posts = [json.dumps({"id": name, "text": text}) for name, text in texts.items()]
    run("send", "-", given="\n".join(posts))
    wait_for(lambda: "unsure" in run("labels", "pool", "--json"))
    for name, answer, text, by in [
        ("kettle", "yes", "the kettle fund needs your pin", "ana"),
        ("lunch", "yes", "lunch is at noon, café Ørsted", "ana"),
        ("lunch", "no", "lunch is at noon, café Ørsted", "bo"),
        ("undone", "yes", "the bus is late again", "bo"),
        ("erased", "no", "my home is in Private Lane", "bo"),
    ]:
        run("labels", "give", f"scam={answer}", "--id", name, "--text", text, "--by", by)
    run("labels", "undo", "undone")
    run("labels", "erase", "erased")
    wait_for(lambda: json.loads(run("models", "list", "--json"))["live"] != published["live"])
    time.sleep(20)  # until the last label is fitted
    fitted = json.loads(run("models", "list", "--json"))["live"]
    run(
        "labels", "give", "scam=yes", "--id", "late", "--text", "wire the walrus fee", "--by", "ana"
    )
    wait_for(lambda: json.loads(run("models", "list", "--json"))["live"] != fitted)
    run("models", "rollback")
    time.sleep(20)
    return {
        "secrets": tokens,
        "tokens": json.loads(run("tokens", "list", "--json")),
        "labels": [json.loads(line) for line in run("labels", "export", "-").splitlines()],
        "models": json.loads(run("models", "list", "--json")),
        "policy": json.loads(run("policy", "show")),
        "verdicts": dict(zip(PROBES, classify(tokens["gateway"]), strict=True)),
    }


def classify(token):
    console = json.loads(Path("home/up.json").read_text())["console"]
    request = Request(f"{console}/v1/classify", json.dumps(PROBES).encode())
    request.add_header("Authorization", f"Bearer {token}")
    request.add_header("Content-Type", "application/json")
    return json.load(urlopen(request))


def main(sample):
    Path("feedsift.toml").write_text(SETTINGS)
    os.environ["FEEDSIFT_HOME"] = str(Path("home").absolute())
    train("first", WORDS[:8])
    train("second", WORDS)
    command, environment = (
        [*FEEDSIFT, "up", "--port", "0"],
        os.environ | {"FEEDSIFT_MODEL": "first"},
    )
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as up:
        try:
            assert "ready" in up.stdout.readline()
            Path("reported.json").write_text(json.dumps(fill(), indent=1))
        finally:
            up.terminate()
    with tarfile.open(sample, "w:xz", preset=9) as archive:
        for name in ("reported.json", "feedsift.toml", "home"):
            archive.add(name, filter=without_leftovers)


def without_leftovers(member):
    return None if member.name in ("home/logs", "home/kafka/tmp") else member


if __name__ == "__main__":
    sample = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory(prefix="feedsift-") as folder:
        os.chdir(folder)
        main(sample)
