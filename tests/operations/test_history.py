import msgspec

from feedsift.health.counts import DETAIL, MAX_SOURCES, Counts, Served
from feedsift.health.parts import Part
from feedsift.operations.history import History, stability_index


def worker(pid, started_at, passed, scores=(), source="sms"):
    total = Counts({source: [passed, 0, 0, 0]}, {"scam": list(scores)})
    details = {DETAIL: msgspec.to_builtins(Served(total))}
    return Part("worker", "host", pid, True, None, details, started_at)


def test_the_total_starts_at_zero_and_counts_each_post_once_as_workers_come_and_go():
    history, totals = History(1000), []
    looks = [
        [worker(1, 0, 5000)],
        [worker(1, 0, 5010), worker(2, 1001, 7)],
        [],  # Redis was emptied
        [worker(2, 1001, 9)],
        [worker(2, 1003, 1)],  # restarted, with the same process id
    ]
    for second, workers in enumerate(looks):
        history.see(workers, 1000 + second)
        totals.append(history.total.posts)
    assert totals == [0, 17, 17, 19, 20]


def test_sources_stay_bounded_over_many_workers():
    history = History(0)
    history.see([worker(pid, 2, 1, source=str(pid)) for pid in range(200)], 1)
    assert (len(history.total.sources), history.total.posts) == (MAX_SOURCES + 1, 200)


def test_drift_compares_the_last_quarter_of_an_hour_with_what_came_before():
    history = History(5000)
    history.see([worker(1, 0, 0, [900, 100])], 5000)
    history.see([worker(1, 0, 0, [1400, 600])], 5002)
    (drift,) = history.drift(5002)
    assert (drift.recent, drift.earlier) == ([500, 500], [900, 100])
    assert drift.index > 0.25


def test_the_same_shares_are_no_drift_whatever_the_sizes():
    assert stability_index([270, 0, 30], [9_000_000, 0, 1_000_000]) == 0
    assert stability_index([9, 1], [900, 100]) is None
