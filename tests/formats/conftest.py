import json

import pytest

from feedsift.formats import unpacker
from feedsift.settings import Settings
from feedsift.settings.stream import Input
from tests.formats.registry import running_registry


@pytest.fixture
def registry():
    with running_registry() as running:
        yield running


@pytest.fixture
def unpacking(registry):
    """For a format, a function that gives each record's value or, as a string, its fault."""

    def make(name, url=registry.url):
        unpack = unpacker(Settings(schema_registry=url), Input(topic="ads", format=name))

        def read(*values):
            unpacked, faults = unpack(values)
            return [faults.get(at) or (raw and json.loads(raw)) for at, raw in enumerate(unpacked)]

        return read

    return make
