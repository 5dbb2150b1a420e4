import httpx
import pytest
from pydantic import SecretStr

from feedsift.errors import FeedsiftError
from feedsift.health.presence import Presence
from feedsift.settings import Settings
from feedsift.stack.ports import free_port


def with_probes(tmp_path, **fields):
    settings = Settings(home=tmp_path, metrics_port=free_port(), **fields)

    def get(path, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        url = f"http://127.0.0.1:{settings.metrics_port}{path}"
        return httpx.get(url, headers=headers, trust_env=False, verify=False, timeout=30)

    return settings, get


def test_a_part_is_alive_then_ready_then_stuck_with_no_server_up(tmp_path):
    settings, get = with_probes(tmp_path)

    def codes():
        return get("/healthz").status_code, get("/readyz").status_code

    with Presence(settings, "worker") as me:
        assert codes() == (200, 503)
        me.ready, me.model = True, "abc"
        assert codes() == (200, 200)
        assert 'feedsift_part_model_info{model="abc",part="worker"} 1' in get("/metrics").text
        for silence, expected in ((20, (200, 503)), (100, (503, 503)), (0, (200, 200))):
            me.tick(allowed_s=-silence)
            me.tick("another")
            assert codes() == expected


@pytest.mark.parametrize("secret", ["right", None])
def test_beyond_loopback_only_the_metrics_need_a_token(tmp_path, secret):
    token = secret and SecretStr(secret)
    settings, get = with_probes(tmp_path, metrics_host="0.0.0.0", metrics_token=token)
    with Presence(settings, "trainer"):
        assert get("/healthz").status_code == 200
        assert get("/metrics").status_code == get("/metrics", "wrong").status_code == 401
        assert get("/metrics", "right").status_code == (200 if secret else 401)


def test_a_port_in_use_is_named(tmp_path):
    settings, _ = with_probes(tmp_path)
    with Presence(settings, "worker"), pytest.raises(FeedsiftError, match="METRICS_PORT"):
        Presence(settings, "trainer").__enter__()
