"""Downloads from a one-package mirror of conda-forge, on loopback."""

import hashlib
import json
import os
import socket
import subprocess
import sys
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from feedsift.downloads import condarc
from feedsift.downloads.cache import COMPLETE
from feedsift.downloads.conda import fetch, unpacked
from feedsift.errors import FeedsiftError
from feedsift.stack.toolchain import Tool, find

TOOL = Tool("tiny-tool", "--version", r"(\d+)\.(\d+)", (1, 0), "tiny-tool", "1")
RECORD = {"name": "tiny-tool", "version": "1.0", "build": "0", "build_number": 0, "depends": []}


def write_channel(channel, source):
    files = {
        "bin/tiny-tool": "#!/bin/sh\necho from the mirror\n",
        "info/index.json": json.dumps(RECORD | {"noarch": "generic"}),
        "info/files": "bin/tiny-tool\n",
    }
    package = channel / "noarch" / "tiny-tool-1.0-0.tar.bz2"
    package.parent.mkdir(parents=True)
    with tarfile.open(package, "w:bz2") as archive:
        for name, text in files.items():
            source.write_text(text)
            source.chmod(0o755)
            archive.add(source, name)
    record = RECORD | {"sha256": hashlib.sha256(package.read_bytes()).hexdigest()}
    listing = {"info": {"subdir": "noarch"}, "packages": {package.name: record}}
    package.with_name("repodata.json").write_text(json.dumps(listing))


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    write_channel(tmp_path / "conda-forge", tmp_path / "draft")
    for name in ("XDG_CACHE_HOME", "RATTLER_CACHE_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "cache"))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}"
        (tmp_path / "condarc").write_text(f"custom_channels:\n  conda-forge: {url}\n")
        monkeypatch.setenv("CONDARC", str(tmp_path / "condarc"))
        yield tmp_path / "conda-forge"
        server.shutdown()


def test_a_failed_download_is_explained_and_the_next_one_works(mirror):
    (package,) = mirror.rglob("*.bz2")
    hidden = package.rename(mirror / "hidden")
    with pytest.raises(FeedsiftError, match=r"install tiny-tool 1\.0 or later"):
        find(TOOL)
    hidden.rename(package)
    assert subprocess.check_output([find(TOOL)]) == b"from the mirror\n"


@pytest.mark.parametrize(
    ("text", "channel"),
    [
        ("", "conda-forge"),
        ("channel_alias: https://a.example/", "https://a.example/conda-forge"),
        (
            "{channel_alias: a, custom_channels: {conda-forge: 'https://b.example/conda-forge'}}",
            "https://b.example/conda-forge",
        ),
    ],
)
def test_condarc_names_the_mirror(text, channel, tmp_path, monkeypatch):
    (tmp_path / "condarc").write_text(text)
    monkeypatch.setattr(condarc, "FILES", ())
    monkeypatch.delenv("CONDA_CHANNEL_ALIAS", raising=False)
    monkeypatch.setenv("CONDARC", str(tmp_path / "condarc"))
    assert condarc.channel() == channel


def test_a_download_that_fails_once_is_tried_again(mirror, monkeypatch):
    serve, refused = SimpleHTTPRequestHandler.do_GET, []

    def refuse_once(handler):
        if handler.path.endswith(".tar.bz2") and not refused:
            refused.append(handler.path)
            handler.send_error(404)  # which py-rattler would not retry by itself
        else:
            serve(handler)

    monkeypatch.setattr(SimpleHTTPRequestHandler, "do_GET", refuse_once)
    assert subprocess.check_output([find(TOOL)]) == b"from the mirror\n"
    assert refused


def test_a_failure_names_its_cause(mirror, tmp_path):
    with pytest.raises(FeedsiftError, match=r"cannot fetch other-tool .*No candidates"):
        fetch("other-tool 1.*", tmp_path / "tool", "alone")


def test_data_is_unpacked_and_only_the_wanted_folder_is_kept(mirror):
    folder = unpacked("tiny-tool", "1.0", "bin", "a tool")
    assert "from the mirror" in (folder / "tiny-tool").read_text()
    assert {path.name for path in folder.parent.iterdir()} == {"bin", COMPLETE}


def test_a_download_ends_with_the_process_that_wanted_it(tmp_path, eventually, alive):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        (tmp_path / "condarc").write_text(
            f"custom_channels:\n  conda-forge: http://127.0.0.1:{silent.getsockname()[1]}\n"
        )
        code = f"from feedsift.downloads.conda import fetch; fetch('x', {str(tmp_path)!r}, 'alone')"
        own = {"CONDARC": str(tmp_path / "condarc"), "RATTLER_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-c", code]
        with subprocess.Popen(command, env=os.environ | own) as parent:
            request, _ = silent.accept()
            installers = psutil.Process(parent.pid).children()
            parent.kill()
        with request:
            assert installers
            eventually(lambda: not alive(installers))
