"""The API page's commands, run in a real shell against the console that showed them."""

import json
import os
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from feedsift.console.access.keyring import signed_in_link
from feedsift.console.api.examples import VERSION
from feedsift.registry.publishing import Registry
from harness.nudged import nudged

pytestmark = pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on PATH")


def run(commands, **variables):
    """The status and the body of the reply to the last command, which is curl."""
    script = "\n".join(commands) + " --silent --write-out '%{http_code}'"
    environment = {"PATH": os.environ["PATH"], **variables}
    done = subprocess.run(["sh", "-c", script], env=environment, capture_output=True, check=True)
    return int(done.stdout[-3:]), done.stdout[:-3].decode()


def test_whoever_has_only_a_link_gets_a_token_runs_the_first_example_and_revokes_it(
    console, new_page
):
    page = new_page()
    page.goto(signed_in_link(console.settings, console.url))
    page.get_by_role("link", name="API").click()
    page.get_by_label("Name", exact=True).fill("gateway")
    page.get_by_role("button", name="Create a token").click()
    shown = page.locator("section", has_text="First request").locator("pre")
    expect(shown).to_have_count(2)
    commands = shown.all_text_contents()
    status, body = run(commands)
    assert (status, json.loads(body)[0]["action"]) == (200, "pass")
    assert "FEEDSIFT_TOKEN" not in page.content()

    page.get_by_role("button", name="Revoke gateway").click()
    page.get_by_role("dialog").get_by_role("button", name="Revoke").press("Enter")
    expect(page.get_by_text("Revoked gateway.")).to_be_visible()
    assert run(commands)[0] == 401


def test_every_example_is_accepted(console, open_page):
    with Registry(console.settings) as registry:
        earlier, newest = (registry.publish(nudged(number)).live for number in (1, 2))
    answer = {"id": "sms-1", "text": "Pay the fee", "labels": {"scam": True}}
    console.client().post("/v1/labels", json=[answer | {"answer": {"id": "a-1"}}])
    paths = console.client().get("/openapi.json").json()["paths"]

    shown = open_page("api").locator("details pre")
    expect(shown).to_have_count(sum(map(len, paths.values())))

    def turn(command):
        """What makes something goes before what reads it, and that before what removes it."""
        return "DELETE" in command or "erasures" in command, "-X P" not in command

    for command in sorted(shown.all_text_contents(), key=turn):
        version = earlier if "rollback" in command else newest
        status, body = run([command.replace(VERSION, version)], TOKEN=console.token())
        assert status in (200, 204), (command, body)
        assert not body.startswith('[{"error"'), (command, body)
