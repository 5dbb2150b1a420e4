"""The machine's own Firefox, driven over WebDriver BiDi. Playwright needs a build of its own."""

import itertools
import json
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from websockets.sync.client import ClientConnection, connect

PATIENCE_S = 120
OFFLINE = {"network.dns.disabled": True}  # the tests' servers go by their addresses


def find_firefox() -> str | None:
    return shutil.which("firefox-esr") or shutil.which("firefox")


class Tab:
    """`errors` collects those of the page's scripts."""

    def __init__(self, connection: ClientConnection) -> None:
        self.errors: list[str] = []
        self._connection, self._ids = connection, itertools.count()
        self._call("session.new", capabilities={})
        self._call("session.subscribe", events=["log.entryAdded"])
        self._context = self._call("browsingContext.create", type="tab")["context"]

    def goto(self, url: str) -> None:
        self._call("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, expression: str) -> Any:
        script = f"JSON.stringify(({expression}) ?? null)"
        target = {"context": self._context}
        outcome = self._call("script.evaluate", expression=script, target=target, awaitPromise=True)
        if outcome["type"] != "success":
            raise RuntimeError(outcome["exceptionDetails"]["text"])
        return json.loads(outcome["result"]["value"])

    def text(self) -> str:
        return self.evaluate("document.body.innerText")

    def type(self, keys: str) -> None:
        steps = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self._perform("key", steps)

    def click(self, selector: str, times: int = 1) -> None:
        box = self.evaluate(f"document.querySelector({selector!r}).getBoundingClientRect()")
        x, y = round(box["x"] + box["width"] / 2), round(box["y"] + box["height"] / 2)
        press = [{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        self._perform("pointer", [{"type": "pointerMove", "x": x, "y": y}, *press * times])

    def _perform(self, device: str, steps: list[dict[str, Any]]) -> None:
        actions = [{"type": device, "id": device, "actions": steps}]
        self._call("input.performActions", context=self._context, actions=actions)

    def _call(self, method: str, **params: Any) -> Any:
        number = next(self._ids)
        self._connection.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._connection.recv(PATIENCE_S))).get("id") != number:
            if message.get("params", {}).get("level") == "error":
                self.errors.append(message["params"]["text"])
        if message["type"] == "error":
            raise RuntimeError(f"{method}: {message['message']}")
        return message["result"]


@contextmanager
def firefox() -> Iterator[Tab]:
    path = find_firefox()
    if path is None:
        raise SystemExit("no Firefox is on PATH; install your system's package of it")
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        profile = Path(folder)
        lines = [
            f"user_pref({json.dumps(name)}, {json.dumps(on)});" for name, on in OFFLINE.items()
        ]
        (profile / "user.js").write_text("\n".join(lines))
        options = ["--headless", "--no-remote", "--remote-debugging-port=0", "--profile", folder]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([path, *options], env={"HOME": folder}, **quiet) as process:
            try:
                with connect(_address(profile, process), proxy=None, ping_interval=None) as socket:
                    yield Tab(socket)
            finally:
                process.kill()


def _address(profile: Path, process: subprocess.Popen[bytes]) -> str:
    deadline = time.monotonic() + PATIENCE_S
    while process.poll() is None and time.monotonic() < deadline:
        try:
            server = json.loads((profile / "WebDriverBiDiServer.json").read_text())
            return f"ws://127.0.0.1:{server['ws_port']}/session"
        except (FileNotFoundError, ValueError):
            time.sleep(0.05)
    raise RuntimeError("Firefox did not start")
