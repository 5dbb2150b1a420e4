"""Which parts `feedsift up` runs, and how each is started."""

import os
import sys

from feedsift.errors import FeedsiftError
from feedsift.settings import Settings
from feedsift.stack.child import Child
from feedsift.stack.guard import Guard
from feedsift.stack.ports import LOOPBACK, free_port, is_free

PYTHON = (sys.executable, "-P", "-m")
_REPEATED_WARNINGS = (
    "ignore:::feedsift.settings.learning"  # `up` has already warned of retired settings
)


def wanted_parts(settings: Settings) -> list[str]:
    """Names as in the roster. `connect:NAME` runs `feedsift connect NAME`."""
    return [
        *["worker"] * settings.stack.workers,
        "trainer",
        "console",
        *(f"connect:{name}" for name in settings.connectors.configured()),
    ]


def console_port(settings: Settings) -> int:
    """The port that was asked for. If the default one is taken, any free one."""
    host, port = settings.console.host, settings.console.port
    if port and is_free(port, host):
        return port
    if not is_free(0, host):
        raise FeedsiftError(f"console.host: {host} is not an address of this machine")
    if port and "port" in settings.console.model_fields_set:
        raise FeedsiftError(
            f"the console cannot listen on port {port}, which is in use or reserved; "
            "name another with --port, or 0 for any"
        )
    return free_port()


def console_url(settings: Settings, port: int) -> str:
    host = settings.console.host
    host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def kernel_compiler(settings: Settings, guard: Guard) -> Child:
    command = [*PYTHON, "feedsift.stack.compile_kernels"]
    return Child("compiler", command, guard, settings.folder("logs") / "compiler.log")


def part_children(settings: Settings, guard: Guard, port: int) -> list[Child]:
    """The parts read the same variables and settings file as `up` did."""
    shared = {**os.environ, "FEEDSIFT_HOME": str(settings.home), "PYTHONUNBUFFERED": "1"}
    shared["FEEDSIFT_CONSOLE__PORT"] = str(port)
    shared["PYTHONWARNINGS"] = f"{shared.get('PYTHONWARNINGS', '')},{_REPEATED_WARNINGS}"
    names = wanted_parts(settings)
    children = []
    for index, name in enumerate(names):
        environment = dict(shared)
        if settings.metrics_port:  # two processes cannot share one
            environment["FEEDSIFT_METRICS_PORT"] = str(settings.metrics_port + index)
        command = [*PYTHON, "feedsift", *name.split(":", 1)]
        label = name if names.count(name) == 1 else f"{name}-{names[:index].count(name) + 1}"
        log = settings.folder("logs") / f"{label.replace(':', '-')}.log"
        children.append(Child(name, command, guard, log, env=environment))
    return children
