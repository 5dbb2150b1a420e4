"""A GPU is seldom at hand, so the command that checks one must not have gone stale by then."""

import random

import pytest

from benchmarks.gpu import checks, subject
from benchmarks.gpu.contenders import Step
from tests.models.deep import tiny


@pytest.fixture(scope="module")
def trial():
    model = tiny.trained("transformer")
    return checks.Trial(model, Step(model), None, subject.posts(64, random.Random(0)))


@pytest.mark.parametrize(
    "check",
    [
        checks.every_post_gets_the_deep_verdict,
        checks.attention_is_fused_and_builds_no_plans,
        checks.scores_hold_while_another_model_loads,
    ],
)
def test_a_check_passes_with_a_small_model_on_the_cpu(trial, check):
    passed, seen = check(trial)
    assert passed, seen


def test_a_check_that_raises_fails_the_run_and_the_next_still_runs(trial, monkeypatch, capsys):
    listed = (checks.launching_never_waits_for_the_gpu, checks.every_post_gets_the_deep_verdict)
    monkeypatch.setattr(checks, "ANYWHERE", (lambda trial: 1 / 0, listed[1]))
    monkeypatch.setattr(checks, "ON_A_GPU", listed[:1])
    assert not checks.run_checks(trial)
    verdicts = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert verdicts == ["FAILED", "ok", "skipped"]
