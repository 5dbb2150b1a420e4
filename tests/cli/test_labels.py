import json

import pytest
from typer.testing import CliRunner

from feedsift.cli.labels import app
from feedsift.errors import FeedsiftError
from feedsift.labels.files import exported
from feedsift.labels.records import FORMAT, Answer, Label
from feedsift.labels.submissions import submissions
from feedsift.review.answering import Labels
from harness.deployment import environment_for, tenant

HOSTILE = '=cmd|"/c calc"!A1, \x1b[2J\nพัสดุ [red]'


def run(settings, *arguments, status=0):
    arguments = list(map(str, arguments))
    result = CliRunner().invoke(
        app, arguments, env=environment_for(settings), catch_exceptions=False
    )
    assert result.exit_code == status, result.output
    return result.output


def test_an_entity_is_blocked_and_is_not_listed_as_a_post(settings):
    assert (
        run(settings, "give", "scam=yes", "--entity", "Evil.top") == "domain:evil.top: scam=yes\n"
    )
    with pytest.raises(FeedsiftError, match="must be confirmed"):
        run(settings, "give", "scam=yes", "--entity", "bit.ly")
    with pytest.raises(FeedsiftError, match="or else an --entity"):
        run(settings, "give", "scam=yes", "--entity", "evil.top", "--text", "hi")
    run(settings, "give", "scam=yes", "--entity", "bit.ly", "--confirm")
    assert run(settings, "list", "--json") == run(settings, "export") == ""
    assert "domain:bit.ly" in run(settings, "history")


def test_give_list_undo_and_erase(settings):
    given = run(
        settings, "give", "scam=yes", "spam=1", "--id", "a", "--text", HOSTILE, "--by", "ann"
    )
    assert given == "a: scam=yes spam=yes\n"
    assert run(settings, "give", "scam=no", "--id", "a", "--by", "bob") == "a: scam=no spam=yes\n"
    listed = run(settings, "list")
    assert "\\x1b[2J พัสดุ [red]" in listed
    assert "\x1b" not in listed
    assert run(settings, "undo", "--all-of", "bob", "--by", "cy").endswith(": 1\n")
    history = [json.loads(line) for line in run(settings, "history", "a", "--json").splitlines()]
    assert [(one["by"], one.get("undone_by")) for one in history] == [("bob", "cy"), ("ann", None)]
    assert "Posts: 0." in run(settings, "pool")
    receipt = run(settings, "erase", "a")
    assert "labels 1" in receipt
    assert f"{settings.topic('posts')}, until 20" in receipt
    assert run(settings, "export") == ""
    with pytest.raises(FeedsiftError, match='no detector "scm"'):
        run(settings, "give", "scm=yes", "--text", "typo")
    with pytest.raises(FeedsiftError, match="give its text"):
        run(settings, "give", "scam=yes", "--id", "unknown")


@pytest.mark.parametrize("name", ["labels.jsonl", "labels.csv"])
def test_export_then_import_keeps_who_and_when(settings, servers, tmp_path, name):
    post = {"id": "a", "text": HOSTILE, "context": ["one", "two"], "author": "+15550100"}
    with Labels(settings) as labels:
        labels.give([post | {"labels": {"scam": True, "spam": True}}], "ann")
        labels.give([post | {"labels": {"scam": False}}], "bob")
        labels.give([{"id": "007", "text": " Sure. ", "labels": {"sarcasm": True}}], "-cy")
        before = [(one.post, one.answers) for one in labels.services.label_topic.current()]
    run(settings, "export", tmp_path / name)
    assert name.endswith("jsonl") or "'=cmd" in (tmp_path / name).read_text()
    run(settings, "import", tmp_path / name)
    assert len(run(settings, "history", "--json").splitlines()) == 3
    with tenant(servers) as other, Labels(other) as labels:
        for _ in range(2):
            assert run(other, "import", tmp_path / name) == "Labels imported: 2.\n"
        assert [(one.post, one.answers) for one in labels.services.label_topic.current()] == before


