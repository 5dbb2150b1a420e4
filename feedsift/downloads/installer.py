"""The subprocess of `conda.fetch`: `python -m feedsift.downloads.installer SPEC FOLDER MODE`.

It prints its progress on stderr, and the cause of a failure on stdout.
"""

import asyncio
import os
import sys
import threading
from pathlib import Path

from rattler import Client, Config, Gateway, VirtualPackage, install, solve
from rattler.package_streaming import download_and_extract

from feedsift.downloads.condarc import channel


async def _install(spec: str, folder: Path, mode: str) -> None:
    config = Config.load_from_default_locations("pixi")  # mirrors, proxies and certificates
    client = Client.from_config(config)
    records = await solve(
        [channel()],
        [spec],
        gateway=Gateway.from_config(config, client=client, show_progress=True),
        virtual_packages=VirtualPackage.detect(),
    )
    if mode != "with-dependencies":
        records = [record for record in records if record.name.normalized == spec.split()[0]]
    if mode == "unpack":
        await download_and_extract(client, records[0].url, folder, records[0].sha256)
    else:
        await install(records, folder, client=client)


def _exit_with_parent() -> None:
    """An orphan would go on writing to a folder that the next download has already taken."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _run() -> int:
    try:
        asyncio.run(_install(sys.argv[1], Path(sys.argv[2]), sys.argv[3]))
    except BaseException as error:  # a Rust panic is not an Exception
        print(f"{type(error).__name__}: {error}", flush=True)
        return 1
    return 0


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    # Skips Python's shutdown: py-rattler's threads may still call into Python then, and crash it.
    os._exit(_run())
