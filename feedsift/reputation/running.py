"""The trainer's two threads for senders and contacts. Each works only while it has the lock."""

import logging
from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

from feedsift.errors import FeedsiftError, Unavailable
from feedsift.reputation.past_posts import PastPosts
from feedsift.reputation.rereading import Rereader
from feedsift.reputation.waves import Waves
from feedsift.review.entities import WAVES_DETAIL
from feedsift.review.feeder import Host
from feedsift.review.services import Services
from feedsift.settings import Settings

log = logging.getLogger(__name__)

POLL_S, RETRY_S = 0.5, 5
Job = TypeVar("Job", Waves, PastPosts)


def run_waves(settings: Settings, host: Host) -> None:
    def report(waves: Waves | None, error: FeedsiftError | None) -> None:
        if waves is None:
            host.details.pop(WAVES_DETAIL, None)
        elif not isinstance(error, Unavailable):
            host.details[WAVES_DETAIL] = f"off: {error}" if error else waves.state

    if settings.learning.waves_per_day:
        _run(Waves, settings, host, report)
    else:
        host.details[WAVES_DETAIL] = "off: learning.waves_per_day is 0"
        host.stop.wait()


def run_past_posts(settings: Settings, host: Host) -> None:
    _run(PastPosts, settings, host, lambda job, error: None)


def _run(
    kind: type[Job],
    settings: Settings,
    host: Host,
    report: Callable[[Job | None, FeedsiftError | None], None],
) -> None:
    with (
        closing(Services(settings)) as services,
        closing(Rereader(settings, services.broker)) as rereader,
    ):
        job, trouble, pause = None, None, 0.0
        while not host.stop.wait(pause):
            if host.lock.taken:
                job = None
            elif host.lock.held and job is None:
                job = kind(services, rereader, lambda: host.learnt().pipeline)
            try:
                pause, trouble = 0 if job and job.step() else POLL_S, None
            except FeedsiftError as error:
                if str(error) != str(trouble):
                    log.warning("waves and past posts wait: %s", error)
                pause, trouble = RETRY_S, error
            report(job, trouble)
