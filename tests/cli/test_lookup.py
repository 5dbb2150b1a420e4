import json
import re

import pytest
from typer.testing import CliRunner

from feedsift.cli.lookup import app
from feedsift.errors import FeedsiftError
from harness.deployment import environment_for

HOSTILE = "\x1b[2J\u202e\x9b\nforged: pass"
pytestmark = pytest.mark.parametrize("open_desk", ["sqlite"], indirect=True)


def run(desk, *arguments):
    environment = environment_for(desk.settings)
    result = CliRunner().invoke(app, arguments, env=environment, catch_exceptions=False, color=True)
    assert result.exit_code == 0, result.output
    return result.output


def test_an_id_a_sender_or_a_contact_shows_each_verdict_and_answer(desk, parcel):
    desk.post({"id": "a", "text": parcel(score=0.9), "author": "+15550100"})
    desk.post(("other", parcel(domain="other.top", score=0.9)))
    desk.answer("a", answer={"note": "the real courier"}, scam=False)
    desk.catch_up()
    shown = run(desk, "a")
    assert re.sub(r"\d{4}-\S+ \S+  ", "", shown).splitlines() == [
        "a: pass, from +15550100",
        f"  {parcel(score=0.9)}",
        "  flag by model: scam is at least 0.8, the threshold to flag",
        "  ann answered scam=no for the campaign: the real courier",
        "  pass by moderator: a moderator answered scam: no",
    ]
    assert run(desk, "+15550100") == run(desk, "post-help.top") == shown
    with pytest.raises(FeedsiftError, match="no post for nobody"):
        run(desk, "nobody")


def test_no_part_of_a_post_can_steer_the_terminal_or_forge_a_line(desk):
    desk.post({"id": f"a{HOSTILE}", "text": f"0.9 {HOSTILE}", "author": HOSTILE})
    desk.catch_up()
    shown = run(desk, f"a{HOSTILE}")
    assert shown.count(r"\x1b[2J\u202e\x9b\nforged") == 3
    assert all(line.isprintable() for line in shown.split("\n"))


def test_an_export_has_all_of_one_authors_posts_whole(desk):
    own = {"id": "a", "text": f"0.9 {HOSTILE}", "author": "ann"}
    desk.post(own, {"id": "b", "text": "0.9 another's", "author": "bob"})
    desk.send(
        desk.verdict("unseen", "a private word", "pass", "sample", "ann", sample_probability=1)
    )
    desk.catch_up()
    exported = {
        one["id"]: one for one in map(json.loads, run(desk, "ann", "--export").split("\n")[:-1])
    }
    assert exported.keys() == {"a", "unseen"}
    assert exported["a"]["post"] == own
    assert "a private word" not in run(desk, "ann")
