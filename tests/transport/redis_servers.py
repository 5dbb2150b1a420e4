"""Real Redis servers in any configuration, on loopback."""

import subprocess
import time
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

from feedsift.stack import toolchain
from feedsift.stack.guard import Guard
from feedsift.stack.ports import free_port, is_listening


@contextmanager
def redis_servers(folder):
    """Gives a function that starts one from lines of its config, in which {port} is its own."""
    with Guard() as guard, ExitStack() as running:

        def start(*lines, flags=()):
            port = free_port()
            own = folder / str(port)
            own.mkdir()
            config = ["bind 127.0.0.1", "port {port}", *lines, ""]
            (own / "redis.conf").write_text("\n".join(config).format(port=port))
            command = [toolchain.find(toolchain.REDIS), "redis.conf", *flags]
            process = running.enter_context(
                guard.popen(command, cwd=own, stdout=subprocess.DEVNULL)
            )
            running.callback(process.kill)
            while not is_listening(port):
                assert process.poll() is None
                time.sleep(0.01)
            return SimpleNamespace(port=port, address=f"127.0.0.1:{port}", kill=process.kill)

        yield start
