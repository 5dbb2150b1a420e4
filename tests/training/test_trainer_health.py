import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from feedsift.health import probes
from feedsift.health.presence import roster
from feedsift.review.feeder import Feeder
from feedsift.stack.ports import free_port
from feedsift.training import trainer


def test_healthz_fails_while_either_loop_is_stuck(settings, monkeypatch, eventually):
    settings = settings.model_copy(update={"metrics_port": free_port()})
    monkeypatch.setattr(trainer, "STALL_SECONDS", 0)
    monkeypatch.setattr(trainer, "UPKEEP_SECONDS", 0.1)
    monkeypatch.setattr(probes, "DEAD_S", 0.5)
    stop, free = threading.Event(), threading.Event()

    def health():
        url = f"http://127.0.0.1:{settings.metrics_port}/healthz"
        return httpx.get(url, trust_env=False, verify=False).status_code

    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(trainer.run_trainer, settings, stop)
        try:
            eventually(lambda: any(part.ready for part in roster(settings)))
            for step in ((trainer.Trainer, "lead"), (Feeder, "step")):
                eventually(lambda: health() == 200)
                with pytest.MonkeyPatch.context() as patch:
                    free.clear()
                    patch.setattr(*step, lambda _: free.wait())
                    eventually(lambda: health() == 503)
                free.set()
            eventually(lambda: health() == 200)
        finally:
            stop.set()
            free.set()
        run.result()
