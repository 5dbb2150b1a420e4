import json

import pytest
from typer.testing import CliRunner

from feedsift.cli.main import app
from feedsift.errors import FeedsiftError


@pytest.fixture
def lists(environment):
    def run(*words, **options):
        arguments = ["lists", *map(str, words)]
        return CliRunner().invoke(
            app, arguments, env=environment, catch_exceptions=False, **options
        )

    return run


def test_load_add_remove_show_and_delete(lists, tmp_path):
    (path := tmp_path / "bad.txt").write_text("Evil.top\nnonsense\n+44 7700 900123\n")
    loaded = lists("load", "bad", path, "--action", "flag")
    assert (loaded.exit_code, loaded.stdout[:22]) == (1, "bad: 2 entries to flag")
    assert "bad.txt, line 2: not a domain" in loaded.stderr
    assert lists("add", "bad", "@King", "--expires", "2h").stdout.startswith("Added 1.")
    removed = lists("remove", "bad", "0044 7700-900123", "absent.top")
    assert removed.stdout.startswith("Removed 1; not on the list: 1.")
    evil, king = lists("show", "bad").stdout.splitlines()
    assert (evil, king[:22]) == ("domain:evil.top", "handle:@king  # until ")
    path.write_text(f"{evil}\n{king}\n")
    lists("load", "copy", path, "--action", "review")
    lists("delete", "bad")
    [copy] = json.loads(lists("show", "--json").stdout)
    assert (copy["name"], copy["action"], copy["entries"]) == ("copy", "review", 2)


def test_an_empty_file_or_a_bad_expiry_changes_nothing(lists, tmp_path):
    lists("add", "bad", "evil.top", "--action", "flag")
    (path := tmp_path / "bad.txt").write_text("# the download failed\n")
    with pytest.raises(FeedsiftError, match="no good entry"):
        lists("load", "bad", path)
    for expiry in ("2", "0s", "2020-01-01", "soon"):
        with pytest.raises(FeedsiftError, match="--expires"):
            lists("add", "bad", "other.top", "--expires", expiry)
    assert lists("show", "bad").stdout == "domain:evil.top\n"
