from contextlib import closing

from feedsift.operations.overview import Observer
from feedsift.operations.problems import problems
from tests.streams.client import score, send, send_old, set_configs


def observed(settings):
    with closing(Observer(settings)) as observer:
        overview = observer.observe()
    warnings = [text for text in problems(overview) if "of its retention" in text]
    return overview.partitions[0].retention_used, warnings


def test_a_backlog_is_a_problem_at_half_of_the_disk_limit(settings, servers):
    set_configs(settings, {"retention.bytes": str(2 * 10**6)})
    values = [b"x" * 20] * 600 + [b"x" * 2000] * 600  # its first posts are no guide
    send(settings, values, partitions=1)
    folder = servers / "kafka" / "data" / f"{settings.topic('posts')}-0"
    on_disk = sum(path.stat().st_size for path in folder.glob("*.log")) / (2 * 10**6)
    used, [warning] = observed(settings)
    assert on_disk <= used < 1.5 * on_disk
    assert "raise the topic's retention.bytes" in warning
    score(settings, 1100)
    assert observed(settings)[1] == []


def test_a_backlog_is_a_problem_at_half_of_a_topics_time_limit(settings, eventually):
    send_old(settings, 1)
    assert observed(settings) == (0, [])
    set_configs(settings, {"retention.ms": str(160 * 3_600_000)})
    [warning] = eventually(lambda: observed(settings)[1])
    assert "at 62% of its retention" in warning or "at 63% of its retention" in warning
