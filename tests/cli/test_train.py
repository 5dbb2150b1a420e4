import json

import numpy as np
import pytest
from typer.testing import CliRunner

import feedsift
from feedsift.cli.evaluate import app as evaluate_app
from feedsift.cli.train import app as train_app
from feedsift.errors import FeedsiftError
from feedsift.models.bundle import Bundle, load_bundle
from feedsift.models.distilling import served_scores
from feedsift.training.anchors import built_in
from tests.models.deep import tiny
from tests.models.deep.tiny import posts_about


def run(app, *arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def write(path, posts):
    path.write_text("".join(json.dumps(post) + "\n" for post in posts))
    return path


@pytest.fixture
def pets(tmp_path):
    posts = posts_about("pets", 12, pets=True) + posts_about("chat", 12, pets=False, sarcasm=False)
    return write(tmp_path / "pets.jsonl", posts)


def test_a_trained_model_is_saved_and_can_be_evaluated(pets, tmp_path):
    told = run(train_app, pets, "--out", tmp_path / "model")
    assert "pets: 12 yes, 12 no" in told
    assert "sarcasm: 0 yes, 12 no; left out" in told
    found = json.loads(run(evaluate_app, pets, "--model", tmp_path / "model", "--json"))
    assert found["version"] == load_bundle(tmp_path / "model").version
    assert found["detectors"]["pets"]["f1"] == 1
    assert found["detectors"]["pets"]["files"][str(pets)]["posts"] == 24


def test_going_on_from_the_starter_keeps_its_detectors(pets, tmp_path):
    run(train_app, pets, "--out", tmp_path / "model", "--from", "starter")
    assert load_bundle(tmp_path / "model").detectors == ("scam", "spam", "sarcasm", "pets")


def test_going_on_says_what_is_flagged_and_how_many_labels_look_wrong(tmp_path):
    posts = [post.labelled_post() for post in built_in()[::10]]
    scores = [verdict["scores"]["scam"] for verdict in feedsift.load().classify(posts)]
    for row in np.argsort(scores)[:5]:
        posts[row]["labels"]["scam"] = True
    file = write(tmp_path / "posts.jsonl", posts)
    told = run(train_app, file, "--out", tmp_path / "model", "--from", "starter")
    assert "scam: flags 0.0% of the posts labelled no; before, 0.0%" in told
    assert "contradicts 5 labels" in told


def test_a_deep_model_is_saved_beside_a_fast_one_and_replaced_whole(pets, tmp_path):
    out = tmp_path / "model"
    run(train_app, pets, "--out", out, "--arch", "cnn", "--option", "vectors=off", "--epochs", 1)
    assert load_bundle(out).deep.architecture == "cnn"
    (out / "notes.txt").write_text("mine")
    run(train_app, pets, "--out", out)
    assert sorted(path.name for path in out.iterdir()) == ["bundle.json", "fast", "notes.txt"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "."], "holds files and no model"),
        (["--out", "pets.jsonl"], "that is a file"),
        (["--out", "new", "--arch", "huge"], 'no architecture "huge"'),
        (["--out", "new", "--option", "c"], "KEY=VALUE"),
        (["--out", "new", "--option", "depth=3"], 'no option "depth"'),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(pets, monkeypatch, arguments, message):
    monkeypatch.chdir(pets.parent)
    with pytest.raises(FeedsiftError, match=message):
        run(train_app, pets, *arguments)
    assert list(pets.parent.iterdir()) == [pets]


def test_evaluate_compares_models_and_suggests_thresholds(tmp_path):
    posts = posts_about("scam", 20, scam=True) + posts_about("chat", 20, scam=False)
    file = write(tmp_path / "posts.jsonl", posts)
    assert "[policy.thresholds.scam]" in run(evaluate_app, file)
    both = json.loads(run(evaluate_app, file, "--model", "starter", "--model", "starter", "--json"))
    assert both["models"][1]["detectors"]["scam"]["difference_intervals"]["roc_auc"] == [0, 0]


def test_evaluate_names_a_detector_that_the_model_lacks(tmp_path):
    file = write(tmp_path / "posts.jsonl", posts_about("pets", 3, pets=True))
    with pytest.raises(FeedsiftError, match="no detector pets"):
        run(evaluate_app, file)


@pytest.mark.parametrize("arch", ["fast", "cnn"])
def test_scam_is_learnt_from_the_authors_own_turns(arch, tmp_path):
    def thread(own, other, scam):
        turns = [{"author": "eve", "text": own["text"]}, {"author": "bob", "text": other["text"]}]
        labels = {"scam": scam, "sarcasm": not scam}
        return {"text": "well then", "author": "eve", "context": turns, "labels": labels}

    pairs = list(zip(posts_about("casino", 20), posts_about("pets", 20), strict=True))
    posts = [thread(a, b, True) for a, b in pairs] + [thread(b, a, False) for a, b in pairs]
    file, out = write(tmp_path / "threads.jsonl", posts), tmp_path / "model"
    unlabelled = write(tmp_path / "more.jsonl", [posts[0] | {"text": "so"}])
    options = ["--option", "vectors=off", "--option", "window=16"] * (arch == "cnn")
    run(train_app, file, "--out", out, "--arch", arch, "--unlabelled", unlabelled, *options)
    bundle = load_bundle(out, "cpu")
    scam, honest = (bundle.deep or bundle.fast).score([post["text"] for post in pairs[0]])[:, 0]
    assert scam > 0.6 > 0.4 > honest


@pytest.fixture
def teacher(tmp_path):
    """Only its deep model knows that the words about pets are a scam's."""
    posts = posts_about("pets", 40, scam=True) + posts_about("casino", 40, scam=False)
    Bundle.of(load_bundle().fast, tiny.train("cnn", posts)).save(tmp_path / "teacher")
    return tmp_path / "teacher"


def test_teacher_passes_its_scores_to_a_fast_model_and_labels_overrule_it(teacher, tmp_path):
    traffic = [{"text": post["text"]} for post in posts_about("pets", 60) + posts_about("chat", 60)]
    given = "--teacher", teacher, "--unlabelled", write(tmp_path / "traffic.jsonl", traffic)
    assert "for 120 posts" in run(train_app, "--out", tmp_path / "a", "--from", "starter", *given)
    labels = write(tmp_path / "labels.jsonl", posts_about("pets", 10, scam=False))
    run(train_app, labels, "--out", tmp_path / "b", *given)
    unseen = posts_about("pets", 20, seed=9)
    before, taught, student, overruled = (
        served_scores(load_bundle(model, "cpu"), unseen).mean(axis=0)
        for model in ("starter", teacher, tmp_path / "a", tmp_path / "b")
    )
    assert load_bundle(tmp_path / "a").deep is None
    assert taught[0] - before[0] > 0.2
    assert student == pytest.approx(taught, abs=0.1)
    assert overruled[0] < student[0] / 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name a file of labelled posts"),
        (["--teacher", "starter"], "no deep model"),
        (["--teacher", "starter", "--arch", "cnn"], "leave out --arch"),
    ],
)
def test_teaching_that_cannot_work_is_refused(arguments, message, tmp_path):
    with pytest.raises(FeedsiftError, match=message):
        run(train_app, "--out", tmp_path / "model", *arguments)


def test_teacher_without_posts_is_refused(teacher, tmp_path):
    with pytest.raises(FeedsiftError, match="--unlabelled"):
        run(train_app, "--out", tmp_path / "model", "--teacher", teacher)
