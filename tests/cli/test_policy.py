import json

import pytest

from feedsift.errors import FeedsiftError
from feedsift.registry.policy_changes import MOST_NAMED, difference
from feedsift.registry.publishing import Registry
from feedsift.settings.policy import Policy

RULE = '[[policy.rules]]\nname = "cheap"\nwhen = "%s"\naction = "review"\n'


def test_apply_shows_the_difference_and_an_earlier_policy_can_come_back(feedsift, tmp_path):
    (path := tmp_path / "policy.toml").write_text('block_domains = ["a.example"]\n')
    assert "+ block_domains: a.example" in feedsift("policy", "apply", path)
    first = feedsift("policy", "show")
    path.write_text(RULE % "price < 200")
    planned = feedsift("policy", "apply", path, "--dry-run")
    assert planned.splitlines()[:2] == [
        "- block_domains: a.example",
        '+ rules.cheap: {"action": "review", "when": "price < 200"}',
    ]
    assert feedsift("policy", "show") == first
    feedsift("policy", "apply", path)
    assert "Nothing differs" in feedsift("policy", "apply", path)
    history = feedsift("policy", "history").splitlines()
    latest, oldest = (line.split()[0] for line in history if "replaced at" in line)
    assert feedsift("policy", "show", latest) == first
    feedsift("policy", "rollback")
    assert feedsift("policy", "show") == first
    feedsift("policy", "rollback", oldest[:6])
    assert json.loads(feedsift("policy", "show"))["block_domains"] == []
    with pytest.raises(FeedsiftError, match='no earlier policy "zz"'):
        feedsift("policy", "rollback", "zz")


def test_a_dry_run_refuses_a_rule_on_an_unknown_score(feedsift, tmp_path):
    (path := tmp_path / "policy.toml").write_text(RULE % "scores.scma > 0.2")
    with pytest.raises(FeedsiftError, match="rules or thresholds for scma"):
        feedsift("policy", "apply", path, "--dry-run")


def test_only_the_latest_policies_are_kept(settings, monkeypatch):
    monkeypatch.setattr("feedsift.registry.publishing.KEEP_POLICIES", 2)
    with Registry(settings) as registry:
        for name in "abcd":
            state = registry.apply_policy(Policy(block_domains=[f"{name}.example"]))
    assert len(state.earlier_policies) == 2
    assert state.earlier_policy(None).block_domains == {"c.example"}


def test_a_difference_names_each_change_and_counts_a_long_one():
    before = Policy(sources={"sms": {"shadow": True}})
    after = Policy(thresholds={"scam": {}}, block_domains=[f"d{n}.example" for n in range(50)])
    lines = difference(before, after)
    assert lines[0].startswith("- thresholds.scam: ")
    assert {"+ thresholds.scam: {}", "- sources.sms.shadow: true"} < set(lines)
    assert lines[-1] == f"+ block_domains: and {50 - MOST_NAMED} more"


@pytest.mark.parametrize("heading", ["", 'prefix = "other"\n[policy]\n'])
def test_a_policy_is_applied_and_what_is_shown_can_be_applied_again(feedsift, tmp_path, heading):
    path = tmp_path / "policy.toml"
    path.write_text(heading + 'block_domains = ["b.example", "A.example"]\n')
    feedsift("policy", "apply", path)
    shown = feedsift("policy", "show")
    assert json.loads(shown)["block_domains"] == ["a.example", "b.example"]
    (tmp_path / "shown.json").write_text(shown)
    feedsift("policy", "apply", tmp_path / "shown.json")
    assert feedsift("policy", "show") == shown


def test_a_typo_in_a_policy_names_the_file_and_the_field(feedsift, tmp_path):
    path = tmp_path / "policy.toml"
    path.write_text('block_domain = ["a.example"]\n')
    with pytest.raises(FeedsiftError, match=r"policy\.toml: block_domain: unknown name"):
        feedsift("policy", "apply", path)
