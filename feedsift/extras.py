"""The error for a feature whose optional dependencies are not installed."""

import json
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from feedsift.errors import FeedsiftError


class MissingExtra(FeedsiftError):
    pass


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Wrap the imports of a feature that needs this extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"{feature} needs the extra `{extra}` (there is no module {error.name}); "
            f"install it with: {install_command(extra)}"
        ) from error


def install_command(extra: str) -> str:
    """For this Python, from where feedsift was installed: it is on no package index."""
    from importlib.metadata import distributions
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    pip = [sys.executable, "-m", "pip", "install"]
    records = (each.read_text("direct_url.json") for each in distributions(name="feedsift"))
    origin = json.loads(next(records, None) or "{}")
    if "vcs_info" in origin:
        source = f"{origin['vcs_info']['vcs']}+{origin['url']}@{origin['vcs_info']['commit_id']}"
    elif origin.get("dir_info", {}).get("editable"):
        folder = url2pathname(urlsplit(origin["url"]).path)
        return shlex.join([*pip, "--editable", f"{folder}[{extra}]"])
    elif "url" in origin:
        source = origin["url"]
    else:
        return f"{shlex.join([*pip, f'.[{extra}]'])}  # in feedsift's clone"
    return shlex.join([*pip, f"feedsift[{extra}] @ {source}"])
