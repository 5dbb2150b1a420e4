import random
import time
from collections import defaultdict
from contextlib import suppress

import pytest

from feedsift.errors import Unavailable
from tests.streams.client import lag


@pytest.fixture
def survives(eventually, record_property):
    def play(traffic, name, fault, seed):
        def tally():
            return len(traffic.posts), len(traffic.labels), traffic.repeats()

        def recovered():
            assert not traffic.owed()
            assert traffic.system.is_ready()
            with suppress(Unavailable):
                return lag(traffic.settings) == 0

        draw, before = random.Random(seed), tally()
        with traffic.flowing():
            time.sleep(draw.uniform(1, 2))
            fault(traffic, draw)
            ended, posts, labels = time.monotonic(), len(traffic.posts), len(traffic.labels)
            eventually(lambda: len(traffic.posts) > posts + 300 and len(traffic.labels) > labels)
        eventually(recovered, interval=0.3)
        counts = [now - then for now, then in zip(tally(), before, strict=True)]
        record_property(name, (*counts, time.monotonic() - ended))

    return play


def pytest_terminal_summary(terminalreporter):
    """Recovery times are reported and never asserted: they depend on the machine."""
    rounds = defaultdict(list)
    for report in terminalreporter.stats.get("passed", []):
        for name, figures in report.user_properties:
            rounds[name].append(figures)
    if rounds:
        terminalreporter.section("faults (target: recovery within 30 s)")
        terminalreporter.line(f"{'':28}rounds   posts  labels  repeats  slowest recovery")
    for name, figures in rounds.items():
        posts, labels, repeats, seconds = zip(*figures, strict=True)
        terminalreporter.line(
            f"{name:28}{len(figures):6}{sum(posts):8}{sum(labels):8}{sum(repeats):9}"
            f"{max(seconds):16.1f} s"
        )
