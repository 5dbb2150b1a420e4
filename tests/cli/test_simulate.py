import json

import pytest
from typer.testing import CliRunner

from feedsift.cli.main import app
from feedsift.errors import FeedsiftError
from harness.campaigns import chatter


@pytest.fixture
def simulate(tmp_path):
    def run(posts, *options):
        path = tmp_path / "posts.jsonl"
        path.write_text("".join(json.dumps(post) + "\n" for post in posts))
        arguments = ["simulate", str(path), "--out", str(tmp_path / "curves.html"), *options]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    return run


def test_curves_rise_with_labels_for_each_strategy_with_and_without_self_training(
    simulate, tmp_path
):
    posts = [
        {
            "text": f"{text} zorblat quenny flimb" if row % 4 else text,
            "labels": {"odd": row % 4 > 0},
        }
        for row, text in enumerate(chatter(160))
    ]
    options = ["--budget", "40", "--seeds", "2", "--strategy", "entropy", "--strategy", "random"]
    summary = json.loads(simulate(posts, *options, "--json").stdout)
    assert [(curve["strategy"], curve["self_training"]) for curve in summary["curves"]] == [
        ("entropy", False),
        ("random", False),
        ("entropy", True),
        ("random", True),
    ]
    for curve in summary["curves"]:
        assert (curve["labels"], len(curve["f1_by_seed"])) == ([0, 20, 40], 2)
        assert curve["f1"][0] == 0
        assert curve["f1"][-1] > 0.5
    assert (tmp_path / "curves.html").read_text().count("<svg") == 2


def test_a_file_with_no_yes_is_refused(simulate):
    with pytest.raises(FeedsiftError, match='too few labels for "scam"'):
        simulate([{"text": text, "labels": {"scam": False}} for text in chatter(20)])


def test_the_plots_never_overwrite_the_labelled_file(simulate, tmp_path):
    posts = [{"text": text, "labels": {"scam": True}} for text in chatter(20)]
    with pytest.raises(FeedsiftError, match="is one of the labelled files"):
        simulate(posts, "--out", str(tmp_path / "posts.jsonl"), "--budget", "1", "--seeds", "1")
    assert len((tmp_path / "posts.jsonl").read_text().splitlines()) == 20
