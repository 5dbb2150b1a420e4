import csv
import io
import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from subprocess import PIPE

import pytest
from typer.testing import CliRunner

from feedsift.cli.classify import app

SCAM = "URGENT! You have won a £900 prize. Claim now: call 09061701461 or visit bit.ly/win-now"
CHAT = "See you at lunch, I'll bring the notes"


@pytest.fixture
def classify(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(files, *options):
        for name, content in files.items():
            (tmp_path / name).write_text(content, encoding="utf-8")
        return CliRunner().invoke(app, [*files, *options])

    return run


def verdicts(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def table(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


def test_each_post_gets_a_verdict_in_order(classify):
    result = classify({"a.txt": f"{SCAM}\n\n{CHAT}", "b.csv": f"id,sms\n007,{SCAM}"})
    found = [(verdict["id"], verdict["action"]) for verdict in verdicts(result)]
    assert found == [("a.txt:1", "flag"), ("a.txt:3", "pass"), ("007", "flag")]
    assert (result.exit_code, result.stderr) == (0, "")


def test_order_holds_over_many_batches(classify):
    result = classify({"a.txt": f"{CHAT}\n" * 20_000 + "hi\n" * 100})
    assert [verdict["id"] for verdict in verdicts(result)] == [
        f"a.txt:{line}" for line in range(1, 20_101)
    ]


def test_policy_comes_from_the_settings(classify, tmp_path):
    (tmp_path / "feedsift.toml").write_text('[policy]\nblock_domains = ["example.com"]')
    (verdict,) = verdicts(classify({"a.txt": "notes at https://example.com/a"}, "--explain"))
    assert (verdict["action"], verdict["by"]) == ("flag", "rule")
    assert "example.com" in verdict["reasons"][0]["rule"]


def test_bad_rows_and_files_are_reported_and_the_rest_served(classify):
    posts = '{"text": "a"}\n{"text": 5}\noops\n{"text": "b"}'
    result = classify({"bad.csv": "x,y\n1,2", "a.jsonl": posts})
    assert [verdict["id"] for verdict in verdicts(result)] == ["a.jsonl:1", "a.jsonl:4"]
    assert result.exit_code == 1
    for place in ("bad.csv: no text column", "a.jsonl, line 2:", "a.jsonl, line 3:"):
        assert place in result.stderr


def test_csv_keeps_the_users_columns_and_makes_no_formula(classify):
    content = f'Nr,Message,action\n007,"=HYPERLINK(""x"")",keep\n008,{SCAM},@me\n'
    first, second = table(classify({"a.csv": content}, "--format", "csv", "--explain"))
    assert list(first.values())[:3] == ["007", '\'=HYPERLINK("x")', "keep"]
    assert (second["action"], second["feedsift_action"]) == ("'@me", "flag")
    assert float(second["feedsift_scam_score"]) > 0.8
    assert "threshold" in second["feedsift_reasons"]


def test_csv_keeps_fields_that_turn_up_after_its_header(classify):
    files = {"a.jsonl": '{"text": "a", "n": 1.10}', "b.jsonl": '{"text": "b", "late": [1]}'}
    first, second = table(classify(files, "--format", "csv"))
    assert (first["n"], second["text"], second["other_fields"]) == ("1.10", "b", '{"late":[1]}')


@pytest.mark.parametrize(
    "lines", [["one, two", "three"], ['{"text": "a"}', '{"text": "b"}'], ["id,text\n1,a", "2,b"]]
)
def test_slow_pipe_is_answered_line_by_line(spawn, lines):
    process = spawn("classify", stdin=PIPE, stdout=PIPE, text=True, env=os.environ)
    for line in lines:
        print(line, file=process.stdin, flush=True)
        assert "action" in json.loads(process.stdout.readline())
    process.stdin.close()
    assert process.wait() == 0


def test_closed_pipe_is_quiet(spawn, tmp_path):
    (tmp_path / "a.txt").write_text(f"{CHAT}\n" * 20_000)
    process = spawn("classify", tmp_path / "a.txt", stdout=PIPE, stderr=PIPE, env=os.environ)
    assert process.stdout.readline()
    process.stdout.close()
    assert process.stderr.read() == b""


def test_terminal_gets_a_table_in_which_posts_stay_text(spawn, tmp_path):
    (tmp_path / "a.txt").write_text(f"[bold]hi \x1b]0;title\x07\n{SCAM}", encoding="utf-8")
    screen, terminal = pty.openpty()
    spawn("classify", tmp_path / "a.txt", stdout=terminal, env=os.environ | {"NO_COLOR": "1"})
    os.close(terminal)
    shown = b""
    with os.fdopen(screen, "rb", buffering=0) as reader, suppress(OSError):
        while more := reader.read(4096):
            shown += more
    header, first, second = shown.decode().splitlines()
    assert "scam" in header
    assert r"[bold]hi \x1b]0;title\x07" in first
    assert "flag" in second


def test_classify_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "feedsift", "classify", "--device", "cpu"]
    ran = subprocess.run(command, input=CHAT, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip().split(".")[0] for line in ran.stderr.splitlines()}
    assert "msgspec" in imported
    assert not imported & {"torch", "faust", "kafka", "aiokafka", "redis", "pyarrow", "sklearn"}


def test_a_chats_turn_is_scored_with_its_authors_earlier_turns(classify):
    turns = [("a", "sam", SCAM), ("b", "sam", "ok"), ("a", "kim", "ok"), ("a", "sam", "ok")]
    posts = (dict(zip(("conversation", "author", "text"), one, strict=True)) for one in turns)
    found = verdicts(classify({"a.jsonl": "\n".join(map(json.dumps, posts))}))
    assert [verdict["action"] for verdict in found] == ["flag", "pass", "pass", "flag"]
