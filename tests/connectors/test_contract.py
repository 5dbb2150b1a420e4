"""What every connector promises."""

import signal
import time
from collections import defaultdict

import pytest
from typer.testing import CliRunner

from feedsift.cli.connect import app
from feedsift.connectors import CONNECTORS
from feedsift.connectors.cursor import SAVE_S
from feedsift.errors import FeedsiftError
from feedsift.settings.connectors import Connectors
from harness.services import SERVICES

SOURCES = [name for name in CONNECTORS if name != "webhook"]


def texts(wave, number=200):
    return [f"confidential {wave} {index} ñ€ 🎁" for index in range(number)]


def source_of(name):
    return name.removesuffix("_webhook")  # a status is the same post by either way in


def ids_by_text(records, name):
    ids = defaultdict(set)
    for key, post in records:
        if post["source"] == source_of(name):
            assert key == post["id"]
            ids[post["text"]].add(key)
    return ids


def test_every_connector_has_settings_and_every_source_a_service_to_test_against():
    assert list(CONNECTORS) == list(Connectors.model_fields)
    assert list(SERVICES) == SOURCES


@pytest.mark.parametrize("name", SOURCES)
def test_cut_then_killed_mid_stream_loses_no_post(
    name, service, connect, settings, stored, eventually
):
    source, offered = service(name), []

    def offer(wave):
        offered.extend(texts(wave))
        source.offer(texts(wave))

    def all_arrived():
        ids = ids_by_text(stored(settings), name)
        return set(offered) <= set(ids) and ids

    first = connect(name, source.options)
    offer("before")
    eventually(all_arrived)
    offer("cut")
    source.cut()
    offer("after the cut")
    eventually(all_arrived)
    offer("killed")
    time.sleep(0.01)
    first.kill()
    offer("while down")
    second = connect(name, source.options)
    ids = eventually(all_arrived)

    assert set(ids) == set(offered)
    assert all(len(same) == 1 for same in ids.values())
    assert len(set.union(*ids.values())) == len(offered)
    assert all(post_id.startswith(f"{source_of(name)}:") for (post_id,) in ids.values())
    second.send_signal(signal.SIGTERM)
    assert second.wait() == 0
    secrets = [source.options.get(field) for field in ("token", "auth_token", "secret", "password")]
    for private in ("confidential", "Traceback", *filter(None, secrets)):
        assert private not in first.log() + second.log()


@pytest.mark.slow
def test_nothing_is_acknowledged_or_passed_over_while_kafka_is_down(
    own_stack, service, launch, connected, stored, eventually
):
    sources = {name: service(name) for name in SOURCES}

    def start_all():
        started = [launch(name, sources[name].options, own_stack.environment) for name in SOURCES]
        return [connected(own_stack.settings, process) for process in started]

    def all_arrived(wave, number):
        records = stored(own_stack.settings)
        return all(
            set(texts(f"{wave} {name}", number)) <= set(ids_by_text(records, name))
            for name in SOURCES
        )

    def acknowledged():
        return [getattr(source, "acknowledged", None) for source in sources.values()]

    processes = start_all()
    for name, source in sources.items():
        source.offer(texts(f"before {name}", 1))
    eventually(lambda: all_arrived("before", 1) and 0 not in acknowledged())
    own_stack.kafka.kill()
    before = acknowledged()
    for name, source in sources.items():
        source.offer(texts(f"outage {name}", 20))
    time.sleep(2 * SAVE_S)
    assert acknowledged() == before
    for process in processes:
        process.kill()
    own_stack.kafka.start()
    start_all()
    assert eventually(lambda: all_arrived("outage", 20))


@pytest.mark.parametrize(
    ("name", "variable"),
    [
        ("mastodon", "MASTODON__TOKEN"),
        ("mastodon_webhook", "MASTODON_WEBHOOK__SECRET"),
        ("twilio", "TWILIO__AUTH_TOKEN"),
        ("kannel", "KANNEL__SECRET"),
        ("smpp", "SMPP__PASSWORD"),
        ("webhook", "WEBHOOK__SECRET"),
    ],
)
def test_connector_without_its_secret_does_not_start(name, variable):
    with pytest.raises(FeedsiftError, match=f"FEEDSIFT_CONNECTORS__{variable}"):
        CliRunner().invoke(app, [name], catch_exceptions=False)
