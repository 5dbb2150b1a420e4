import pytest
from typer.testing import CliRunner

from feedsift.cli.main import app
from tests.review.conftest import desk, open_desk, parcel  # noqa: F401


@pytest.fixture
def feedsift(environment):
    def run(*arguments):
        words = list(map(str, arguments))
        return CliRunner().invoke(app, words, env=environment, catch_exceptions=False).stdout

    return run
