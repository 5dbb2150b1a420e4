import pytest

from feedsift.errors import Unavailable
from feedsift.settings import Settings
from feedsift.transport.control import Control


def test_a_reader_sees_the_latest_value_of_each_key_that_another_wrote(settings):
    with Control(settings) as writer, Control(settings) as reader:
        assert reader.read() == {}
        writer.write({"a/1": b"old", "a/2": b"doomed", "b": b"other"})
        assert reader.read()["a/1"].value == b"old"
        writer.write({"a/2": None, "a/1": b"new"})
        assert reader.read("a/") == {"a/1": (4, b"new")}


def test_with_no_kafka_it_says_what_to_do(tmp_path):
    with Control(Settings(home=tmp_path)) as control, pytest.raises(Unavailable, match="KAFKA"):
        control.read()
