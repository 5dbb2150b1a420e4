"""The environment in which Java runs."""

import os
import sys


def java_environment() -> dict[str, str]:
    """Java decodes file names by the locale. Python assumes UTF-8 where the locale is C or is not
    installed, so without this Java cannot open a non-ASCII path that Python can."""
    locale = {"LC_ALL": "C.UTF-8"} if sys.getfilesystemencoding() == "utf-8" else {}
    return {**os.environ, **locale}
