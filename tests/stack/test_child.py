import pytest

from feedsift.stack import child
from feedsift.stack.child import Child
from feedsift.stack.guard import Guard


@pytest.fixture
def script(tmp_path):
    with Guard() as guard:
        yield lambda text: Child("part", ["sh", "-c", text], guard, tmp_path / "part.log")


def test_a_failure_is_told_in_the_process_s_last_words(script):
    part = script(r"seq 100; printf 'no 100%% \377 model\n' >&2; exit 3")
    part.start()
    headline, *lines = part.failure().splitlines()
    assert "exit status 3" in headline
    assert lines[-2:] == ["100", "no 100% \ufffd model"]
    assert len(lines) == child.LAST_LINES


def test_a_log_keeps_its_end_and_stays_small(script, tmp_path, monkeypatch):
    monkeypatch.setattr(child, "LOG_BYTES", 500)
    part = script("seq 600")
    part.start()
    part.wait()
    assert part.log.read_text().endswith("600\n")
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 1000


def test_one_that_ignores_the_request_to_stop_is_killed(script, eventually):
    part, said = script("trap '' TERM; echo deaf; exec sleep 600"), []
    part.echo = said.append
    part.start()
    eventually(lambda: said)
    part.terminate()
    part.wait(patience_s=0.1)
    assert "signal 9" in part.ending()


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ('{"level": "info", "message": "serving"}', None),
        ('{"level": "warning", "message": "no Redis"}', "no Redis"),
        ('{"level": "critical", "message": "stopped", "error": "KeyError"}', "stopped: KeyError"),
        ('{"level": "warning", "logger": "aiokafka.cluster", "message": "retrying"}', None),
        ("feedsift: not a model", "feedsift: not a model"),
        ("[1]", "[1]"),
        ("Console: http://127.0.0.1:8470", None),
    ],
)
def test_people_see_trouble_in_plain_words(line, shown):
    assert child.for_people(line) == shown
