from contextlib import closing, suppress

import pytest
from hypothesis import given

from feedsift.errors import FeedsiftError, Unavailable
from feedsift.settings import Settings
from feedsift.stack.ports import free_port
from feedsift.transport.redis import RedisConnection, connect_redis
from tests.certificates import certificates
from tests.fuzzing import damaged
from tests.transport.redis_servers import redis_servers


@pytest.fixture
def start(tmp_path):
    with redis_servers(tmp_path) as starter:
        yield starter


def stored(url):
    with closing(RedisConnection(Settings(redis=url))) as one, one.connected() as redis:
        return redis.incr("count")


def refusal(url):
    with pytest.raises(FeedsiftError) as raised:
        stored(url)
    assert "s3cr" not in str(raised.value)
    return str(raised.value)


def test_an_error_leaves_the_connection_of_another_user_open(settings):
    with closing(RedisConnection(settings)) as shared, shared.connected() as first:
        connection = first.client_id()
        with pytest.raises(Unavailable), shared.connected() as second:
            second.execute_command("NO-SUCH-COMMAND")
        assert first.client_id() == connection


def test_a_cluster_is_refused_by_name(start):
    server = start("cluster-enabled yes", f"cluster-port {free_port()}")
    assert "names a Redis Cluster, which feedsift cannot use" in refusal(server.address)


def test_sentinels_lead_to_the_master_over_tls_and_each_mistake_is_named(start, tmp_path):
    pems = certificates(tmp_path)
    tls = ["port 0", "tls-port {port}", "tls-auth-clients no", "tls-replication yes"]
    tls += [f"tls-{kind}-file {pems.server}" for kind in ("cert", "key")]
    tls += [f"tls-ca-cert-file {pems.authority}"]
    master = start(*tls, "requirepass s3cret/1")
    watch = [f"sentinel monitor main 127.0.0.1 {master.port} 1", "sentinel auth-pass main s3cret/1"]
    sentinel = start(*tls, *watch, "requirepass s3cret2", flags=["--sentinel"])
    trust = f"ssl_ca_certs={pems.authority}"
    hosts = f"127.0.0.1:{free_port()},{sentinel.address}"
    url = f"rediss+sentinel://:s3cret%2F1@{hosts}/main/2?{trust}&sentinel_password=s3cret2"
    assert (stored(url), stored(f"rediss://:s3cret%2F1@{master.address}/2?{trust}")) == (1, 2)
    assert "no sentinel knows a working master named mian" in refusal(url.replace("main", "mian"))
    assert "sentinel_password" in refusal(url.replace("s3cret2", "s3cret3"))
    assert "write redis+sentinel://" in refusal(f"rediss://:s3cret2@{sentinel.address}?{trust}")


@pytest.mark.parametrize(
    "url",
    [
        "redis://:s3cret/1@host",
        "redis://host?s3cret=1",
        "redis+sentinel://:s3cret@host",
        "x://s3cret",
    ],
)
def test_a_bad_url_is_explained_without_its_password(url):
    with pytest.raises(FeedsiftError, match="must be like") as raised:
        connect_redis(Settings(redis=url))
    assert "s3cret" not in str(raised.value)


@given(damaged("rediss+sentinel://u:p@a:1,[::1]/main/2?sentinel_password=x&socket_timeout=1"))
def test_any_url_gives_a_client_or_that_explanation(url):
    with suppress(FeedsiftError):
        assert connect_redis(Settings(redis=url)).connection_pool  # it has yet to connect


def test_a_server_that_is_down_is_reported_in_a_sentence():
    address = f"127.0.0.1:{free_port()}"
    expected = f"Redis at {address} does not answer (connection refused); check FEEDSIFT_REDIS"
    assert refusal(f"redis://:s3cret@{address}") == expected
