import socket

import pytest

from feedsift.errors import FeedsiftError
from feedsift.settings import Settings
from feedsift.stack import parts
from feedsift.stack.guard import Guard
from feedsift.stack.ports import is_free


def test_a_port_that_was_asked_for_and_is_taken_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        with pytest.raises(FeedsiftError, match=f"port {port}.*--port"):
            parts.console_port(Settings(console={"port": port}))
    assert parts.console_port(Settings(console={"port": port})) == port


def test_the_default_port_gives_way_to_another_home(monkeypatch):
    default = Settings().console.port
    monkeypatch.setattr(parts, "is_free", lambda port, host: port != default)
    assert parts.console_port(Settings()) != default


def test_port_0_becomes_a_real_one():
    port = parts.console_port(Settings(console={"port": 0}))
    assert port > 0
    assert is_free(port)


@pytest.mark.parametrize(
    ("host", "url"), [("0.0.0.0", "http://127.0.0.1:80"), ("::", "http://[::1]:80")]
)
def test_the_console_s_address_is_one_that_a_browser_opens(host, url):
    assert parts.console_url(Settings(console={"host": host}), 80) == url


def test_each_worker_has_a_log_of_its_own(tmp_path):
    with Guard() as guard:
        children = parts.part_children(Settings(home=tmp_path, stack={"workers": 2}), guard, 80)
    logs = [child.log.name for child in children if child.name == "worker"]
    assert logs == ["worker-1.log", "worker-2.log"]


def test_the_kernel_compiler_runs_to_its_end(tmp_path):
    with Guard() as guard:
        compiler = parts.kernel_compiler(Settings(home=tmp_path), guard)
        compiler.start()
        compiler.wait()
    assert compiler.status == 0, compiler.failure()


def test_a_part_does_not_repeat_up_s_warning_about_a_retired_setting(tmp_path, monkeypatch):
    monkeypatch.setenv("FEEDSIFT_LEARNING__CAMPAIGN_SIZE", "50")
    monkeypatch.setattr(parts, "wanted_parts", lambda _: ["status"])
    with Guard() as guard:
        [part] = parts.part_children(Settings(home=tmp_path), guard, 80)
        part.start()
        part.wait()
    assert "nothing is running" in part.log.read_text()
    assert "campaign_size" not in part.log.read_text()
