"""A plain install: it has all that plain commands import, and says how to get the rest."""

import ast
import json
import subprocess
import sys
import tomllib
from importlib.metadata import distribution, packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import feedsift
from feedsift.extras import install_command

PACKAGE = Path(feedsift.__file__).parent
# Imported only behind `needs_extra`, or once a deep model is loaded.
OPTIONAL = ("models/deep/", "models/report/topics.py", "models/devices.py")
WITHOUT = """
import sys
sys.modules.update(dict.fromkeys(sys.argv.pop(1).split()))  # importing one of these now fails
"""


@pytest.fixture(scope="module")
def lacking():
    """The top-level modules that are installed here, but would not be by `pip install .`."""
    project = tomllib.loads((PACKAGE.parent / "pyproject.toml").read_text())["project"]
    wanted, seen = list(map(Requirement, project["dependencies"])), set()
    while wanted:
        requirement = wanted.pop()
        for extra in ("", *requirement.extras):
            if (key := (canonicalize_name(requirement.name), extra)) not in seen:
                seen.add(key)
                for each in map(Requirement, distribution(requirement.name).requires or ()):
                    if not each.marker or each.marker.evaluate({"extra": extra}):
                        wanted.append(each)
    plain = {"feedsift", *(name for name, _ in seen)}
    return {
        module
        for module, owners in packages_distributions().items()
        if plain.isdisjoint(map(canonicalize_name, owners))
        and module not in sys.stdlib_module_names
    }


@pytest.fixture
def run_plain(lacking, tmp_path):
    def run(code, *arguments):
        command = [sys.executable, "-c", WITHOUT + code, " ".join(lacking), *arguments]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)

    return run


def plain_files():
    paths = (path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py"))
    return [path for path in paths if not path.as_posix().startswith(OPTIONAL)]


def test_no_plain_module_names_a_library_that_a_plain_install_lacks(lacking):
    assert {"torch", "gensim", "sklearn"} <= lacking
    found = []
    for path in plain_files():
        for node in ast.walk(ast.parse((PACKAGE / path).read_bytes())):
            if isinstance(node, ast.Import):
                found += [(str(path), each.name) for each in node.names]
            elif isinstance(node, ast.ImportFrom):
                found.append((str(path), node.module))
    assert [(path, name) for path, name in found if name.split(".")[0] in lacking] == []


def test_a_plain_install_imports_every_plain_module_trains_and_reports(run_plain, tmp_path):
    posts = [
        {"text": text.format(word), "labels": {"scam": answer}}
        for text, answer in (("claim your {} prize now", True), ("see you by the {} door", False))
        for word in ("red", "blue", "green", "big", "old", "new", "last", "gold")
    ]
    (tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, posts)))
    modules = [
        ".".join(("feedsift", *path.with_suffix("").parts)).removesuffix(".__init__")
        for path in plain_files()
        if path.stem != "__main__"
    ]
    code = """
from importlib import import_module
from feedsift.cli.main import app, main
for name in sys.argv[1:]:
    import_module(name)
app("train posts.jsonl --out model".split(), standalone_mode=False)
app("evaluate posts.jsonl --model model --report report.html".split(), standalone_mode=False)
sys.argv[1:] = "train posts.jsonl --arch lstm --out deep".split()
main()
"""
    done = run_plain(code, *modules)
    assert done.stderr.splitlines()[-1].startswith(
        "feedsift: the lstm architecture needs the extra `deep`"
    ), done.stderr
    assert done.stderr.strip().endswith(install_command("deep"))
    report = (tmp_path / "report.html").read_text()
    assert "of the variance" in report
    assert "needs the extra `deep`" in report


@pytest.mark.parametrize(
    ("origin", "arguments"),
    [
        (
            {"url": "file:///my%20clone", "dir_info": {"editable": True}},
            "--editable '/my clone[deep]'",
        ),
        ({"url": "file:///clone", "dir_info": {}}, "'feedsift[deep] @ file:///clone'"),
        (
            {"url": "https://git.example/fs", "vcs_info": {"vcs": "git", "commit_id": "ab12"}},
            "'feedsift[deep] @ git+https://git.example/fs@ab12'",
        ),
        ({}, "'.[deep]'  # in feedsift's clone"),
    ],
)
def test_the_install_command_names_where_feedsift_came_from(
    origin, arguments, tmp_path, monkeypatch
):
    record = tmp_path / "feedsift-0.1.0.dist-info"
    record.mkdir()
    (record / "direct_url.json").write_text(json.dumps(origin))
    monkeypatch.syspath_prepend(tmp_path)
    assert install_command("deep").endswith(f" -m pip install {arguments}")
