"""`feedsift models`."""

import json
import time

import pytest

from feedsift import load
from feedsift.errors import FeedsiftError
from feedsift.models.bundle import Bundle
from feedsift.models.fast import train
from feedsift.models.interface import Training
from feedsift.registry.publishing import Registry
from feedsift.review.answering import Labels
from feedsift.times import now_ms
from feedsift.training.anchors import built_in
from harness.campaigns import MISSED, variants
from harness.nudged import nudged, starter
from tests.training.test_trainer import learnt, say, trainer


def test_publish_roll_back_and_resume(feedsift, tmp_path):
    assert "No model is published" in feedsift("models", "list")
    new = nudged(1)
    new.save(tmp_path)
    assert f"{new.version} is live" in feedsift("models", "publish", tmp_path)
    assert f"{starter().version} is live, held" in feedsift("models", "rollback")
    listed = json.loads(feedsift("models", "list", "--json"))
    assert (listed["live"], listed["base"], listed["held"]) == (
        starter().version,
        new.version,
        True,
    )
    assert f"{new.version} is live" in feedsift("models", "resume")
    assert "retired" in feedsift("models", "list")


def inverted(folder):
    """As if trained on labels that were read the wrong way round, and for `scam` alone."""
    posts = [{"text": one.text, "labels": {"scam": not one.labels["scam"]}} for one in built_in()]
    bundle = Bundle.of(train(posts[::10], Training()))
    bundle.save(folder)
    return bundle


def test_a_harmful_model_is_refused_unless_forced(feedsift, tmp_path):
    bad = inverted(tmp_path)
    with pytest.raises(FeedsiftError, match=r"lacks spam, sarcasm.*built-in ordinary posts"):
        feedsift("models", "publish", tmp_path)
    assert f"{starter().version} is live" in feedsift("models", "list")
    assert f"{bad.version} is live" in feedsift("models", "publish", tmp_path, "--force")


def test_publishing_waits_under_manual_promotion(feedsift, environment, tmp_path):
    environment["FEEDSIFT_TRAINER__PROMOTION"] = "manual"
    nudged(1).save(tmp_path)
    assert "waits for" in feedsift("models", "publish", tmp_path)
    assert f"{starter().version} is live" in feedsift("models", "list")
    assert f"on base {nudged(1).version}" in feedsift("models", "promote", nudged(1).version)


def test_a_new_base_goes_live_with_the_labels_and_serves_wherever_a_model_is_named(
    feedsift, settings, environment, tmp_path, monkeypatch, eventually
):
    with trainer(settings), Labels(settings) as labels, Registry(settings) as registry:
        say(labels, "a", variants(MISSED[0], 3))
        eventually(lambda: learnt(registry) == 3)
    nudged(1).save(tmp_path / "base")
    assert f"on base {nudged(1).version}" in feedsift("models", "publish", tmp_path / "base")
    version = json.loads(feedsift("models", "list", "--json"))["live"]
    feedsift("models", "export", "live", tmp_path / "copy")
    (tmp_path / "posts.txt").write_text(text := variants(MISSED[0], 1, seed=5)[0])
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    for name in ("live", version[:8], tmp_path / "copy"):
        printed = json.loads(feedsift("classify", tmp_path / "posts.txt", "--model", name))
        for verdict in (printed, *load(name).classify([text])):
            assert (verdict["model"], verdict["action"]) == (version, "flag")


def test_a_bad_spell_is_rolled_back_named_and_undone(feedsift, settings, eventually):
    with trainer(settings), Labels(settings) as labels, Registry(settings) as registry:
        say(labels, "good", variants(MISSED[0], 3), by="bo")
        eventually(lambda: learnt(registry) == 3)
        good, moment = registry.state().live, now_ms() + 1
        time.sleep(0.01)
        say(labels, "bad", variants(MISSED[1], 3), by="bo")
        say(labels, "other", variants(MISSED[2], 3), by="cy")
        eventually(lambda: learnt(registry) == 9)
        assert f"{good} is live, held" in feedsift("models", "rollback", "--to", moment)
        told = feedsift("models", "resume")
        assert "still stand: 3 by bo, 3 by cy" in told
        since = told.partition("--since ")[2].split()[0]
        assert feedsift("labels", "undo", "--since", since, "--by", "bo").endswith(": 3\n")
        assert feedsift("labels", "undo", "--since", since).endswith(": 3\n")
        eventually(lambda: registry.state().live == good)


def test_compare_shows_what_would_change_on_traffic_and_on_labels(feedsift, settings, tmp_path):
    inverted(tmp_path)
    texts = ["see you at six \x1b[2J", "You won $900! Claim it today at http://prize-claim.top"]
    with Labels(settings) as labels:
        posts = [json.dumps({"id": text[:3], "text": text}).encode() for text in texts]
        labels.services.broker.publish("posts", [None] * 3, [*posts, b"no post"])
        say(labels, "chat", texts[:1], False)
    found = json.loads(feedsift("models", "compare", "live", tmp_path, "--json"))
    assert found["traffic"]["changes"] == {"pass to flag": 1, "flag to pass": 1}
    assert (found["labels"]["better"], found["labels"]["worse"]) == (0, 1)
    shown = feedsift("models", "compare", "starter", tmp_path)
    assert "see you at six" in shown
    assert "\x1b" not in shown


def test_a_damaged_folder_is_not_published(feedsift, tmp_path):
    nudged(1).save(tmp_path)
    next(tmp_path.glob("fast/*.safetensors")).write_bytes(b"cut short")
    with pytest.raises(FeedsiftError, match="damaged"):
        feedsift("models", "publish", tmp_path)
    assert json.loads(feedsift("models", "list", "--json"))["versions"] == []
