from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit

from feedsift.models import cascade, opinions
from feedsift.models.bundle import Bundle, load_bundle
from feedsift.models.routing import Allowance, ask_deep
from tests.models.deep import tiny

KNOWN = "thanks again, see you at home after dinner with your brother tonight"
GEORGIAN = "გამარჯობა, დღეს საღამოს სახლში ვიქნები და ვახშამს მოვამზადებ"
PARCEL = "Dear {}, your parcel is held at the depot. Pay the fee of ${} at {}/{}"


class Watched:
    """The real network, with a note of what it reads."""

    def __init__(self, architecture="adapter", device="cpu"):
        self.architecture, self.device = architecture, device
        self.detectors, self.read = tiny.trained("cnn").detectors, []

    def score(self, texts, contexts=None):
        self.read += texts
        return tiny.trained("cnn").score(texts, contexts)


@pytest.fixture(scope="module")
def starter():
    return load_bundle()


def ask(starter: Bundle, deep, texts, budget_s, fast=None, contexts=None):
    scores = starter.fast.score(texts) if fast is None else np.float32([[one] * 3 for one in fast])
    acting = np.array([True, False, False])
    return ask_deep(replace(starter, deep=deep), texts, contexts, scores, acting, budget_s)


def test_unsure_and_unfamiliar_posts_come_first_and_spare_time_goes_to_the_rest(starter):
    texts = [KNOWN, f"{KNOWN} maybe", GEORGIAN, f"{KNOWN} or tomorrow"]
    _, rows = ask(starter, Watched(), texts, 100, fast=[0.001, 0.05, 0.001, 0.5])
    assert rows == [3, 2, 1, 0]


@pytest.mark.parametrize(
    ("architecture", "share"), [("adapter", cascade.UNFAMILIAR_SHARE), ("cnn", cascade.DEEP_SHARE)]
)
def test_only_a_pretrained_model_counts_for_more_on_unfamiliar_text(starter, architecture, share):
    deep, texts = Watched(architecture), [KNOWN, GEORGIAN]
    scores, _ = ask(starter, deep, texts, None, fast=[0.5, 0.5])
    opinion = logit(deep.score(texts)[:, 0].clip(1e-6, 1 - 1e-6))
    expected = opinion * [cascade.DEEP_SHARE, share]
    np.testing.assert_allclose(logit(scores[:, 0]), expected, atol=0.01)


@pytest.mark.parametrize(("budget_s", "read"), [(0, 0), (1e-9, 2), (None, 2)])
def test_gpu_reads_every_post_unless_the_worker_is_behind(starter, budget_s, read):
    deep = Watched(device="cuda")
    _, rows = ask(starter, deep, [KNOWN, GEORGIAN], budget_s)
    assert len(rows) == len(deep.read) == read


def test_campaign_is_read_once_within_and_across_batches(starter):
    deep = Watched()
    texts = [PARCEL.format(name, 2, "example.top", name) for name in ("Anna", "Omar", "Lena")]
    first, rows = ask(starter, deep, texts[:2], 100, fast=[0.6, 0.6])
    later, more = ask(starter, deep, texts[2:], 100, fast=[0.6])
    assert (rows, more, deep.read) == ([0, 1], [0], texts[:1])
    assert first[0, 0] == first[1, 0] == later[0, 0] != np.float32(0.6)


@pytest.mark.parametrize(
    ("host", "path", "fast", "context"),
    [
        ("other.top", "a", 0.6, None),
        ("example.top", "claim-your-prize-" * 3, 0.6, None),
        ("example.top", "a", 0.99, None),
        ("example.top", "a", 0.6, ["wow"]),
    ],
)
def test_post_that_differs_in_what_may_matter_is_read_itself(starter, host, path, fast, context):
    deep = Watched()
    texts = [PARCEL.format("Anna", 2, "example.top", "a"), PARCEL.format("Anna", 2, host, path)]
    ask(starter, deep, texts, 100, fast=[0.6, fast], contexts=[None, context])
    assert len(deep.read) == 2


def test_memory_of_campaigns_is_bounded(starter, monkeypatch):
    monkeypatch.setattr(opinions, "_CACHE_SIZE", 2)
    deep = Watched()
    for text in (KNOWN, GEORGIAN, tiny.SCAM, KNOWN):
        ask(starter, deep, [text], 100)
    assert deep.read.count(KNOWN) == 2


def test_idle_time_is_saved_for_a_burst_and_spent_once():
    allowance = Allowance(0.1, now=0)
    assert allowance.begin(60) == pytest.approx(60.5)
    allowance.end(60.4)
    assert allowance.begin(60.4) == pytest.approx(60.6)
    allowance.end(60.6)
    assert allowance.begin(60.6) == pytest.approx(60.7)


@given(st.floats(0, 1), st.lists(st.tuples(st.floats(0, 9), st.floats(0, 9))))
def test_allowance_stays_between_one_budget_and_five(budget_s, spells):
    allowance, now = Allowance(budget_s, 0), 0.0
    for idle, busy in spells:
        now += idle
        assert budget_s - 1e-9 <= allowance.begin(now) - now <= 5 * budget_s + 1e-9
        allowance.end(now := now + busy)
