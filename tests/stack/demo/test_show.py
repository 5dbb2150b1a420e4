import threading
from concurrent.futures import ThreadPoolExecutor

from feedsift.health.presence import roster
from feedsift.review.answering import Labels
from feedsift.stack.demo import show


class Audience:
    def __init__(self):
        self.campaign, self.others, self.news = [], [], []

    def see(self, post, verdict, in_campaign):
        (self.campaign if in_campaign else self.others).append(verdict["action"])

    def hear(self, news):
        self.news.append(news)


def test_a_campaign_is_learnt_and_a_wave_is_stopped_and_no_label_stays(
    settings, spawn, eventually, monkeypatch
):
    monkeypatch.setattr(show, "POSTS_PER_S", 15)
    spawn("worker")
    spawn("trainer")
    eventually(lambda: sum(part.ready for part in roster(settings)) == 2)
    audience, stop = Audience(), threading.Event()
    with ThreadPoolExecutor(1) as thread:
        playing = thread.submit(show.Show(settings, audience).run, stop)
        try:
            eventually(lambda: playing.done() or "All of those" in " ".join(audience.news))
        finally:
            stop.set()
    playing.result()

    assert "Caught" in " ".join(audience.news)
    assert {"flag", "pass"} <= set(audience.campaign)
    assert 0 < audience.others.count("flag") < len(audience.others) / 4
    with Labels(settings) as labels:
        assert labels.history().labels
        assert labels.count() == 0
