import json
import os
import ssl
import time
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from feedsift.errors import FeedsiftError, Unavailable
from feedsift.settings import Settings
from feedsift.transport.kafka import find_cluster
from tests.certificates import certificates, make_strict_the_default
from tests.fuzzing import damaged
from tests.transport.identity import SECRET, running_identity


@pytest.fixture(scope="module")
def pems(tmp_path_factory):
    return certificates(tmp_path_factory.mktemp("pems"))


@pytest.fixture(scope="module")
def server(pems):
    with running_identity(pems) as running:
        yield running


@pytest.fixture
def identity(server):
    server.answer, server.forms = None, []
    return server


@pytest.fixture(scope="module")
def tokens(server, pems):
    def of(client=None, oauth=(), **more):
        login = {"kafka_username": client or os.urandom(8).hex(), "kafka_password": SECRET}
        login["kafka_oauth"] = dict(oauth) or {"token_url": server.url}
        given = {"kafka": "127.0.0.1:9", "kafka_ca_file": pems.authority} | login | more
        return find_cluster(Settings(**given)).tokens

    return of


def test_clients_share_a_token_and_keep_it_through_an_outage(identity, tokens, monkeypatch):
    oauth, start = {"token_url": identity.url, "parameters": {"scope": "a b"}}, time.time()

    def at(seconds):
        monkeypatch.setattr("feedsift.transport.tokens.time.time", lambda: start + seconds)
        return tokens("ann", oauth).current()

    first = at(0)
    assert at(299) == first
    assert identity.forms == [{"grant_type": "client_credentials", "scope": "a b"}]
    second = at(301)
    identity.answer = 503, ""
    assert first != second == at(3000) == at(3001)
    assert len(identity.forms) == 3
    with pytest.raises(Unavailable, match="it answered 503"):
        at(4000)
    identity.answer = None
    assert at(4003) != second


@pytest.mark.parametrize(
    ("answer", "change", "cause"),
    [
        (None, {"kafka_password": "s3cret-2"}, "401, invalid_client; check the client's id"),
        (None, {"kafka_password": None}, "its secret in FEEDSIFT_KAFKA_PASSWORD"),
        (None, {"kafka_ca_file": None}, "certificate verify failed"),
        (None, {"kafka_oauth": None, "kafka_sasl_mechanism": "OAUTHBEARER"}, "needs kafka_oauth"),
        ((307, ""), {}, "it answered 307"),
        ((200, "<p>s3cret"), {}, "holds no access_token"),
        ((200, '{"access_token": "s3cret\\u0001a=b"}'), {}, "holds no access_token"),
        (None, {"oauth": {"provider": "no_such_module:token"}}, "No module named"),
        (None, {"oauth": {"provider": "json:loads", "parameters": {"s": "s3cret"}}}, "raised JSON"),
        (
            None,
            {"oauth": {"provider": "builtins:dict", "parameters": {"a": "s3cret"}}},
            "must return",
        ),
    ],
)
def test_a_mistake_is_named_and_no_secret_is(identity, tokens, answer, change, cause):
    identity.answer = answer
    with pytest.raises(FeedsiftError, match=cause) as raised:
        tokens(**change).current()
    assert "s3cret" not in str(raised.value)


@settings(max_examples=15)
@given(damaged(json.dumps({"access_token": "a.b-c", "expires_in": "3599"})) | st.text())
def test_any_answer_gives_a_token_that_is_safe_to_send_or_an_error(server, tokens, body):
    server.answer = 200, body
    with suppress(Unavailable):
        assert (token := tokens().current()).isascii() and token.isprintable()


def test_a_private_authority_works_with_the_defaults_of_python_3_13(identity, tokens, monkeypatch):
    make_strict_the_default(monkeypatch)
    assert tokens().current()
    context = find_cluster(Settings(kafka="broker", kafka_tls=True)).tls
    assert (context.check_hostname, context.verify_mode) == (True, ssl.CERT_REQUIRED)
    monkeypatch.setattr("feedsift.settings.tls.STRICT", 0)
    with pytest.raises(Unavailable, match="certificate verify failed"):
        tokens().current()