def test_import_reports_bad_rows_and_keeps_the_others(settings, tmp_path):
    file = tmp_path / "labels.csv"
    file.write_text("text,labels.scam,labels.scm\nGood,yes,\nTypo,,yes\nBlank,,\n")
    output = run(settings, "import", file, "--by", "ann", status=1)
    assert '"Typo": no detector "scm"' in output
    assert "Labels imported: 1. Rows without a label: 1." in output
    (row,) = map(json.loads, run(settings, "list", "--json").splitlines())
    assert (row["text"], row["labelled_by"]) == ("Good", "ann")


def test_import_maps_a_moderation_log_and_says_if_it_changes_no_action(settings, tmp_path):
    file = tmp_path / "log.csv"
    file.write_text("title,body,outcome,user,date\nPrize,Pay now,removed,ann,2026-03-04T10:00Z\n")
    flags = ["--label", "outcome", "--labelled-by", "user", "--labelled-at", "date", "--label-word"]
    output = run(settings, "import", file, *flags, "removed=spam")
    assert "teach only spam, on which the policy does not act" in output
    assert "--detector scam" in output
    assert "does not act" not in run(settings, "import", file, *flags, "removed=scam")
    (row,) = map(json.loads, run(settings, "list", "--json").splitlines())
    assert (row["text"], row["labels"]["scam"]) == ("Prize\nPay now", True)
    assert (row["labelled_by"], row["labelled_at"]) == ("ann", "2026-03-04T10:00:00.000Z")


@pytest.mark.parametrize("open_desk", ["sqlite"], indirect=True)
def test_an_answer_for_one_post_leaves_its_campaign_and_keeps_its_note(desk, parcel):
    desk.post(("a", parcel(0, score=0.9)), ("b", parcel(1, score=0.9)))
    desk.catch_up()
    run(desk.settings, "give", "scam=no", "--id", "a", "--only-post", "--note", "quotes the scam")
    assert desk.actions() == {"a": "pass", "b": "flag"}
    answer = json.loads(run(desk.settings, "history", "a", "--json"))
    assert (answer["id"], answer["scope"], answer["note"]) == ("a", "post", "quotes the scam")
    assert answer["answer"] == desk.standing()["a"]["answer"]


@pytest.mark.parametrize("own", [3, [{"labels": {"scam": True}, "by": "mallory", "at": 1}]])
def test_a_posts_own_field_named_answers_is_not_exported_as_its_history(settings, own):
    post = {"id": "a", "text": "Who won?", "answers": own}
    answer = Answer({"scam": True}, "ann", 5).with_id()
    row = exported(Label(FORMAT, "a", post, "campaign", (answer,), 5))
    with Labels(settings) as labels:
        [restored] = labels.restore([row], "importer", False)
    assert restored.answers == (answer,)


@pytest.mark.parametrize(
    "when",
    [
        {"labelled_at": -(10**15)},
        {"answers": [{"labels": {"scam": True}, "by": "ann", "at": -(10**18)}]},
        {
            "answers": [
                {"labels": {"scam": False}, "by": "ann", "at": 1, "undone_at": 10**18},
                {"labels": {"scam": True}, "by": "ann", "at": 2},
            ]
        },
    ],
)
def test_a_time_that_no_export_could_write_is_refused_on_import(when):
    [result] = submissions([{"text": "a", "labels": {"scam": True}, **when}], ["scam"], "ann")
    assert isinstance(result, FeedsiftError)
    assert "1970" in str(result)


def test_a_user_with_no_name_is_asked_for_one(settings, monkeypatch):
    def nameless():
        raise KeyError("getpwuid(): uid not found")

    monkeypatch.setattr("getpass.getuser", nameless)
    with pytest.raises(FeedsiftError, match="--by"):
        run(settings, "give", "scam=yes", "--text", "hi")
