import shutil

import pytest

from feedsift.registry.publishing import Registry


@pytest.fixture
def registry(settings):
    with Registry(settings) as opened:
        yield opened


@pytest.fixture
def elsewhere(settings, tmp_path):
    """The same deployment, from a machine with an empty disk."""
    home = tmp_path / "elsewhere"
    shutil.copytree(settings.home, home, ignore=shutil.ignore_patterns("models"))
    return settings.model_copy(update={"home": home})
