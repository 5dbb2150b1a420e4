"""Install one conda-forge package: `python -m feedsift.downloads.conda SPEC FOLDER [FLAG]`.

`--alone` leaves out its dependencies; `--unpack` also only unpacks it, for a package of data.
This runs as a process of its own, so that py-rattler's threads and memory never enter `up`.
"""

import asyncio
import os
import sys
from pathlib import Path

from rattler import Client, Config, Gateway, VirtualPackage, install, solve
from rattler.package_streaming import download_and_extract

from feedsift.downloads.condarc import channel


async def _install(spec: str, folder: Path, alone: bool, unpack: bool) -> None:
    config = Config.load_from_default_locations("pixi")  # mirrors, proxies and certificates
    client = Client.from_config(config)
    records = await solve(
        [channel()],
        [spec],
        gateway=Gateway.from_config(config, client=client, show_progress=True),
        virtual_packages=VirtualPackage.detect(),
    )
    if alone or unpack:
        records = [record for record in records if record.name.normalized == spec.split()[0]]
    if unpack:
        await download_and_extract(client, records[0].url, folder, records[0].sha256)
    else:
        await install(records, folder, client=client)


def _run() -> int:
    try:
        alone, unpack = "--alone" in sys.argv, "--unpack" in sys.argv
        asyncio.run(_install(sys.argv[1], Path(sys.argv[2]), alone, unpack))
    except Exception as error:  # py-rattler's errors share no base class
        print(f"{type(error).__name__}: {error}", file=sys.stderr, flush=True)
        return 1
    return 0


if __name__ == "__main__":
    # Skips Python's shutdown: py-rattler's threads may still call into Python then, and crash it.
    os._exit(_run())
