import numpy as np
import pytest

from feedsift.labels.records import Sampled
from feedsift.operations.accuracy import accuracy
from feedsift.settings.stream import Sampling


def sampled(action, scam, probability=0.01, why="sample"):
    return Sampled({"scam": scam}, action, 0, probability, why)


def test_nothing_is_claimed_without_the_labels_that_it_needs():
    assert accuracy([sampled("pass", False)], [], ["scam"]).precision is None
    found = accuracy([sampled("flag", True)], [], ["scam"])
    assert (found.precision.value, found.recall) == (1, None)
    assert found.precision.low < 0.2


def test_a_post_weighs_the_inverse_of_its_chance_and_a_chosen_pass_nothing():
    rows = [sampled("flag", True, 0.1), sampled("flag", False, 0.3), sampled("pass", False)]
    chosen = [sampled("pass", True, why=why) for why in ("burst", "report", None)]
    found = accuracy(rows + chosen, [], ["scam"])
    assert (found.precision.value, found.recall.value) == (pytest.approx(0.75), 1)


def test_precision_counts_sampled_flags_that_were_answered_outside_the_pool(open_desk):
    desk = open_desk(sampling=Sampling(rate=1))
    desk.post(*[(f"p{n}", f"0.9 Pay the fee at https://fee{n}.top") for n in range(4)])
    desk.catch_up()
    [dealt] = desk.pool.lease("ann")
    desk.answer(dealt.verdict["id"], scam=True)
    for name in {"p0", "p1", "p2", "p3"} - {dealt.verdict["id"]}:
        desk.answer(name, scam=False)
    found = accuracy(desk.labels.sampled(), [], ["scam"])
    assert (found.labelled["flag"], found.precision.value) == (4, 0.25)


def test_the_intervals_cover_the_truth_though_flags_are_labelled_far_more_often():
    random = np.random.default_rng(1)
    shares, scams = {"pass": 0.9, "review": 0.04, "flag": 0.06}, (0.03, 0.5, 0.9)
    recall = 0.06 * 0.9 / np.dot(list(shares.values()), scams)
    covered = []
    for _ in range(40):
        traffic = [
            (action, 0.01) for action in random.choice(list(shares), 500, p=[*shares.values()])
        ]
        labelled = [
            sampled(action, bool(scam), why="unsure" if action == "review" else "sample")
            for action, rate in zip(shares, scams, strict=True)
            for scam in random.random(100) < rate
        ]
        found = accuracy(labelled, traffic, ["scam"])
        covered.append(found.precision.low <= 0.9 <= found.precision.high)
        covered.append(found.recall.low <= recall <= found.recall.high)
        assert found.recall.high - found.recall.low < 0.5
    assert np.mean(covered) >= 0.88
