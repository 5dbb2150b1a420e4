"""The whole system on one machine: start it, keep it running, and stop it in order."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from feedsift.errors import FeedsiftError, Unavailable
from feedsift.health.presence import roster
from feedsift.settings import Settings
from feedsift.stack.child import Child
from feedsift.stack.guard import Guard
from feedsift.stack.kafka import PrivateKafka
from feedsift.stack.keeper import Keeper
from feedsift.stack.parts import console_port, console_url, kernel_compiler, part_children
from feedsift.stack.redis import PrivateRedis
from feedsift.stack.restarts import Restarts
from feedsift.stack.run import Run, claim_home
from feedsift.stack.server import Server
from feedsift.transport.disk_space import disk_shortage
from feedsift.transport.topics import ensure_topics

TICK_S = 0.2
REMINDER_S = 30
DRAIN_PATIENCE_S = 30
START_BYTES = 16 * 10**6

Report = Callable[[str, str], None]  # takes a process's name and a line for the user


def _create_topics(settings: Settings) -> None:
    ensure_topics(settings)
    if settings.kafka:
        return
    for entry in settings.inputs:  # on the private broker, nobody else could have made them
        topics = settings.topics.model_copy(update={"posts": entry.topic})
        ensure_topics(settings.model_copy(update={"topics": topics}), ("posts",))


class Supervisor:
    def __init__(self, settings: Settings, guard: Guard, report: Report) -> None:
        self._settings = settings
        self._guard = guard
        self._report = report
        port = console_port(settings)
        self._parts = part_children(settings, guard, port)
        self._launchers: dict[Child, Callable[[], None]] = {}
        self._restarts: dict[Child, Restarts] = {}
        self.keeper: Keeper | None = None
        self.run = Run(os.getpid(), {}, console_url(settings, port))
        self._record()

    def start_servers(self, servers: list[Server]) -> None:
        """Return once the servers and the topics are ready."""
        for server in servers:
            server.launch()
        for server in servers:
            server.start()
            self._watch(server.child, server.launch).was_ready = True
        _create_topics(self._settings)
        roster(self._settings)  # fails now if the user's own Redis cannot be reached

    def launch_parts(self) -> None:
        for part in self._parts:
            part.echo = partial(self._report, part.name)
            part.start()
            self._watch(part, part.start)
        self.run.serving = True
        self._record()

    def _watch(self, child: Child, launch: Callable[[], None]) -> Restarts:
        self._launchers[child] = launch
        self._restarts[child] = Restarts(time.monotonic())
        return self._restarts[child]

    def _record(self) -> None:
        self.run.parts = Counter(part.name for part in self._parts)
        self.run.pids = [part.pid for part in self._parts if part.pid and part.running]
        self.run.save(self._settings)

    def wait_until_ready(self) -> None:
        remind_at = time.monotonic() + REMINDER_S
        while missing := self._not_ready():
            if time.monotonic() > remind_at:
                self._report("up", f"still waiting for {', '.join(missing)}")
                remind_at += REMINDER_S
            self.tend()

    def _not_ready(self) -> list[str]:
        try:
            present = roster(self._settings)
        except Unavailable:
            return ["redis"]
        ready = {part.pid for part in present if part.ready}
        for part in self._parts:
            self._restarts[part].was_ready |= part.pid in ready
        return self.run.missing(present)

    def tend(self) -> None:
        """Wait a moment, then start again what has died and is due."""
        time.sleep(TICK_S)
        self._guard.renew()
        self._report_disk_trouble()
        for child, restarts in list(self._restarts.items()):
            if child.running:
                continue
            if restarts.due_at is None:
                self._schedule_restart(child, restarts)
            elif time.monotonic() >= restarts.due_at and self._has_room():
                self._launchers[child]()
                restarts.started(time.monotonic())
            else:
                continue
            with suppress(OSError):  # a full disk must not also stop what still runs
                self._record()

    def _has_room(self) -> bool:
        """Restarts wait for disk space, since each failed one would lengthen the backoff."""
        return not disk_shortage(self._settings, START_BYTES)

    def _report_disk_trouble(self) -> None:
        if self.keeper and (trouble := self.keeper.trouble) != self.run.trouble:
            self._report("up", trouble or "Kafka has room again")
            self.run.trouble = trouble
            with suppress(OSError):
                self._record()

    def _schedule_restart(self, child: Child, restarts: Restarts) -> None:
        child.wait()
        delay = restarts.died(time.monotonic())
        if delay is None:
            raise FeedsiftError(f"cannot start: {child.failure()}")
        when = f"in {delay:g} s" if self._has_room() else "once the disk has room"
        self._report("up", f"{child.ending()}. Starting it again {when}")

    def stop(self) -> None:
        """Let the parts finish what they hold. The servers must still be running."""
        self.run.serving = False
        with suppress(OSError):
            self._record()
        deadline = time.monotonic() + DRAIN_PATIENCE_S
        for part in self._parts:
            part.terminate()
        for part in self._parts:
            part.wait(max(deadline - time.monotonic(), 0))


@contextmanager
def supervised(settings: Settings, report: Report) -> Iterator[Supervisor]:
    """Yields once every part is ready. Call `tend` in a loop to keep it so."""
    if shortage := disk_shortage(settings, START_BYTES):
        raise FeedsiftError(f"cannot start: {shortage}")
    with claim_home(settings), Guard() as guard, ExitStack() as held:
        supervisor = Supervisor(settings, guard, report)
        compiler = kernel_compiler(settings, guard)
        compiler.start()
        servers: list[Server] = []
        if not settings.redis:
            servers.append(held.enter_context(PrivateRedis(settings, guard)))
        kafka = None if settings.kafka else held.enter_context(PrivateKafka(settings, guard))
        held.callback(supervisor.stop)
        supervisor.start_servers([*servers, kafka] if kafka else servers)
        if kafka:
            supervisor.keeper = Keeper(settings, kafka)
            held.enter_context(supervisor.keeper.running())
        compiler.wait()  # if it failed, so will a part, and that one says why
        supervisor.launch_parts()
        supervisor.wait_until_ready()
        yield supervisor
