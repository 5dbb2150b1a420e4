"""The docs' examples run, and what they name exists."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import typer

from feedsift.cli.main import app
from feedsift.settings import Settings
from feedsift.settings.policy import Policy

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


@each_page
def test_settings_examples_are_valid(page):
    for block in map(tomllib.loads, blocks(page, "toml")):
        kind = Policy if block.keys() <= Policy.model_fields.keys() else Settings
        assert kind(**block).model_fields_set == block.keys()


@each_page
def test_commands_and_their_flags_exist(page):
    code = [*blocks(page, "sh"), *re.findall(r"`(feedsift (?!is )[^`]+)`", page.read_text())]
    for line in re.findall(r"(?:^|[ /])feedsift ([a-z][^|#>\n]*)", "\n".join(code), re.M):
        command, words = typer.main.get_command(app), line.split()
        while hasattr(command, "get_command") and words and words[0].islower():
            command = command.get_command(None, words.pop(0))
            assert command, line
        flags = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
        assert set(re.findall(r"(?<![\w-])--[a-z-]+", " ".join(words))) <= flags | {"--help"}, line


def test_the_python_examples_run():
    examples = [*blocks(ROOT / "README.md", "python"), *blocks(ROOT / "docs/python.md", "python")]
    assert examples
    for example in examples:
        exec(example, {})


def test_the_readme_classifies_as_it_says(tmp_path):
    [line] = [each for each in (ROOT / "README.md").read_text().splitlines() if each[:5] == "echo "]
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    output = subprocess.check_output(line, shell=True, cwd=tmp_path, env=os.environ | path)
    assert b'"action":"flag"' in output
